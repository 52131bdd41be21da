'use strict';

// A caller's connections to one queue, from its first call until they are closed or given up.
//
// BullMQ carries the jobs. The replies come by a stream of this link's own, because BullMQ's events
// would send each result to every caller, keep thousands of results in Redis however large they are,
// and drop those that a slow caller has not read.

const { randomUUID } = require('node:crypto');
const { clearTimeout, now, setTimeout } = require('../timers.js');
const { VERSION, abortChannel, repliesKey } = require('./format.js');
const { isRefusal } = require('./redis.js');

/** @import { Order } from './format.js' */
/** @import { Server } from './redis.js' */

/**
 * Who waits for a job. Once it is told of either end, it has to `forget` the job.
 * @typedef {object} Waiter
 * @property {(reply: Buffer) => void} replied
 * @property {(reason: unknown) => void} failed
 */

/** @typedef {{ waiter: Waiter, added: Promise<unknown>, isAccepted: boolean, missedAt?: number }} Entry */

const ENTRIES_PER_READ = 128;
/** Silence is counted in this many steps, so a long pause of the event loop counts as just one. */
const SILENCE_STEPS = 10;
const AUDIT_INTERVAL = 2000;
const AUDIT_SIZE = 500;

class Link {
  isOpen = true;
  #caller = randomUUID();
  #lastNumber = 0;
  /** @type {Map<string, Entry>} By job id, oldest first. */
  #entries = new Map();
  /** @type {Set<Promise<unknown>>} Aborts that Redis has yet to hear of. */
  #withdrawals = new Set();
  #isReading = false;
  #hasWarned = false;
  #auditedAt = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #watchdog;
  #silentSteps = 0;
  #bytesHeard = 0;
  /** @type {Error | undefined} */
  #lastError;
  #server;
  #name;
  #patience;
  #commands;
  #reader;
  #queue;
  #replies;

  /**
   * @param {Server} server
   * @param {string} name The queue's.
   * @param {number} patience How long Redis may be silent.
   */
  constructor(server, name, patience) {
    this.#server = server;
    this.#name = name;
    this.#patience = patience;
    this.#replies = repliesKey(name, this.#caller);
    /** @param {Error} error */
    const onError = (error) => {
      this.#lastError = error;
      if (isRefusal(error)) this.end(server.failure('refused the connection', error));
    };
    this.#commands = server.open(onError);
    this.#reader = server.open(onError);
    for (const redis of [this.#commands, this.#reader]) {
      // Reconnecting would keep an idle process alive. The next call makes a new link.
      redis.on('close', () => this.#isBusy() || this.end());
      redis.on('connect', () => this.#updateHold());
    }
    this.#queue = new server.bullmq.Queue(name, { connection: this.#commands });
    this.#queue.on('error', onError);
  }

  /**
   * Adds a job.
   * @param {Omit<Order, 'v' | 'caller'>} request
   * @param {Waiter} waiter
   * @returns {string} Its id.
   */
  send(request, waiter) {
    // With an id of ours, an `add` that is sent again after a reconnection makes no second job.
    const jobId = `${this.#caller}-${++this.#lastNumber}`;
    const name = request.module === undefined ? request.task : `${request.module}.${request.task}`;
    const order = { v: VERSION, caller: this.#caller, ...request };
    const options = { jobId, removeOnComplete: true, removeOnFail: true };
    const added = this.#queue.add(name, order, options).then(
      () => {
        entry.isAccepted = true;
      },
      (error) => waiter.failed(this.#server.failure('did not take the job', error)),
    );
    /** @type {Entry} */
    const entry = { waiter, added, isAccepted: false };
    this.#entries.set(jobId, entry);
    if (this.#entries.size === 1) {
      this.#auditedAt = now();
      this.#updateHold();
      if (!this.#isReading) this.#read();
    }
    return jobId;
  }

  /** @param {string} jobId */
  forget(jobId) {
    if (this.#entries.delete(jobId) && this.#entries.size === 0) this.#updateHold();
  }

  /**
   * Takes a job out of the queue or, if a worker has it, asks the worker to stop.
   * @param {string} jobId
   */
  withdraw(jobId) {
    const withdrawal = this.#entries
      .get(jobId)
      ?.added.then(async () => {
        if (!(await this.#queue.remove(jobId))) {
          await this.#commands.publish(abortChannel(this.#name), jobId);
        }
      })
      // The call is rejected already. At worst its task runs in vain.
      .catch(() => {})
      .then(() => {
        if (withdrawal) this.#withdrawals.delete(withdrawal);
        this.#updateHold();
      });
    if (withdrawal) this.#withdrawals.add(withdrawal);
  }

  /** Ends a link that has no calls, after a second at most for tidying up in Redis. */
  async close() {
    if (!this.isOpen) return;
    const tidied = Promise.all(this.#withdrawals).then(() => this.#commands.del(this.#replies));
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, 1000);
      const done = () => resolve(clearTimeout(timer));
      tidied.then(done, done);
    });
    this.end();
  }

  /**
   * Drops the connections, and with them the commands not yet sent.
   * @param {unknown} [reason] For the calls that still wait.
   */
  end(reason) {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearTimeout(this.#watchdog);
    for (const { waiter } of [...this.#entries.values()]) waiter.failed(reason);
    this.#commands.disconnect();
    this.#reader.disconnect();
  }

  #isBusy() {
    return this.#entries.size > 0 || this.#withdrawals.size > 0;
  }

  /** The process is kept alive, and Redis is watched, only while something is outstanding. */
  #updateHold() {
    if (!this.isOpen) return;
    const isBusy = this.#isBusy();
    if (!isBusy && (this.#commands.status !== 'ready' || this.#reader.status !== 'ready')) {
      return this.end();
    }
    for (const { stream } of [this.#commands, this.#reader]) stream?.[isBusy ? 'ref' : 'unref']();
    if (isBusy) {
      this.#watchdog ??= setTimeout(() => this.#watch(), this.#patience / SILENCE_STEPS);
    } else {
      clearTimeout(this.#watchdog);
      this.#watchdog = undefined;
      this.#silentSteps = 0;
    }
  }

  /** A read ends several times within the patience, so a live Redis is never silent for so long. */
  #watch() {
    const isUp = this.#commands.status === 'ready' && this.#reader.status === 'ready';
    const bytes = this.#reader.stream?.bytesRead;
    if (isUp && bytes !== this.#bytesHeard) {
      this.#silentSteps = 0;
      this.#lastError = undefined;
    } else this.#silentSteps++;
    this.#bytesHeard = bytes;
    if (this.#silentSteps < SILENCE_STEPS) this.#watchdog?.refresh();
    else this.end(this.#server.failure(`did not answer for ${this.#patience} ms`, this.#lastError));
  }

  async #read() {
    this.#isReading = true;
    try {
      while (this.isOpen && this.#isBusy()) {
        await this.#collect(Math.ceil(Math.min(1000, this.#patience / 4)));
        if (now() - this.#auditedAt >= AUDIT_INTERVAL) await this.#audit();
      }
    } catch (error) {
      this.end(this.#server.failure('did not give the replies', error));
    }
    this.#isReading = false;
  }

  /**
   * Hands out the oldest replies. They are deleted only once they are here, so a connection that
   * breaks loses none.
   * @param {number} [wait] For how long, if there is none yet.
   * @returns {Promise<boolean>} Whether there were any.
   */
  async #collect(wait) {
    const block = wait ? ['BLOCK', wait] : [];
    const args = ['COUNT', ENTRIES_PER_READ, ...block, 'STREAMS', this.#replies, '0'];
    /** @type {[id: Buffer, fields: Buffer[]][]} */
    const found = (await /** @type {any} */ (this.#reader).xreadBuffer(args))?.[0][1] ?? [];
    if (found.length === 0) return false;
    this.#reader
      .xdel(this.#replies, ...found.map(([id]) => id))
      .catch((error) => this.end(this.#server.failure('did not delete the replies', error)));
    for (const [, fields] of found) {
      for (let at = 0; at < fields.length; at += 2) {
        // A job that ran twice has a second reply, which nobody waits for.
        this.#entries.get(fields[at].toString())?.waiter.replied(fields[at + 1]);
      }
    }
    return true;
  }

  /**
   * Fails the calls whose jobs are gone with no reply. Jobs are taken in order, so it is enough to
   * look at the oldest: a lost one is among them by the time that it would have run.
   */
  async #audit() {
    this.#auditedAt = now();
    /** @type {string[]} */
    const oldest = [];
    for (const [jobId, { isAccepted }] of this.#entries) {
      if (!isAccepted || oldest.push(jobId) === AUDIT_SIZE) break;
    }
    const exists = await Promise.all(
      oldest.map((jobId) => this.#reader.exists(this.#queue.toKey(jobId))),
    );
    const gone = oldest.filter((_, index) => Number(exists[index]) === 0);
    if (gone.length === 0) return oldest.length > 0 ? this.#warnIfUnserved() : undefined;

    // A worker replies before it finishes its job, so most replies to these are there by now.
    const isAwaited = (/** @type {string} */ jobId) => this.#entries.has(jobId);
    while (gone.some(isAwaited) && (await this.#collect()));
    const what = 'has neither the job nor its result. It lost them, or had no room for the result';
    for (const jobId of gone) {
      const entry = this.#entries.get(jobId);
      if (!entry) continue;
      // The reply to a job that BullMQ has given up follows its removal.
      entry.missedAt ??= now();
      if (now() - entry.missedAt >= AUDIT_INTERVAL / 2)
        entry.waiter.failed(this.#server.failure(what));
      this.#auditedAt = -Infinity;
    }
  }

  /** Calls wait for a worker without limit, so a misspelt queue would otherwise be a silent hang. */
  async #warnIfUnserved() {
    if (this.#hasWarned) return;
    const counts = await this.#reader.pubsub('NUMSUB', abortChannel(this.#name)).catch(() => []);
    if (Number(counts[1]) !== 0) return;
    this.#hasWarned = true;
    const message = this.#server.describe(`has no worker for the queue "${this.#name}"`);
    process.emitWarning(`${message}. Calls wait until one starts`, { code: 'NEXUS_NO_WORKER' });
  }
}

module.exports = { Link };
