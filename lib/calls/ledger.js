'use strict';

// The admission of calls, their counts, and closing. Each pool has a ledger, and all ledgers report
// to a root one, which `Nexus.stats` and `Nexus.close` use.

const { settings } = require('../config.js');
const { NexusError } = require('../errors.js');
const { finishWithin, readCloseTimeout } = require('./closing.js');
const { Durations } = require('./durations.js');

/** @import { Control } from './control.js' */
/** @import { Executor } from './executor.js' */
/** @typedef {{ readonly maxQueue: number, readonly maxQueueBytes: number }} Limits */

class Totals {
  completed = 0;
  failed = 0;
  refused = 0;
  wait = new Durations();
  run = new Durations();
}

/** @type {WeakSet<object>} */
const noRoomErrors = new WeakSet();

/**
 * Whether an error says that a paced call found no room, as opposed to being a task's own.
 * @param {any} error
 */
function isNoRoom(error) {
  return noRoomErrors.has(error);
}

class Ledger {
  /** @type {Set<Executor<any>>} The executors that have had a call since they last stopped. */
  executors = new Set();
  #pendingCalls = 0;
  #pendingBytes = 0;
  /** @type {{ done: Promise<void>, onIdle: () => void } | undefined} */
  #closing;
  #limits;
  #parent;

  /**
   * @param {() => Limits} limits
   * @param {Totals} [totals] Only a ledger whose own stats can be asked for needs them.
   * @param {Ledger | null} [parent]
   */
  constructor(limits, totals, parent = rootLedger) {
    this.totals = totals;
    /** Whether `Nexus.stats` counts its calls. It does not count nested ones. */
    this.isInStats = parent !== null;
    this.#limits = limits;
    this.#parent = parent;
  }

  /** @param {Executor<any>} executor */
  enrol(executor) {
    this.executors.add(executor);
    this.#parent?.enrol(executor);
  }

  /** @param {Executor<any>} executor */
  withdraw(executor) {
    this.executors.delete(executor);
    this.#parent?.withdraw(executor);
  }

  /** @param {'completed' | 'failed' | 'refused'} outcome */
  count(outcome) {
    if (this.totals) this.totals[outcome]++;
    this.#parent?.count(outcome);
  }

  /**
   * @param {number} waited
   * @param {number} ran
   */
  time(waited, ran) {
    this.totals?.wait.add(waited);
    this.totals?.run.add(ran);
    this.#parent?.time(waited, ran);
  }

  /**
   * Counts a refusal, and gives its error.
   * @param {import('../../index.js').ErrorCode} code
   * @param {string} message
   */
  refusal(code, message) {
    this.count('refused');
    return new NexusError(code, message);
  }

  /** @param {Control} control */
  refuseIfClosing({ isPaced, caller }) {
    if (!this.#closing && !(this.#parent ?? this).#closing) return;
    // Such a call is part of the work that `close` is waiting for.
    if (isPaced || caller) return;
    throw this.refusal('ERR_NEXUS_CLOSED', 'Nexus is closing and takes no new task');
  }

  /**
   * Books a call, or throws the reason why there is no room for it.
   * @param {Executor<any>} executor
   * @param {number} bytes The size of its input.
   * @param {Control} control
   * @param {boolean} isHeld Whether it has to wait even if a thread is free.
   */
  admit(executor, bytes, control, isHeld) {
    this.refuseIfClosing(control);
    const { maxQueue, maxQueueBytes } = this.#limits();
    if (bytes > maxQueueBytes) {
      const message = `The input has ${bytes} bytes, and maxQueueBytes is ${maxQueueBytes}`;
      throw this.#noRoom('ERR_NEXUS_TOO_LARGE', message, control);
    }
    if (this.#pendingBytes + bytes > maxQueueBytes) {
      const message = `The queue is full: its inputs would pass maxQueueBytes, ${maxQueueBytes}`;
      throw this.#noRoom('ERR_NEXUS_OVERLOADED', message, control);
    }
    // Refusing a call that an admitted task is waiting for would only waste that task's work.
    const mayWait = this.#pendingCalls < maxQueue || control.caller !== undefined;
    if (!mayWait && (isHeld || executor.backlog() >= 0)) {
      let waiting = 0;
      for (const each of this.executors) waiting += each.held + Math.max(0, each.backlog());
      if (waiting >= maxQueue) {
        const message = `The queue is full: maxQueue is ${maxQueue}`;
        throw this.#noRoom('ERR_NEXUS_OVERLOADED', message, control);
      }
    }
    this.hold(bytes);
  }

  /**
   * @param {import('../../index.js').ErrorCode} code
   * @param {string} message
   * @param {Control} control
   */
  #noRoom(code, message, { isPaced }) {
    if (!isPaced) return this.refusal(code, message);
    const error = new NexusError(code, message);
    noRoomErrors.add(error);
    return error;
  }

  /**
   * Makes `close` wait until a matching `release`.
   * @param {number} bytes
   */
  hold(bytes) {
    this.#pendingCalls++;
    this.#pendingBytes += bytes;
    this.#parent?.hold(0);
  }

  /** @param {number} bytes */
  release(bytes) {
    this.#pendingBytes -= bytes;
    if (--this.#pendingCalls === 0) this.#closing?.onIdle();
    this.#parent?.release(0);
  }

  /**
   * Makes `close` wait for work that comes as a series of calls.
   * @template T
   * @param {Control} control
   * @param {() => Promise<T>} work It has to end when its calls are aborted.
   */
  async holdOpen(control, work) {
    this.refuseIfClosing(control);
    this.hold(0);
    try {
      return await work();
    } finally {
      this.release(0);
    }
  }

  /** @type {typeof import('../../index.js').close} */
  async close(options) {
    const timeout = readCloseTimeout(options);
    this.#closing ??= this.#beginClosing();
    await finishWithin(this.#closing.done, timeout, (reason) => {
      for (const executor of this.executors) executor.abandon(reason);
    });
  }

  #beginClosing() {
    let onIdle = () => {};
    const idle = new Promise((resolve) => {
      onIdle = () => resolve(undefined);
    });
    if (this.#pendingCalls === 0) onIdle();
    const done = idle
      .then(() => Promise.all([...this.executors].map((executor) => executor.stop())))
      .then(() => {
        this.#closing = undefined;
      });
    return { done, onIdle };
  }
}

/** @returns {Limits} */
const unlimited = () => ({ maxQueue: Infinity, maxQueueBytes: Infinity });

/** The counts of all pools together. */
const totals = new Totals();
/** @type {Ledger} */
const rootLedger = new Ledger(unlimited, totals, null);
/** The default pool's workers and the Rust threads share the limits that `configure` sets. */
const defaultLedger = new Ledger(settings);

/** @type {typeof import('../../index.js').close} */
function close(options) {
  return rootLedger.close(options);
}

module.exports = { Ledger, Totals, close, defaultLedger, isNoRoom, rootLedger, totals, unlimited };
