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
const { packArguments, readReply } = require('./format.js');
const { Link } = require('./link.js');

/** @import { CallOptions } from '../../index.js' */
/** @import { Server } from './redis.js' */

/** @type {Set<Link>} */
const links = new Set();

/**
 * No thread here runs these calls, so they all count as queued. They have a ledger of their own, so
 * that a backlog in Redis refuses no local task.
 * @type {Executor<RemoteCall>}
 */
const pool = new Executor(new Ledger(settings), {
  capacity: () => 0,
  load: () => ({ threads: 0, running: 0, queued: pool.calls.size, longestWait: 0 }),
  cancel: (call) => call.link?.withdraw(call.jobId),
  async stop() {
    await Promise.all([...links].map((link) => link.close()));
  },
});

class RemoteCall extends Call {
  /** @type {Link | undefined} */
  link;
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
  /** @type {Link | undefined} */
  #link;
  /** @type {Promise<void> | undefined} */
  #closed;
  #onIdle = () => {};
  #server;
  #queue;
  #patience;

  /**
   * @param {Server} server
   * @param {string} queue
   * @param {number} patience How long Redis may be silent.
   */
  constructor(server, queue, patience) {
    this.#server = server;
    this.#queue = queue;
    this.#patience = patience;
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
      const args = packArguments(values);
      /** @param {(outcome: unknown) => void} settle */
      const ending = (settle) => (/** @type {unknown} */ outcome) => {
        call.link?.forget(call.jobId);
        this.#calls.delete(call);
        settle(outcome);
        if (this.#calls.size === 0) this.#onIdle();
      };
      const call = new RemoteCall(pool, control, args.length, ending(resolve), ending(reject));
      this.#calls.add(call);
      // The worker keeps the timeout, since it alone knows when the task starts.
      const timeout = call.timed ? control.timeout : undefined;
      try {
        call.link = this.#openLink();
        call.jobId = call.link.send({ ...target, args, timeout }, call);
      } catch (error) {
        call.failed(this.#server.failure('cannot be used with these options', error));
      }
    });
  }

  #openLink() {
    if (this.#link?.isOpen) return this.#link;
    if (this.#link) links.delete(this.#link);
    this.#link = new Link(this.#server, this.#queue, this.#patience);
    links.add(this.#link);
    return this.#link;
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
    if (!this.#link) return;
    await this.#link.close();
    links.delete(this.#link);
  }
}

module.exports = { Client };
