'use strict';

// A caller's connections to one queue, from its first call until they are closed or given up.
//
// BullMQ carries the jobs. The replies come by a stream of this session's own, because BullMQ's events
// would send each result to every caller, keep thousands of results in Redis however large they are,
// and drop those that a slow caller has not read.

const { randomUUID } = require('node:crypto');
const { clearTimeout, setTimeout } = require('../timers.js');
const { isRefusal } = require('./endpoint.js');
const { abortChannel, repliesKey } = require('./format.js');
const { JobMonitor } = require('./job-monitor.js');
const { JobWriter } = require('./job-writer.js');

/** @import { JobData } from './format.js' */
/** @import { Endpoint } from './endpoint.js' */

/**
 * Who waits for a job. Once it is told of either end, it has to `forget` the job.
 * @typedef {object} Waiter
 * @property {(reply: Buffer) => void} replied
 * @property {(reason: unknown) => void} failed
 */

/** @typedef {{ waiter: Waiter, added: Promise<unknown>, isAccepted: boolean }} PendingJob */

const ENTRIES_PER_READ = 128;
/** Silence is counted in this many steps, so a long pause of the event loop counts as just one. */
const SILENCE_STEPS = 10;
/** The milliseconds for which a read of the replies blocks. */
const LONGEST_READ = 500;

class Session {
  isOpen = true;
  #caller = randomUUID();
  #lastNumber = 0;
  /** @type {Map<string, PendingJob>} By job id, oldest first. */
  #jobs = new Map();
  /** @type {Set<Promise<unknown>>} Aborts that Redis has yet to hear of. */
  #cancellations = new Set();
  #isReading = false;
  /** @type {NodeJS.Timeout | undefined} */
  #watchdog;
  #silentSteps = 0;
  #bytesHeard = 0;
  /** @type {Error | undefined} */
  #lastError;
  #endpoint;
  #name;
  #unreachableAfter;
  #group;
  #commands;
  #reader;
  #queue;
  #writer;
  #replies;
  #monitor;

  /**
   * @param {Endpoint} endpoint
   * @param {string} name The queue's.
   * @param {number} unreachableAfter How long Redis may be silent.
   */
  constructor(endpoint, name, unreachableAfter) {
    this.#endpoint = endpoint;
    this.#name = name;
    this.#unreachableAfter = unreachableAfter;
    this.#replies = repliesKey(name, this.#caller);
    /** @param {Error} error */
    const onError = (error) => {
      this.#lastError = error;
      if (isRefusal(error)) this.end(endpoint.failure('refused the connection', error));
    };
    // The timer for reconnecting to a Sentinel would keep an idle process alive.
    const overrides = { sentinelReconnectStrategy: () => null };
    const { group, connections } = endpoint.connect(onError, overrides);
    this.#group = group;
    [this.#commands, this.#reader] = connections;
    for (const redis of connections) {
      // Reconnecting would keep an idle process alive. The next call makes a new session.
      redis.on('close', () => this.#isBusy() || this.end());
      redis.on('connect', () => this.#updateRef());
    }
    this.#queue = new endpoint.bullmq.Queue(name, { connection: this.#commands });
    this.#queue.on('error', onError);
    // BullMQ never tries its start again, so every later job would fail too.
    this.#queue
      .waitUntilReady()
      .catch((error) => this.end(endpoint.failure('cannot be used', error)));
    this.#writer = new JobWriter(this.#commands, this.#queue);
    this.#monitor = new JobMonitor({
      endpoint,
      redis: this.#reader,
      queue: this.#queue,
      idPrefix: `${this.#caller}-`,
      jobs: this.#jobs,
      readReplies: async () => {
        while (await this.#collect());
      },
    });
  }

  /**
   * Adds a job.
   * @param {Omit<JobData, 'caller'>} request
   * @param {Waiter} waiter
   * @returns {string} Its id.
   */
  send(request, waiter) {
    const jobId = `${this.#caller}-${++this.#lastNumber}`;
    const added = this.#writer.add(jobId, { caller: this.#caller, ...request }).then(
      () => {
        job.isAccepted = true;
      },
      (error) => waiter.failed(this.#endpoint.failure('did not take the job', error)),
    );
    /** @type {PendingJob} */
    const job = { waiter, added, isAccepted: false };
    this.#jobs.set(jobId, job);
    if (this.#jobs.size === 1) {
      this.#monitor.restart();
      this.#updateRef();
      if (!this.#isReading) this.#read();
    }
    return jobId;
  }

  /** @param {string} jobId */
  forget(jobId) {
    if (this.#jobs.delete(jobId) && this.#jobs.size === 0) this.#updateRef();
  }

  /**
   * Takes a job out of the queue or, if a worker has it, asks the worker to stop.
   * @param {string} jobId
   */
  cancel(jobId) {
    const cancellation = this.#jobs
      .get(jobId)
      ?.added.then(async () => {
        if (!(await this.#queue.remove(jobId))) {
          await this.#commands.publish(abortChannel(this.#name), jobId);
        }
      })
      // The call is rejected already. At worst its task runs in vain.
      .catch(() => {})
      .then(() => {
        if (cancellation) this.#cancellations.delete(cancellation);
        this.#updateRef();
      });
    if (cancellation) this.#cancellations.add(cancellation);
  }

  /** Ends a session that has no calls, after a second at most for tidying up in Redis. */
  async close() {
    if (!this.isOpen) return;
    const tidied = Promise.all(this.#cancellations).then(() => this.#commands.del(this.#replies));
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
    for (const { waiter } of [...this.#jobs.values()]) waiter.failed(reason);
    this.#group.close();
  }

  #isBusy() {
    return this.#jobs.size > 0 || this.#cancellations.size > 0;
  }

  /** The process is kept alive, and Redis is watched, only while something is outstanding. */
  #updateRef() {
    if (!this.isOpen) return;
    const isBusy = this.#isBusy();
    if (!isBusy && (this.#commands.status !== 'ready' || this.#reader.status !== 'ready')) {
      return this.end();
    }
    for (const { stream } of [this.#commands, this.#reader]) stream?.[isBusy ? 'ref' : 'unref']();
    if (isBusy) {
      this.#watchdog ??= setTimeout(
        () => this.#checkSilence(),
        this.#unreachableAfter / SILENCE_STEPS,
      );
    } else {
      clearTimeout(this.#watchdog);
      this.#watchdog = undefined;
      this.#silentSteps = 0;
    }
  }

  /** A read ends several times within `unreachableAfter`, so a live Redis is never silent for so long. */
  #checkSilence() {
    const isUp = this.#commands.status === 'ready' && this.#reader.status === 'ready';
    const bytes = this.#reader.stream?.bytesRead;
    if (isUp && bytes !== this.#bytesHeard) {
      this.#silentSteps = 0;
      this.#lastError = undefined;
    } else this.#silentSteps++;
    this.#bytesHeard = bytes;
    if (this.#silentSteps < SILENCE_STEPS) this.#watchdog?.refresh();
    else
      this.end(
        this.#endpoint.failure(`did not answer for ${this.#unreachableAfter} ms`, this.#lastError),
      );
  }

  async #read() {
    this.#isReading = true;
    const wait = Math.ceil(Math.min(LONGEST_READ, this.#unreachableAfter / 4));
    try {
      while (this.isOpen && this.#isBusy()) {
        await this.#collect(wait);
        if (this.#monitor.isDue) await this.#monitor.check();
      }
    } catch (error) {
      this.end(this.#endpoint.failure('did not give the replies', error));
    }
    this.#isReading = false;
  }

  /**
   * Hands out the oldest replies. They are deleted only once they are here, so a connection that
   * breaks loses none.
   * @param {number} [wait] For how long, if there is none yet.
   * @returns {Promise<boolean>} Whether there may be more.
   */
  async #collect(wait) {
    const block = wait ? ['BLOCK', wait] : [];
    const args = ['COUNT', ENTRIES_PER_READ, ...block, 'STREAMS', this.#replies, '0'];
    /** @type {[id: Buffer, fields: Buffer[]][]} */
    const found = (await /** @type {any} */ (this.#reader).xreadBuffer(args))?.[0][1] ?? [];
    if (found.length === 0) return false;
    this.#monitor.noteReply();
    this.#reader
      .xdel(this.#replies, ...found.map(([id]) => id))
      .catch((error) => this.end(this.#endpoint.failure('did not delete the replies', error)));
    for (const [, fields] of found) {
      for (let at = 0; at < fields.length; at += 2) {
        // A job that ran twice has a second reply, which nobody waits for.
        this.#jobs.get(fields[at].toString())?.waiter.replied(fields[at + 1]);
      }
    }
    return found.length === ENTRIES_PER_READ;
  }
}

module.exports = { Session };
