'use strict';

// An interrupt waits for native code such as `JSON.parse` to return, and by then the function that
// called it may have returned too. V8's profiler samples by a signal, so it sees that function. It
// knows neither callers' lines nor requests, so it serves only to complete such late samples.
//
// `Nexus.monitor` does without it. Each signal makes libuv forget the time that it has slept, so that
// `eventLoopUtilization()` shows an idle app as busy.

const inspector = require('node:inspector');
const { now } = require('../timers.js');

/** @import { RawFrame } from '../monitor/sampler.js' */
/** @typedef {import('node:inspector').Profiler.ProfileNode} ProfileNode */

/** A profile is dropped at this many samples, which bounds its memory and the time to read it. */
const MAX_SAMPLES = 250;
const TITLE = 'nexus-parallel';

/** The samples of a stretch of time. */
class Profile {
  /** @type {Map<number, ProfileNode>} */
  #nodes = new Map();
  /** @type {Map<number, ProfileNode>} */
  #parents = new Map();
  /** @type {{ at: number, id: number }[]} */
  #samples;

  /**
   * @param {import('node:inspector').Profiler.Profile} profile
   * @param {number} startedAt
   */
  constructor({ nodes, samples = [], timeDeltas = [] }, startedAt) {
    for (const node of nodes) {
      this.#nodes.set(node.id, node);
      for (const child of node.children ?? []) this.#parents.set(child, node);
    }
    let at = startedAt;
    this.#samples = samples.map((id, index) => {
      at += timeDeltas[index] / 1000;
      return { at, id };
    });
  }

  /**
   * The stack that ran for most of a time. The innermost frame has its busiest line, if V8 knows
   * that; the others have their function's first.
   * @param {number} start
   * @param {number} end
   * @returns {RawFrame[]}
   */
  stackDuring(start, end) {
    /** @type {Map<number, number>} */
    const counts = new Map();
    for (const { at, id } of this.#samples) {
      // The garbage collector and the like have no stack, and a name in parentheses.
      const isCode = !this.#nodes.get(id)?.callFrame.functionName.startsWith('(');
      if (at >= start && at <= end && isCode) counts.set(id, (counts.get(id) ?? 0) + 1);
    }
    const [id] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [-1];
    const frames = [];
    let node = this.#nodes.get(id);
    for (; node && this.#parents.has(node.id); node = this.#parents.get(node.id)) {
      const { functionName: name, url: file, lineNumber, columnNumber } = node.callFrame;
      const [startLine, startColumn] = [lineNumber + 1, columnNumber + 1];
      const ticks = frames.length === 0 ? (node.positionTicks ?? []) : [];
      /** @type {number} */
      const line = ticks.toSorted((a, b) => b.ticks - a.ticks)[0]?.line ?? startLine;
      const column = line === startLine ? startColumn : 0;
      frames.push({ name, file, line, column, startLine, startColumn, isAwaiting: false });
    }
    return frames;
  }
}

class Profiler {
  #session = new inspector.Session();
  #startedAt;
  #interval;

  /**
   * Starts profiling. V8 first lists all compiled code, which takes longer the larger the heap is.
   * @param {number} interval The milliseconds between samples.
   */
  constructor(interval) {
    this.#interval = interval;
    this.#session.connect();
    this.#session.post('Profiler.enable');
    this.#session.post('Profiler.setSamplingInterval', { interval: Math.round(interval * 1000) });
    this.#startedAt = now();
    this.#session.post('Profiler.start');
  }

  get isFull() {
    return now() - this.#startedAt > MAX_SAMPLES * this.#interval;
  }

  /** Gives the samples since the last call. */
  takeProfile() {
    /** @type {Profile | undefined} */
    let taken;
    // A second profile bridges the gap. Without any, V8 would have to list all the code again.
    /** @type {any} */ (inspector).console.profile(TITLE);
    // A session on this thread answers before `post` returns.
    this.#session.post('Profiler.stop', (error, result) => {
      if (!error) taken = new Profile(result.profile, this.#startedAt);
    });
    this.#startedAt = now();
    this.#session.post('Profiler.start');
    /** @type {any} */ (inspector).console.profileEnd(TITLE);
    return taken;
  }
}

module.exports = { Profiler };
