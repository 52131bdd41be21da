'use strict';

const { IdTable } = require('../id-table.js');
const { pools } = require('./ledger.js');

/** @import { Call } from './call.js' */
/** @typedef {{ threads: number, running: number, queued: number, longestWait: number }} Load */

/**
 * What a pool does with its threads.
 * @template {Call} C
 * @typedef {object} Engine
 * @property {() => number} capacity How many calls can run at once.
 * @property {() => Load} load
 * @property {(call: C, reason: unknown) => void} cancel Drops or stops the work of a call.
 * @property {(alive: boolean) => void} keepAlive Told when the first call comes and the last goes.
 * @property {() => void | Promise<void>} stop Ends the threads. The next call starts new ones.
 */

/** About how many of the latest tasks the mean run time follows. */
const MEAN_SPAN = 64;

/**
 * The unsettled calls of one set of threads.
 * @template {Call} C
 */
class Pool {
  /** @type {IdTable<C>} */
  calls = new IdTable();
  #engine;
  #meanRunTime = 0;
  #samples = 0;

  /** @param {Engine<C>} engine */
  constructor(engine) {
    this.#engine = engine;
    this.load = engine.load;
    this.cancel = engine.cancel;
    this.stop = engine.stop;
    pools.push(this);
  }

  /** @param {C} call */
  add(call) {
    this.calls.add(call);
    if (this.calls.size === 1) this.#engine.keepAlive(true);
  }

  /** @param {C} call */
  remove(call) {
    this.calls.delete(call);
    if (this.calls.size === 0) this.#engine.keepAlive(false);
  }

  /** @param {unknown} reason */
  abortAll(reason) {
    for (const call of this.calls.values().reverse()) call.abort(reason);
  }

  /** The calls beyond those that can run at once. Negative while there is room. */
  backlog() {
    return this.calls.size - this.#engine.capacity();
  }

  /** @param {number} duration */
  noteRunTime(duration) {
    if (this.#samples < MEAN_SPAN) this.#samples++;
    this.#meanRunTime += (duration - this.#meanRunTime) / this.#samples;
  }

  /**
   * The queue's length times the mean run time, over the threads. The mean knows nothing of slow
   * tasks until they end, so the time that the oldest task has already waited is a floor.
   */
  expectedWait() {
    if (this.calls.size === 0) return 0;
    const { threads, queued, longestWait } = this.load();
    return Math.max((queued * this.#meanRunTime) / Math.max(threads, 1), longestWait);
  }
}

module.exports = { Pool };
