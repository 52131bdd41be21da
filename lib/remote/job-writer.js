'use strict';

// Adds a caller's jobs to a queue. Those of one tick share a command.
//
// BullMQ's `add` and `addBulk` run a script of nine commands for each job, which was a third of the
// cost of an empty call. This script leaves in Redis just what they do, and a test holds it to that.
// Workers of every BullMQ release have to read such jobs, since those outlast an upgrade.

const { Batcher } = require('./batcher.js');

/** @import { Fields } from './batcher.js' */
/** @import { JobData } from './format.js' */

const OPTIONS = { removeOnComplete: true, removeOnFail: true, attempts: 0 };
const KEYS = ['wait', 'meta', 'id', 'events', 'marker'];

// After the prefix of the keys and the time come the id, the name and the data of each job.
const SCRIPT = `
local wait, meta, counter, events, marker = unpack(KEYS)
local prefix, timestamp = ARGV[1], ARGV[2]
local paused, maxEvents = unpack(redis.call('HMGET', meta, 'paused', 'opts.maxLenEvents'))
if paused then return 0 end
redis.call('INCRBY', counter, (#ARGV - 2) / 3)

local ids = {}
for at = 3, #ARGV, 3 do
  local id, name = ARGV[at], ARGV[at + 1]
  -- A command that is sent again after a reconnection makes no second job.
  if redis.call('EXISTS', prefix .. id) == 0 then
    local options = '{"jobId":"' .. id .. '",${JSON.stringify(OPTIONS).slice(1)}'
    redis.call('HSET', prefix .. id, 'name', name, 'data', ARGV[at + 2], 'opts', options,
      'timestamp', timestamp, 'delay', '0', 'priority', '0')
    redis.call('XADD', events, '*', 'event', 'added', 'jobId', id, 'name', name)
    redis.call('XADD', events, '*', 'event', 'waiting', 'jobId', id)
    ids[#ids + 1] = id
  end
end
if #ids > 0 then
  redis.call('LPUSH', wait, unpack(ids))
  redis.call('ZADD', marker, '0', '0')
  redis.call('XTRIM', events, 'MAXLEN', '~', maxEvents or '10000')
end
return 1`;

class JobWriter {
  #batcher = new Batcher((fields) => this.#write(fields));
  /** @type {any} */
  #redis;
  #queue;
  #keys;

  /**
   * @param {import('ioredis').Redis} redis
   * @param {import('bullmq').Queue} queue
   */
  constructor(redis, queue) {
    redis.defineCommand('nexusAdd', { numberOfKeys: KEYS.length, lua: SCRIPT });
    this.#redis = redis;
    this.#queue = queue;
    this.#keys = [...KEYS, ''].map((name) => queue.toKey(name));
  }

  /**
   * Resolves once Redis has the job.
   * @param {string} jobId It has no character that JSON would escape.
   * @param {JobData} data
   */
  add(jobId, data) {
    const name = data.module === undefined ? data.task : `${data.module}.${data.task}`;
    return this.#batcher.add([jobId, name, JSON.stringify(data)]);
  }

  /** @param {Fields} fields */
  async #write(fields) {
    await this.#queue.waitUntilReady();
    if (Number(await this.#redis.nexusAdd(this.#keys, Date.now(), fields))) return;
    // Where the jobs of a paused queue wait depends on BullMQ's release.
    const jobs = [];
    for (let at = 0; at < fields.length; at += 3) {
      const [jobId, name, data] = fields.slice(at, at + 3).map(String);
      jobs.push(this.#queue.add(name, JSON.parse(data), { jobId, ...OPTIONS }));
    }
    await Promise.all(jobs);
  }
}

module.exports = { JobWriter };
