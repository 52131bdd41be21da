'use strict';

// The loop that drives a source. Before each chunk it asks whether the rest could run in Rust, and
// whatever would change that answer interrupts the run. So a flow moves between Rust and JavaScript
// as often as need be, always between two chunks.

const { deferred, ignore } = require('./deferred.js');
const { startNative } = require('./native-run.js');

/** @import { Deferred } from './deferred.js' */
/** @import { NativeRun } from './native-run.js' */
/** @import { Part, Route } from './protocol.js' */

/**
 * @typedef {object} Source
 * @property {() => Promise<unknown>} read Gives `null` at the end.
 * @property {() => Part | undefined} [part]
 * @property {() => number | undefined} [remaining] The bytes left, if known.
 * @property {() => unknown} [release] The flow is over: gives back what the system lent.
 * @property {() => Error | undefined} [farewell] A socket's: closing it ends its data, and this gives
 *   the error that follows the end if the peer closed first.
 */

/**
 * @typedef {object} Consumer
 * @property {(chunk: unknown) => Promise<unknown>} data
 * @property {() => Route | undefined} route Nothing if JavaScript has to see the chunks.
 * @property {(bytes: number) => void} advance Rust has read this many more.
 * @property {(farewell?: Error) => Promise<unknown>} end With the error to reject with afterwards.
 * @property {() => void} [rest] A source that has no end was paused.
 * @property {(error: unknown, deliberate: boolean) => unknown} fail Resolves to whether anyone heard.
 * @property {() => void} restart What has come so far is void.
 */

class Pump {
  running = false;
  /** The source has ended, and has not been rewound. */
  ended = false;
  #rewinding = false;
  #source;
  #consumer;
  /**
   * Stands for one pass over the source. A loop whose lap is no longer this one leaves.
   * @type {object | undefined}
   */
  #lap;
  /** @type {Deferred<void> | undefined} */
  #gate;
  /** @type {NativeRun | undefined} */
  #run;

  /**
   * @param {Source} source
   * @param {Consumer} consumer Hears the outcome of each lap, by `end` or by `fail`.
   */
  constructor(source, consumer) {
    this.#source = source;
    this.#consumer = consumer;
  }

  resume() {
    this.running = true;
    this.ended = false;
    this.#openGate();
    if (this.#lap) return;
    const lap = {};
    this.#lap = lap;
    this.#loop(lap).catch((error) => (this.#lap === lap ? this.fail(error) : undefined));
  }

  /** It waits for no listener, so that a listener can await it. */
  pause() {
    this.running = false;
    return this.interrupt();
  }

  /** Brings a native run back to JavaScript, once it has written what it has read. */
  interrupt() {
    this.#run?.stop();
    return this.#run?.result;
  }

  /** A promise for the end of a pause, or nothing if there is none. */
  paused() {
    if (this.running || (!this.#lap && !this.#rewinding)) return undefined;
    this.#gate ??= deferred();
    return this.#gate.promise;
  }

  /**
   * Pauses, drops the lap and goes back to the start.
   * @param {() => Promise<unknown>} rewind
   */
  async restart(rewind) {
    this.#lap = undefined;
    this.ended = false;
    this.#rewinding = true;
    await this.pause();
    try {
      await rewind();
    } catch (error) {
      // The dropped lap may have held a chunk, so the flow cannot go on from here either.
      await this.fail(error);
      throw error;
    } finally {
      this.#rewinding = false;
    }
    this.#consumer.restart();
    this.#openGate();
  }

  /**
   * Ends the lap with an error.
   * @param {unknown} error
   * @param {boolean} [deliberate] The user asked for it, by closing.
   */
  async fail(error, deliberate = false) {
    this.#endLap();
    this.#run?.abort(error);
    await this.#run?.result;
    // A second failure must not hide the first.
    await Promise.resolve(this.#source.release?.()).catch(ignore);
    await this.#consumer.fail(error, deliberate);
  }

  #endLap() {
    this.#rewinding = false;
    this.#lap = undefined;
    this.running = false;
    this.#openGate();
  }

  #openGate() {
    this.#gate?.resolve();
    this.#gate = undefined;
  }

  /** @param {object} lap */
  async #loop(lap) {
    // Listeners and pipes that are added right after `resume()` miss nothing.
    await undefined;
    /** @type {unknown} `undefined` until the next has been read, and `null` at the end. */
    let chunk;
    while (this.#lap === lap) {
      if (!this.running) {
        await this.paused();
      } else if (chunk === undefined) {
        chunk = await this.#next();
      } else if (chunk !== null) {
        await this.#consumer.data(chunk);
        chunk = undefined;
      } else {
        await this.#source.release?.();
        if (this.#lap === lap) await this.#finish();
      }
    }
  }

  /** Gives a chunk, `null` at the end, or `undefined` after a native run that was interrupted. */
  async #next() {
    const route = this.#source.part && this.#consumer.route();
    const source = route && this.#source.part?.();
    const run = source && startNative(source, route, (bytes) => this.#consumer.advance(bytes));
    if (!run) return this.#source.read();
    this.#run = run;
    const result = await run.result;
    if (this.#run === run) this.#run = undefined;
    if ('error' in result) throw result.error;
    return result.ended ? null : undefined;
  }

  async #finish() {
    // The lap ends first, so that an `end` listener can close the source or start it again.
    this.#endLap();
    this.ended = true;
    try {
      await this.#consumer.end();
    } catch (error) {
      await this.#consumer.fail(error, false);
    }
  }
}

module.exports = { Pump };
