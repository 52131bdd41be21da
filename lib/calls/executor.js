'use strict';

const { IdTable } = require('../id-table.js');
const { now } = require('../timers.js');
const { MovingMean } = require('./durations.js');
const { RowCache } = require('./telemetry.js');

/** @import { Call } from './call.js' */
/** @import { Ledger } from './ledger.js' */

/**
 * @typedef {object} Load
 * @property {number} threads
 * @property {number} running
 * @property {number} queued The calls that wait for a thread.
 * @property {number} longestWait How long the oldest of those has waited.
 * @property {number} [free] The threads that could take a call now, started or not.
 * @property {number} [queuedTime] The thread time that the queued calls are likely to need.
 */

/**
 * What an executor does with its threads.
 * @template {Call} C
 * @typedef {object} Engine
 * @property {() => number} capacity How many calls can run at once.
 * @property {() => Load} load
 * @property {(call: C, reason: unknown) => void} cancel Drops or stops the work of a call.
 * @property {(alive: boolean) => void} [keepAlive] Gets true when the executor receives its first
 *   call, and false when its last call settles.
 * @property {() => void | Promise<void>} [stop] Ends the threads. The next call starts new ones.
 * @property {(reason: unknown) => void} [hurry] Makes `stop` end soon, whatever the threads are doing.
 */

/** After this many calls of one spell of work, the mean run time is about theirs. */
const TRUSTED_AFTER = 64;

/**
 * The unsettled calls of one set of threads.
 * @template {Call} C
 */
class Executor {
  /** @type {IdTable<C>} */
  calls = new IdTable();
  /** How many of the calls wait for their task's `concurrency`, and not for a thread. */
  held = 0;
  runTime = new MovingMean();
  /** @type {string | undefined} What the metrics call it, as of its latest call. */
  poolName;
  rows = new RowCache();
  #isEnrolled = false;
  /** When its current spell of work first had two calls, and how many calls have ended since. */
  #queuedSince = 0;
  #ended = 0;
  #engine;

  /**
   * @param {Ledger} ledger
   * @param {Engine<C>} engine
   */
  constructor(ledger, engine) {
    this.ledger = ledger;
    this.#engine = engine;
    this.load = engine.load;
    this.cancel = engine.cancel;
  }

  /** Has the ledger count this executor's threads, and stop them when it closes. */
  enrol() {
    if (!this.#isEnrolled) this.ledger.enrol(this);
    this.#isEnrolled = true;
  }

  /** @param {C} call */
  add(call) {
    this.calls.add(call);
    if (this.calls.size > 1) {
      if (this.#queuedSince === 0) [this.#queuedSince, this.#ended] = [now(), 0];
      return;
    }
    this.enrol();
    this.#engine.keepAlive?.(true);
  }

  /** @param {C} call */
  remove(call) {
    this.calls.delete(call);
    this.#ended++;
    if (this.calls.size > 0) return;
    this.#queuedSince = 0;
    this.#engine.keepAlive?.(false);
  }

  /** @param {unknown} reason */
  abortAll(reason) {
    for (const call of this.calls.values().reverse()) call.abort(reason);
  }

  /**
   * Gives up on the calls and the threads, because the time for closing has run out.
   * @param {unknown} reason
   */
  abandon(reason) {
    this.abortAll(reason);
    this.#engine.hurry?.(reason);
  }

  async stop() {
    await this.#engine.stop?.();
    // Leaving the ledger lets a closed pool be collected.
    const { threads, running } = this.load();
    if (this.calls.size + threads + running > 0) return;
    this.ledger.withdraw(this);
    this.#isEnrolled = false;
  }

  /** The calls beyond those that can run at once. The number is negative while there is room. */
  backlog() {
    return this.calls.size - this.held - this.#engine.capacity();
  }

  /**
   * How long a call made now would wait for a thread. Past run times say nothing of slow tasks until
   * they end, so the time that the oldest call has already waited is a floor.
   */
  expectedWait() {
    if (this.calls.size === 0) return 0;
    const load = this.load();
    const { threads, running, queued, longestWait } = load;
    const { free = Math.max(threads - running, 0), queuedTime = queued * this.runTime.value } =
      load;
    // A call that a free thread is about to take holds up nobody.
    if (queued <= free) return 0;
    const byHistory = queuedTime / queued / Math.max(threads, free, 1);
    // Earlier calls may have been slower than these, so at first only the pace seen now counts.
    const seen =
      this.#ended < TRUSTED_AFTER ? (now() - this.#queuedSince) / (this.#ended + 1) : Infinity;
    return Math.max((queued - free) * Math.min(byHistory, seen), longestWait);
  }
}

module.exports = { Executor };
