'use strict';

const { MAX_DELAY, clearTimeout, setTimeout } = require('../timers.js');
const { throwIfAborted, timeoutError } = require('./control.js');
const { admit, release, totals } = require('./ledger.js');
const { unwatch, watch } = require('./signals.js');

/** @import { Control } from './control.js' */
/** @import { Pool } from './pool.js' */

let nextId = 1;

/** A number that no other call in this thread has. */
function takeId() {
  return nextId++;
}

/** One task, from its admission until its promise settles, in any pool. */
class Call {
  id = takeId();
  settled = false;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #pool;
  #control;
  #bytes;
  #resolve;
  #reject;

  /**
   * Admits the call, or throws if it is already aborted or there is no room.
   * @param {Pool<any>} pool
   * @param {Control} control
   * @param {number} bytes The size of its input.
   * @param {(value: any) => void} resolve
   * @param {(reason: unknown) => void} reject
   */
  constructor(pool, control, bytes, resolve, reject) {
    throwIfAborted(control);
    admit(pool, bytes, control.isFollowUp);
    this.#pool = pool;
    this.#control = control;
    this.#bytes = bytes;
    this.#resolve = resolve;
    this.#reject = reject;
    pool.add(this);
    for (const signal of control.signals) watch(signal, this);
  }

  /** Whether the pool has to report the start. */
  get timed() {
    return this.#control.timeout !== Infinity;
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
    const { timeout } = this.#control;
    if (this.#timer) clearTimeout(this.#timer);
    this.#timer = setTimeout(
      () => this.abort(timeoutError(timeout)),
      Math.min(timeout + allowance, MAX_DELAY),
    );
  }

  /**
   * The task ended.
   * @param {boolean} succeeded
   * @param {unknown} outcome Its result or its error.
   * @param {number} waited
   * @param {number} ran
   */
  finished(succeeded, outcome, waited, ran) {
    totals.wait.add(waited);
    totals.run.add(ran);
    this.#pool.noteRunTime(ran);
    // A busy event loop can hear of the end before the timer fires. The verdict is the same.
    if (ran > this.#control.timeout) this.settle(false, timeoutError(this.#control.timeout));
    else this.settle(succeeded, outcome);
  }

  /**
   * Rejects now, and stops the work as soon as the pool can.
   * @param {unknown} reason
   */
  abort(reason) {
    if (this.settled) return;
    this.#pool.cancel(this, reason);
    this.settle(false, reason);
  }

  /**
   * @param {boolean} succeeded
   * @param {unknown} outcome
   */
  settle(succeeded, outcome) {
    if (this.settled) return;
    this.settled = true;
    if (this.#timer) clearTimeout(this.#timer);
    for (const signal of this.#control.signals) unwatch(signal, this);
    this.#pool.remove(this);
    if (succeeded) this.#resolve(outcome);
    else this.#reject(outcome);
    release(this.#bytes, succeeded);
  }
}

module.exports = { Call, takeId };
