'use strict';

// The main thread's side of the watchdog. `#sample` runs in an interrupt, on top of whatever
// JavaScript is holding the event loop, so it changes nothing that other code relies on.
// Above all, no regular expression may match there, in our code or in Node's. V8 keeps one buffer
// for the results of all of them, so a `replace` that was interrupted would give a wrong answer.

const { runInNewContext, runInThisContext } = require('node:vm');
const { Worker } = require('node:worker_threads');
const { now } = require('../timers.js');
const { CONNECTED, STARTING, STOPPED, WATCHING } = require('./protocol.js');

/** @import { Owner } from './owner.js' */
/** @import { WatchdogData } from './protocol.js' */

/**
 * A frame as V8 knows it, before any source map. Lines and columns count from 1.
 * @typedef {object} RawFrame
 * @property {string} name
 * @property {string} file Empty for a built-in function.
 * @property {number} line
 * @property {number} column
 * @property {number} startLine Of the function.
 * @property {number} startColumn
 * @property {boolean} isAwaiting Whether it only awaits the frames above it.
 */

/**
 * @typedef {object} Sample
 * @property {Owner} owner
 * @property {number} askedAt
 * @property {number} takenAt Much later than `askedAt` if native code was running.
 * @property {number} cost The milliseconds that taking it added to the hold.
 * @property {RawFrame[]} frames Innermost first.
 */

const MAX_FRAMES = 128;
/** Beyond this many samples of holds that have not ended, every second one is dropped. */
const MAX_SAMPLES = 512;
/** The most milliseconds to wait for the watchdog to start, or to disconnect. */
const PATIENCE = 1000;

/** A context of its own has its own `Error`, so the app's stack settings play no part. */
const CALL_SITES = `
  Error.stackTraceLimit = ${MAX_FRAMES};
  Error.prepareStackTrace = (_, sites) => sites;
  (below) => {
    const trace = {};
    Error.captureStackTrace(trace, below);
    return trace.stack;
  }`;

/** @type {((below: Function) => NodeJS.CallSite[] | string) | undefined} */
let callSites;

/**
 * @param {any} site
 * @returns {RawFrame}
 */
function readSite(site) {
  const file = site.getFileName() ?? '';
  const name = site.getFunctionName() ?? '';
  const type = file ? null : site.getTypeName();
  return {
    name: type && name ? `${type}.${name}` : name,
    file,
    line: site.getLineNumber() ?? 0,
    column: site.getColumnNumber() ?? 0,
    startLine: site.getEnclosingLineNumber() ?? 0,
    startColumn: site.getEnclosingColumnNumber() ?? 0,
    isAwaiting: site.isAsync(),
  };
}

class Sampler {
  /** @type {Sample[]} */
  #samples = [];
  #state = new Int32Array(new SharedArrayBuffer(4));
  #key;
  #worker;

  /**
   * Starts the watchdog.
   * @param {Omit<WatchdogData, 'entry' | 'state'>} settings
   * @param {() => Owner} currentOwner
   * @param {(samples: Sample[], stall: number) => string | undefined} onSample Runs in the
   *   interrupt. If `stall` is not 0, it gives the place to report for a stall of that length.
   */
  constructor(settings, currentOwner, onSample) {
    callSites ??= runInNewContext(CALL_SITES);
    const entry = `nexus-parallel.sample.${now()}`;
    this.#key = Symbol.for(entry);
    /**
     * @param {number} askedAt
     * @param {number} stall
     */
    const sample = (askedAt, stall) => {
      const takenAt = now();
      const sites = callSites?.(sample);
      // It is text if the interrupted code was itself formatting a stack.
      if (!Array.isArray(sites)) return undefined;
      // The first frame is the watchdog's expression.
      const frames = Array.from(sites, readSite).slice(1);
      if (this.#samples.length >= MAX_SAMPLES) {
        this.#samples = this.#samples.filter((_, index) => index % 2 === 1);
      }
      const taken = { owner: currentOwner(), askedAt, takenAt, cost: 0, frames };
      this.#samples.push(taken);
      const answer = onSample(this.#samples, stall);
      taken.cost = now() - takenAt;
      return answer;
    };
    // The inspector evaluates in the real global scope, which under Jest is not ours.
    Object.defineProperty(runInThisContext('globalThis'), this.#key, {
      value: sample,
      configurable: true,
    });
    // No flags and no environment, so that the app's preloads do not run on the thread.
    this.#worker = new Worker(require.resolve('./watchdog.js'), {
      workerData: { ...settings, entry, state: this.#state },
      execArgv: [],
      env: {},
      name: 'nexus-monitor',
    });
    this.#worker.on('error', (error) => {
      const message = `The monitor reports no more stacks, since its thread failed: ${error.message}`;
      process.emitWarning(message, { code: 'NEXUS_MONITOR_THREAD' });
    });
    this.#worker.unref();
    // Otherwise a block that follows at once would have no stack.
    Atomics.wait(this.#state, 0, STARTING, PATIENCE);
  }

  takeSamples() {
    return this.#samples.splice(0);
  }

  stop() {
    delete runInThisContext('globalThis')[this.#key];
    const deadline = now() + PATIENCE;
    // This thread still answers interrupts while it waits.
    while (Atomics.compareExchange(this.#state, 0, WATCHING, STOPPED) === CONNECTED) {
      if (Atomics.wait(this.#state, 0, CONNECTED, deadline - now()) === 'timed-out') break;
    }
    this.#worker.terminate();
  }
}

module.exports = { Sampler };
