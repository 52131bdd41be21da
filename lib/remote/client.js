'use strict';

// The calls made through one `connect`. They pass the same front door as local ones.

const { Call } = require('../calls/call.js');
const { finishWithin } = require('../calls/closing.js');
const { readControl, throwIfAborted } = require('../calls/control.js');
const { Executor } = require('../calls/executor.js');
const { Ledger } = require('../calls/ledger.js');
const { settings } = require('../config.js');
const { NexusError } = require('../errors.js');
const { now } = require('../timers.js');
const { captureCaller, joinStacks } = require('../workers/caller-stack.js');
const { packCall, readReply } = require('./format.js');
const { Session } = require('./session.js');

/** @import { CallOptions } from '../../index.js' */
/** @import { Endpoint } from './endpoint.js' */

/** @type {Set<Session>} */
const sessions = new Set();

/**
 * No thread here runs these calls, so they all count as queued. They have a ledger of their own, so
 * that a backlog in Redis refuses no local task.
 * @type {Executor<RemoteCall>}
 */
const executor = new Executor(new Ledger(settings), {
  capacity: () => 0,
  load: () => ({ threads: 0, running: 0, queued: executor.calls.size, longestWait: 0 }),
  cancel: (call) => call.session?.cancel(call.jobId),
  async stop() {
    await Promise.all([...sessions].map((session) => session.close()));
  },
});

class RemoteCall extends Call {
  /** @type {Session | undefined} */
  session;
  jobId = '';
  #caller = captureCaller(now());

  /** @param {Buffer} reply */
  replied(reply) {
    const [succeeded, outcome] = readReply(reply);
    if (!succeeded) joinStacks(outcome, this.#caller);
    this.settle(succeeded, outcome);
  }

  /** @param {unknown} reason */
  failed(reason) {
    this.settle(false, reason);
  }
}

class Client {
  /** @type {Set<RemoteCall>} */
  #calls = new Set();
  /** @type {Session | undefined} */
  #session;
  /** @type {Promise<void> | undefined} */
  #closed;
  #onIdle = () => {};
  #endpoint;
  #queue;
  #unreachableAfter;

  /**
   * @param {Endpoint} endpoint
   * @param {string} queue
   * @param {number} unreachableAfter How long Redis may be silent.
   */
  constructor(endpoint, queue, unreachableAfter) {
    this.#endpoint = endpoint;
    this.#queue = queue;
    this.#unreachableAfter = unreachableAfter;
  }

  /**
   * @param {{ module?: string, task: string }} target
   * @param {readonly unknown[]} values
   * @param {CallOptions} options
   * @returns {Promise<any>}
   */
  call(target, values, options) {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw new NexusError('ERR_NEXUS_CLOSED', 'The connection is closed');
      const control = readControl(options);
      throwIfAborted(control);
      const packed = packCall(values);
      /** @param {(outcome: unknown) => void} settle */
      const ending = (settle) => (/** @type {unknown} */ outcome) => {
        call.session?.forget(call.jobId);
        this.#calls.delete(call);
        settle(outcome);
        if (this.#calls.size === 0) this.#onIdle();
      };
      const call = new RemoteCall(
        executor,
        control,
        packed.args.length,
        ending(resolve),
        ending(reject),
        { pool: 'remote', task: target.task },
      );
      this.#calls.add(call);
      // The worker keeps the timeout, since it alone knows when the task starts.
      const timeout = call.timed ? control.timeout : undefined;
      try {
        call.session = this.#openSession();
        call.jobId = call.session.send({ ...target, ...packed, timeout }, call);
      } catch (error) {
        call.failed(this.#endpoint.failure('cannot be used with these options', error));
      }
    });
  }

  #openSession() {
    if (this.#session?.isOpen) return this.#session;
    if (this.#session) sessions.delete(this.#session);
    this.#session = new Session(this.#endpoint, this.#queue, this.#unreachableAfter);
    sessions.add(this.#session);
    return this.#session;
  }

  /** @param {number} timeout */
  close(timeout) {
    this.#closed ??= this.#drain();
    return finishWithin(this.#closed, timeout, (reason) => {
      for (const call of [...this.#calls].reverse()) call.abort(reason);
    });
  }

  async #drain() {
    if (this.#calls.size > 0) {
      await new Promise((resolve) => {
        this.#onIdle = () => resolve(undefined);
      });
    }
    if (!this.#session) return;
    await this.#session.close();
    sessions.delete(this.#session);
  }
}

module.exports = { Client };
