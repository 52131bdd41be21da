'use strict';

// Serves a queue. BullMQ hands out the jobs, renews their locks and reassigns those of a worker that
// died. What a task throws is its outcome, as it is locally, so to BullMQ that job has succeeded.

const { NexusError } = require('../errors.js');
const { clearTimeout, setTimeout } = require('../timers.js');
const { UNREACHABLE_AFTER, isRefusal } = require('./endpoint.js');
const { abortChannel, callerOf, writeReply } = require('./format.js');
const { ReplyWriter } = require('./reply-writer.js');
const { checkModules, runJob } = require('./runner.js');

/** @import { Job } from 'bullmq' */
/** @import { Endpoint } from './endpoint.js' */

/**
 * @typedef {object} Settings
 * @property {Endpoint} endpoint
 * @property {string} queue
 * @property {ReadonlyMap<string, string>} modules Absolute paths, by name.
 * @property {number} concurrency
 * @property {number} lease
 * @property {(line: string) => void} log
 */

/** How often a job may lose its worker and still be run again. */
const MAX_STALLS = 3;
const REMEMBERED_ABORTS = 10_000;
/** The milliseconds between attempts to take a job while Redis refuses that. */
const FETCH_RETRY_DELAY = 500;
/** The milliseconds between the pings by which an idle worker finds that Redis has gone silent. */
const PING_INTERVAL = 1000;

/**
 * BullMQ waits after a lost connection, but after any other error it asks for a job again at once.
 * On a Redis that is full, that would be thousands of commands a second.
 * @param {typeof import('bullmq').Worker} Worker
 */
function withBackoff(Worker) {
  return class extends Worker {
    /** @param {[string, string?]} args */
    async moveToActive(...args) {
      try {
        return await super.moveToActive(...args);
      } catch (error) {
        await new Promise((resolve) => setTimeout(resolve, FETCH_RETRY_DELAY));
        throw error;
      }
    }
  };
}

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
  /** @type {NodeJS.Timeout | undefined} */
  #pingTimer;
  #group;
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
      worker.#keepPinging();
    } catch (error) {
      await worker.#worker?.close(true);
      worker.#disconnect();
      throw error instanceof NexusError
        ? error
        : settings.endpoint.failure('cannot be used', error);
    }
    return worker;
  }

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings;
    const { group, connections } = settings.endpoint.connect((error) => this.#report(error));
    this.#group = group;
    [this.#commands, this.#subscriber] = connections;
    this.#replies = new ReplyWriter(this.#commands, settings.queue, (error) => this.#report(error));
    this.#commands.on('ready', () => {
      if (this.#reported.size > 0) settings.log(settings.endpoint.describe('is back'));
      this.#reported.clear();
    });
    this.#subscriber.on('message', (_, jobId) => this.#abort(jobId));
  }

  /** Takes jobs until it is closed. Rejects if BullMQ stops for any other reason. */
  async run() {
    await this.#worker?.run().catch((error) => {
      throw this.#settings.endpoint.failure('cannot be used', error);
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
    clearTimeout(this.#pingTimer);
    this.#group.close();
  }

  #keepPinging() {
    const again = () => this.#pingTimer?.refresh();
    const ping = () => void this.#subscriber.ping().then(again, again);
    this.#pingTimer = setTimeout(ping, PING_INTERVAL).unref();
  }

  async #connect() {
    const { endpoint, queue } = this.#settings;
    /** @type {Error | undefined} */
    let lastError;
    /** @type {NodeJS.Timeout | undefined} */
    let timer;
    await new Promise((resolve, reject) => {
      const what = `did not answer for ${UNREACHABLE_AFTER} ms`;
      timer = setTimeout(() => reject(endpoint.failure(what, lastError)), UNREACHABLE_AFTER);
      this.#onEarlyError = (error) => {
        lastError = error;
        if (isRefusal(error)) reject(endpoint.failure('refused the connection', error));
      };
      const answers = [this.#commands.ping(), this.#subscriber.subscribe(abortChannel(queue))];
      Promise.all(answers).then(resolve, reject);
    }).finally(() => clearTimeout(timer));
    this.#onEarlyError = undefined;
  }

  async #prepare() {
    const { endpoint, queue, concurrency, lease } = this.#settings;
    const Worker = withBackoff(endpoint.bullmq.Worker);
    this.#worker = new Worker(queue, (job) => this.#process(job), {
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
      throw new this.#settings.endpoint.bullmq.UnrecoverableError(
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
    const { endpoint, log } = this.#settings;
    log(endpoint.describe(`has a failed job, ${JSON.stringify(job.id)}`, error));
    const caller = callerOf(job.data);
    if (!caller) return;
    const message = `The job lost its worker ${job.stalledCounter} times, and is not run again`;
    const reason =
      job.stalledCounter > MAX_STALLS
        ? new NexusError('ERR_NEXUS_WORKER_EXIT', message)
        : endpoint.failure('has the job as failed', error);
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
    const line = this.#settings.endpoint.describe('gave an error', error);
    if (this.#reported.has(line)) return;
    if (this.#reported.size >= 100) this.#reported.clear();
    this.#reported.add(line);
    this.#settings.log(line);
  }
}

module.exports = { QueueWorker };
