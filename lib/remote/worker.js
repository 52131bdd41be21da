'use strict';

// Serves a queue. BullMQ hands out the jobs, renews their locks and reassigns those of a worker that
// died. What a task throws is its outcome, as it is locally, so to BullMQ that job has succeeded.

const { NexusError } = require('../errors.js');
const { clearTimeout, setTimeout } = require('../timers.js');
const { abortChannel, callerOf, writeReply } = require('./format.js');
const { UNREACHABLE_AFTER, isRefusal } = require('./redis.js');
const { Replies } = require('./replies.js');
const { checkModules, runJob } = require('./runner.js');

/** @import { Job } from 'bullmq' */
/** @import { Server } from './redis.js' */

/**
 * @typedef {object} Settings
 * @property {Server} server
 * @property {string} queue
 * @property {ReadonlyMap<string, string>} modules Absolute paths, by name.
 * @property {number} concurrency
 * @property {number} lease
 * @property {(line: string) => void} log
 */

/** How often a job may lose its worker and still be run again. */
const MAX_STALLS = 3;
const REMEMBERED_ABORTS = 10_000;

class QueueWorker {
  /** @type {Map<string, AbortController>} By job id. */
  #running = new Map();
  /** @type {AbortController[]} Those whose job ended unaborted. A new one costs a tenth of a job. */
  #unused = [];
  /** @type {Set<string>} An abort may overtake its job, or concern one whose worker has died. */
  #aborted = new Set();
  /** @type {Set<string>} What has been logged since the connection was last good. */
  #reported = new Set();
  /** @type {((error: Error) => void) | undefined} Takes the errors until the worker has started. */
  #onEarlyError;
  /** @type {import('bullmq').Worker | undefined} */
  #worker;
  #settings;
  #commands;
  #replies;
  #subscriber;

  /**
   * Resolves once the modules are loaded and Redis has answered.
   * @param {Settings} settings
   */
  static async open(settings) {
    await checkModules(settings.modules);
    const worker = new QueueWorker(settings);
    try {
      await worker.#connect();
      await worker.#prepare();
    } catch (error) {
      await worker.#worker?.close(true);
      worker.#disconnect();
      throw error instanceof NexusError ? error : settings.server.failure('cannot be used', error);
    }
    return worker;
  }

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings;
    this.#commands = settings.server.open((error) => this.#report(error));
    this.#replies = new Replies(this.#commands, settings.queue, (error) => this.#report(error));
    this.#commands.on('ready', () => {
      if (this.#reported.size > 0) settings.log(settings.server.describe('is back'));
      this.#reported.clear();
    });
    this.#subscriber = settings.server.open((error) => this.#report(error));
    this.#subscriber.on('message', (_, jobId) => this.#abort(jobId));
  }

  /** Takes jobs until it is closed. Rejects if BullMQ stops for any other reason. */
  async run() {
    await this.#worker?.run().catch((error) => {
      throw this.#settings.server.failure('cannot be used', error);
    });
  }

  /** Takes no more jobs, and finishes those that it has. */
  async close() {
    // BullMQ would wait for Redis to come back, even with nothing to finish.
    const isFutile = this.#running.size === 0 && this.#commands.status !== 'ready';
    await this.#worker?.close(isFutile);
    this.#disconnect();
  }

  #disconnect() {
    this.#commands.disconnect();
    this.#subscriber.disconnect();
  }

  async #connect() {
    const { server, queue } = this.#settings;
    /** @type {Error | undefined} */
    let lastError;
    /** @type {NodeJS.Timeout | undefined} */
    let timer;
    await new Promise((resolve, reject) => {
      const what = `did not answer for ${UNREACHABLE_AFTER} ms`;
      timer = setTimeout(() => reject(server.failure(what, lastError)), UNREACHABLE_AFTER);
      this.#onEarlyError = (error) => {
        lastError = error;
        if (isRefusal(error)) reject(server.failure('refused the connection', error));
      };
      const answers = [this.#commands.ping(), this.#subscriber.subscribe(abortChannel(queue))];
      Promise.all(answers).then(resolve, reject);
    }).finally(() => clearTimeout(timer));
    this.#onEarlyError = undefined;
  }

  async #prepare() {
    const { server, queue, concurrency, lease } = this.#settings;
    this.#worker = new server.bullmq.Worker(queue, (job) => this.#process(job), {
      autorun: false,
      connection: this.#commands,
      concurrency,
      lockDuration: lease,
      stalledInterval: lease,
      maxStalledCount: MAX_STALLS,
      runRetryDelay: 1000,
    });
    this.#worker.on('error', (error) => this.#report(error));
    this.#worker.on('failed', (job, error) => job && this.#failed(job, error));
    await this.#worker.waitUntilReady();
  }

  /** @param {Job} job */
  async #process(job) {
    const caller = callerOf(job.data);
    if (!caller) {
      throw new this.#settings.server.bullmq.UnrecoverableError(
        'It was not added by nexus-parallel/bullmq. Give other jobs a queue of their own',
      );
    }
    const jobId = String(job.id);
    if (this.#aborted.has(jobId)) return;
    const controller = this.#unused.pop() ?? new AbortController();
    this.#running.set(jobId, controller);
    const reply = await runJob(job.data, this.#settings.modules, controller.signal);
    this.#running.delete(jobId);
    if (controller.signal.aborted) return;
    this.#unused.push(controller);
    // BullMQ finishes the job on the same connection, so Redis gets the reply first. If either side
    // dies in between, the job runs again and none is lost.
    await this.#replies.send(caller, jobId, reply);
  }

  /**
   * BullMQ has given a job up.
   * @param {Job} job
   * @param {Error} error
   */
  #failed(job, error) {
    const { server, log } = this.#settings;
    log(server.describe(`has a failed job, ${JSON.stringify(job.id)}`, error));
    const caller = callerOf(job.data);
    if (!caller) return;
    const message = `The job lost its worker ${job.stalledCounter} times, and is not run again`;
    const reason =
      job.stalledCounter > MAX_STALLS
        ? new NexusError('ERR_NEXUS_WORKER_EXIT', message)
        : server.failure('has the job as failed', error);
    // If this fails too, the caller finds that its job is gone.
    this.#replies.send(caller, String(job.id), writeReply(false, reason));
  }

  /** @param {string} jobId */
  #abort(jobId) {
    this.#running.get(jobId)?.abort();
    this.#aborted.add(jobId);
    if (this.#aborted.size > REMEMBERED_ABORTS) {
      const [oldest] = this.#aborted;
      this.#aborted.delete(oldest);
    }
  }

  /** @param {Error} error */
  #report(error) {
    if (this.#onEarlyError) return this.#onEarlyError(error);
    const line = this.#settings.server.describe('gave an error', error);
    if (this.#reported.has(line)) return;
    if (this.#reported.size >= 100) this.#reported.clear();
    this.#reported.add(line);
    this.#settings.log(line);
  }
}

module.exports = { QueueWorker };
