'use strict';

const { MAX_DELAY, clearTimeout, setImmediate, setTimeout } = require('../timers.js');
const { throwIfAborted, timeoutError } = require('./control.js');
const { isNoRoom } = require('./ledger.js');
const { observe } = require('./series.js');
const { unwatch, watch } = require('./signals.js');
const { channels } = require('./telemetry.js');

/** @import { Control } from './control.js' */
/** @import { Executor } from './executor.js' */
/** @import { Names } from './telemetry.js' */

/**
 * A held call has to wait even if a thread is free. A warm-up runs no task, so it is outside the
 * limits, the stats and the events.
 * @typedef {Names & { isHeld?: boolean, isWarmUp?: boolean }} Kind
 */

let nextId = 1;

/** A number that no other call in this thread has. */
function takeId() {
  return nextId++;
}

/** One task, from its admission until its promise settles, in any pool. */
class Call {
  id = takeId();
  settled = false;
  /** The milliseconds for which other tasks kept it from running. Its timeout leaves them out. */
  delayed = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #kind;
  /** Its task's counts. */
  #row;
  #bytes;
  #resolve;
  #reject;

  /**
   * Admits the call, or throws if it is already aborted or there is no room.
   * @param {Executor<any>} executor
   * @param {Control} control
   * @param {number} bytes The size of its input.
   * @param {(value: any) => void} resolve
   * @param {(reason: unknown) => void} reject
   * @param {Kind} kind
   */
  constructor(executor, control, bytes, resolve, reject, kind) {
    throwIfAborted(control);
    this.isWarmUp = kind.isWarmUp === true;
    this.executor = executor;
    this.control = control;
    this.#kind = kind;
    this.#bytes = bytes;
    executor.poolName = kind.pool;
    this.#row = this.isWarmUp || !executor.ledger.isInStats ? undefined : executor.rows.get(kind);
    if (this.isWarmUp) executor.ledger.hold(bytes);
    else this.#admit();
    this.#resolve = resolve;
    this.#reject = reject;
    executor.add(this);
    for (const signal of control.signals) watch(signal, this);
  }

  #admit() {
    const { executor } = this;
    const { pool, task, isHeld = false } = this.#kind;
    try {
      executor.ledger.admit(executor, this.#bytes, this.control, isHeld);
    } catch (error) {
      if (this.#row && !isNoRoom(error)) {
        this.#row.refused++;
        if (channels.refuse.hasSubscribers) channels.refuse.publish({ pool, task, error });
      }
      throw error;
    }
    if (channels.start.hasSubscribers && this.#row)
      channels.start.publish({ id: this.id, pool, task });
  }

  /** Whether the pool has to report the start. */
  get timed() {
    return this.control.timeout !== Infinity;
  }

  /**
   * Resolves the promise now, and sends the call's outcome elsewhere.
   * @param {unknown} value
   * @param {(value: unknown) => void} resolve
   * @param {(reason: unknown) => void} reject
   */
  resolveEarly(value, resolve, reject) {
    this.#resolve(value);
    this.#resolve = resolve;
    this.#reject = reject;
  }

  /**
   * A thread took the task up. The timeout counts from the latest call of this.
   * @param {number} [allowance] Milliseconds on top of it.
   */
  started(allowance = 0) {
    this.expireIn(this.control.timeout + allowance);
  }

  /** @param {number} delay */
  expireIn(delay) {
    if (this.#timer) clearTimeout(this.#timer);
    // After a stall of the event loop, timers run before the results that came in time are read.
    const expire = () => setImmediate(() => this.settled || this.#timer !== timer || this.expire());
    const timer = setTimeout(expire, Math.min(delay, MAX_DELAY));
    this.#timer = timer;
  }

  /** Is called when the timeout has passed on the clock. */
  expire() {
    this.abort(timeoutError(this.control.timeout));
  }

  /**
   * The task ended.
   * @param {boolean} succeeded
   * @param {unknown} outcome Its result or its error.
   * @param {number} waited
   * @param {number} ran
   */
  finished(succeeded, outcome, waited, ran) {
    const { executor, control } = this;
    if (!this.isWarmUp) {
      executor.ledger.time(waited, ran);
      executor.runTime.add(ran);
    }
    if (this.#row) {
      observe(this.#row.wait, waited);
      observe(this.#row.run, ran);
    }
    // A busy event loop can hear of the end before the timer fires. The verdict is the same.
    const isLate = ran - this.delayed > control.timeout;
    this.settle(
      succeeded && !isLate,
      isLate ? timeoutError(control.timeout) : outcome,
      waited,
      ran,
    );
  }

  /**
   * Rejects now, and stops the work as soon as the pool can.
   * @param {unknown} reason
   */
  abort(reason) {
    if (this.settled) return;
    this.executor.cancel(this, reason);
    this.settle(false, reason);
  }

  /**
   * @param {boolean} succeeded
   * @param {unknown} outcome
   * @param {number} [wait] Known only if a thread has reported the end.
   * @param {number} [run]
   */
  settle(succeeded, outcome, wait, run) {
    if (this.settled) return;
    this.settled = true;
    if (this.#timer) clearTimeout(this.#timer);
    for (const signal of this.control.signals) unwatch(signal, this);
    const { executor } = this;
    executor.remove(this);
    if (succeeded) this.#resolve(outcome);
    else this.#reject(outcome);
    if (!this.isWarmUp) executor.ledger.count(succeeded ? 'completed' : 'failed');
    executor.ledger.release(this.#bytes);
    if (!this.#row) return;
    if (succeeded) this.#row.completed++;
    else this.#row.failed++;
    if (!channels.end.hasSubscribers) return;
    const { pool, task } = this.#kind;
    const error = succeeded ? undefined : outcome;
    channels.end.publish({ id: this.id, pool, task, succeeded, error, wait, run });
  }
}

module.exports = { Call, takeId };
