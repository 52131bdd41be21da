'use strict';

// Finds the calls that would otherwise wait for ever: those whose job Redis has lost, those that a
// full Redis lets no worker take, and those of a queue that nobody serves.

const { now } = require('../timers.js');
const { abortChannel } = require('./format.js');

/** @import { Queue } from 'bullmq' */
/** @import { Endpoint } from './endpoint.js' */
/** @import { PendingJob } from './session.js' */

/** The milliseconds between checks. */
const INTERVAL = 1500;
/** Trouble counts once a second check, this many milliseconds later, finds it too. */
const CONFIRM_AFTER = 1000;
/**
 * A check covers this many of the oldest jobs, and goes on while it finds lost ones. Jobs are taken in
 * order, so any other is among them by the time that it would have run.
 */
const JOBS_PER_CHECK = 10_000;
/** Lua's stack holds 8,000 values. */
const JOBS_PER_COMMAND = 1000;
/** The milliseconds for which a listing of Redis's clients that shows no fault is believed. */
const LISTING_LIFETIME = 30_000;

const UNWRITABLE = /^(OOM|MISCONF|NOREPLICAS) /;
const LOST = 'has neither the job nor its result. It lost them, or had no room for the result';

// A job is lost if its hash is gone, or if nothing lists it, as after an eviction. A list goes as a
// whole, so the lists are read only if the oldest job that no worker holds is missing from them.
const FIND_LOST = `
local queue, caller = ARGV[1], ARGV[2]
local ids, keys, lost = {}, {}, {}
for at = 3, #ARGV do
  ids[at - 2] = caller .. ARGV[at]
  keys[at - 2] = queue .. ids[at - 2]
end
local lists = { 'wait', 'active', 'paused' }

local function isListed(id)
  for _, list in ipairs(lists) do
    -- Before Redis 6.0.6 this gives an error, which counts as found.
    if redis.pcall('LPOS', queue .. list, id, 'RANK', -1) then return true end
  end
  return redis.call('ZSCORE', queue .. 'prioritized', id) or redis.call('ZSCORE', queue .. 'delayed', id)
end

local function readLists()
  local listed = {}
  local function add(members) for _, id in ipairs(members) do listed[id] = true end end
  for _, list in ipairs(lists) do add(redis.call('LRANGE', queue .. list, 0, -1)) end
  for _, set in ipairs({ 'prioritized', 'delayed' }) do add(redis.call('ZRANGE', queue .. set, 0, -1)) end
  return listed
end

local allExist = redis.call('EXISTS', unpack(keys)) == #keys
local listed, hasLooked
for at, id in ipairs(ids) do
  if not allExist and redis.call('EXISTS', keys[at]) == 0 then
    lost[#lost + 1] = id
  elseif (not hasLooked or listed and not listed[id]) and redis.call('EXISTS', keys[at] .. ':lock') == 0 then
    if not hasLooked and not isListed(id) then listed = readLists() end
    hasLooked = true
    if listed then lost[#lost + 1] = id end
  end
end
return lost`;

/**
 * @typedef {object} Watched
 * @property {Endpoint} endpoint
 * @property {import('ioredis').Redis} redis
 * @property {Queue} queue
 * @property {string} idPrefix Each job's id is this and a number.
 * @property {ReadonlyMap<string, PendingJob>} jobs By id, oldest first.
 * @property {() => Promise<void>} readReplies Hands out every reply that Redis has by now.
 */

/**
 * The databases on which a queue has workers, going by the name that BullMQ gives their connections.
 * Its own `getWorkers` would wait behind any jobs that are still being sent.
 * @param {string} clients What `CLIENT LIST` gave.
 * @param {string} queue
 */
function workerDatabases(clients, queue) {
  const name = ` name=bull:${Buffer.from(queue).toString('base64')} `;
  const workers = clients.split('\n').filter((line) => line.includes(name));
  return new Set(workers.flatMap((line) => / db=(\d+)/.exec(line)?.[1] ?? []).map(Number));
}

class JobMonitor {
  #watched;
  #dueAt = 0;
  /** @type {Set<string>} The jobs that the last check missed. */
  #missing = new Set();
  #wasUnwritable = false;
  #wasUnserved = false;
  #hasWarned = false;
  #listedAt = -Infinity;

  /** @param {Watched} watched */
  constructor(watched) {
    this.#watched = watched;
    watched.redis.defineCommand('nexusFindLost', { numberOfKeys: 1, lua: FIND_LOST });
  }

  get isDue() {
    return now() >= this.#dueAt;
  }

  /** Starts the clock, when a call comes after a time with none. */
  restart() {
    this.#dueAt = now() + INTERVAL;
    this.#wasUnwritable = this.#wasUnserved = false;
  }

  /** A reply shows that the queue has a worker on this database. */
  noteReply() {
    this.#listedAt = now();
  }

  async check() {
    await this.#failLostJobs();
    await this.#shedIfUnwritable();
    await this.#warnIfUnserved();
    const hasSuspicion = this.#missing.size > 0 || this.#wasUnwritable || this.#wasUnserved;
    this.#dueAt = now() + (hasSuspicion ? CONFIRM_AFTER : INTERVAL);
  }

  /** The ids of the jobs that Redis has taken, oldest first, as many at a time as a command holds. */
  *#acceptedIds() {
    /** @type {string[]} */
    let ids = [];
    for (const [id, { isAccepted }] of this.#watched.jobs) {
      if (!isAccepted || ids.push(id) < JOBS_PER_COMMAND) continue;
      yield ids;
      ids = [];
    }
    if (ids.length > 0) yield ids;
  }

  async #findMissing() {
    const { queue, idPrefix } = this.#watched;
    /** @type {any} */
    const redis = this.#watched.redis;
    /** @type {Set<string>} */
    const missing = new Set();
    let checked = 0;
    for (const ids of this.#acceptedIds()) {
      const numbers = ids.map((id) => id.slice(idPrefix.length));
      // The first key tells a sharded server where to run it.
      const lost = await redis.nexusFindLost(
        queue.toKey('wait'),
        queue.toKey(''),
        idPrefix,
        numbers,
      );
      for (const id of lost) missing.add(id);
      checked += ids.length;
      if (checked >= JOBS_PER_CHECK && lost.length === 0) break;
    }
    return missing;
  }

  /** The reply to a job that BullMQ has given up follows its removal, so one miss proves nothing. */
  async #failLostJobs() {
    const { endpoint, redis, queue, jobs, readReplies } = this.#watched;
    const missing = await this.#findMissing();
    if (missing.size > 0) await readReplies();
    const unanswered = [...missing].filter((id) => jobs.has(id));
    const lost = unanswered.filter((id) => this.#missing.has(id));
    this.#missing = new Set(unanswered.filter((id) => !this.#missing.has(id)));
    // The hash of a job that nothing lists would stay for ever.
    if (lost.length > 0) redis.del(lost.map((id) => queue.toKey(id))).catch(() => {});
    for (const id of lost) jobs.get(id)?.waiter.failed(endpoint.failure(LOST));
  }

  /**
   * Tries a write that changes nothing, since the key never exists.
   * @returns {Promise<Error | undefined>} Why Redis takes no writes.
   */
  async #probeWrite() {
    const { redis, queue } = this.#watched;
    const error = await redis.set(`nexus:${queue.name}:probe`, '', 'XX').catch((thrown) => thrown);
    return UNWRITABLE.test(error?.message) ? error : undefined;
  }

  /**
   * A worker needs a write to take a job. The backlog itself may be what fills Redis, so waiting jobs
   * are removed, newest first, only until there is room again.
   */
  async #shedIfUnwritable() {
    const { endpoint, queue, jobs, readReplies } = this.#watched;
    let error = jobs.size > 0 ? await this.#probeWrite() : undefined;
    const isConfirmed = this.#wasUnwritable;
    this.#wasUnwritable = error !== undefined;
    if (!error || !isConfirmed) return;
    const ids = [...this.#acceptedIds()].flat();
    for (let count = 1; error && ids.length > 0; count = Math.min(2 * count, JOBS_PER_COMMAND)) {
      const batch = ids.splice(-count).reverse();
      // A job that a worker holds is not removed. It can still finish, unless no write at all works.
      const isOver = await Promise.all(batch.map((id) => queue.remove(id).catch(() => true)));
      await readReplies();
      for (const id of batch.filter((_, index) => isOver[index])) {
        jobs
          .get(id)
          ?.waiter.failed(endpoint.failure('takes no writes, so the job cannot run', error));
      }
      error = await this.#probeWrite();
    }
  }

  /** Calls wait for a worker without limit, so a misspelt queue would otherwise be a silent hang. */
  async #warnIfUnserved() {
    const { endpoint, queue, jobs } = this.#watched;
    const isConfirmed = this.#wasUnserved;
    const where = this.#hasWarned || jobs.size === 0 ? undefined : await this.#findUnserved();
    this.#wasUnserved = where !== undefined;
    if (where === undefined || !isConfirmed) return;
    this.#hasWarned = true;
    const message = endpoint.describe(`has no worker for the queue "${queue.name}"${where}`);
    process.emitWarning(`${message}. Calls wait until one starts`, { code: 'NEXUS_NO_WORKER' });
  }

  /**
   * Every worker subscribes to the queue's channel, but channels span all databases. Only the list of
   * clients tells those apart, and a server may refuse it or show part of it.
   * @returns {Promise<string | undefined>} If no worker is here, what to say of other databases.
   */
  async #findUnserved() {
    const { redis, queue } = this.#watched;
    const counts = await redis.pubsub('NUMSUB', abortChannel(queue.name)).catch(() => []);
    if (Number(counts[1]) === 0) return '';
    if (now() - this.#listedAt < LISTING_LIFETIME) return undefined;
    const databases = workerDatabases(
      String(await redis.client('LIST').catch(() => '')),
      queue.name,
    );
    const here = Number(redis.options.db ?? 0);
    if (databases.size > 0 && !databases.has(here)) {
      return ` on database ${here}, but has one on database ${[...databases].join(' and ')}`;
    }
    this.#listedAt = now();
    return undefined;
  }
}

module.exports = { JobMonitor };
