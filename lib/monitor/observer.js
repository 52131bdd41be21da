'use strict';

// Joins the tracker's times to the sampler's stacks. `Nexus.monitor` and `nexus doctor` both build
// on this, with different settings.

const { isMainThread } = require('node:worker_threads');
const { NexusError } = require('../errors.js');
const { clearTimeout, setTimeout } = require('../timers.js');
const { CELL_COUNT, HEARTBEAT } = require('./protocol.js');
const { Sampler } = require('./sampler.js');
const { isLate, samplesOf, stacksOf, typicalStack } = require('./stacks.js');
const { Tracker, loopCount } = require('./tracker.js');

/** @import { Route } from './route-pattern.js' */
/** @import { Sample } from './sampler.js' */
/** @import { Profile, TimedStack } from './stacks.js' */
/** @import { Hold } from './tracker.js' */

/**
 * @typedef {object} Observation
 * @property {Route | null} route
 * @property {number} start On the clock of `timers.now`.
 * @property {number} duration
 * @property {TimedStack[]} stacks
 */

/**
 * The times are milliseconds.
 * @typedef {object} ObserverOptions
 * @property {number} shortest The shortest hold to report.
 * @property {number} sampleAfter How long a hold lasts before its first sample.
 * @property {number} interval The least time between two samples.
 * @property {number} stuckAfter When to write to standard error of a hold that has not ended.
 * @property {{ isFull: boolean, takeProfile(): Profile | undefined }} [profiler]
 * @property {(observations: Observation[]) => void} onHolds Gets the holds that have ended.
 * @property {(observe: () => Observation) => void} [onSample] Runs in an interrupt, during a hold.
 * @property {(stall: number) => boolean} [isExpected] Whether a stall is no reason to write yet.
 */

/** How many frames are written to standard error. */
const REPORTED_FRAMES = 12;

function checkSupport() {
  const lack =
    (!isMainThread && 'the main thread, but this is a worker') ||
    (!process.features.inspector && 'a Node that was built with its inspector') ||
    (loopCount() === undefined && `Node 20.18, 22.8 or later, but this is ${process.version}`);
  if (lack)
    throw new NexusError('ERR_NEXUS_INVALID_STATE', `Watching the event loop takes ${lack}`);
}

/**
 * @param {Hold} hold
 * @param {Route | null} route
 * @param {Sample[]} samples
 * @param {Profile} [profile]
 * @returns {Observation}
 */
function observe(hold, route, samples, profile) {
  const cost = samples.reduce((sum, sample) => sum + sample.cost, 0);
  const duration = hold.duration - cost;
  const stacks = stacksOf({ ...hold, duration }, samples, profile);
  return { route, start: hold.start, duration, stacks };
}

/**
 * @param {Observation} observation The hold that is under way.
 * @param {number} stall For how long the loop has not turned.
 */
function describePlace({ route, duration, stacks }, stall) {
  const lines = typicalStack(stacks)
    .slice(0, REPORTED_FRAMES)
    .map(({ function: name, file, line, column }) =>
      file ? `\n    at ${name} (${file}:${line}:${column})` : `\n    at ${name}`,
    );
  const place = route ? `in ${route.name}` : 'outside any request';
  return `${duration < stall / 2 ? `by one callback after another, now ${place}` : place}${lines.join('')}`;
}

class Observer {
  #options;
  #sampler;
  #tracker;
  #heartbeat;
  #isDelivering = false;
  #soon;

  /** @param {ObserverOptions} options */
  constructor(options) {
    checkSupport();
    this.#options = options;
    const { shortest, sampleAfter, interval, stuckAfter } = options;
    const cells = new Float64Array(new SharedArrayBuffer(8 * CELL_COUNT));
    this.#sampler = new Sampler(
      { cells, sampleAfter, interval, stuckAfter },
      () => this.#tracker.owner,
      (samples, stall) => this.#onSample(samples, stall),
    );
    this.#heartbeat = setTimeout(() => {
      this.#heartbeat.refresh();
      this.#deliver();
    }, HEARTBEAT).unref();
    this.#soon = setTimeout(() => this.#deliver(), 0).unref();
    this.#tracker = new Tracker(shortest, cells, () => this.#soon.refresh());
  }

  /** Delivers the holds up to now, and stops. */
  stop() {
    clearTimeout(this.#heartbeat);
    clearTimeout(this.#soon);
    this.#tracker.stop();
    try {
      this.#deliver();
    } finally {
      this.#sampler.stop();
    }
  }

  #deliver() {
    this.#isDelivering = true;
    const holds = this.#tracker.takeHolds();
    const all = this.#sampler.takeSamples();
    const samples = holds.map((hold) => samplesOf(hold, all));
    // The watchdog misses a hold that no hook announced, or during which it got no core.
    const { profiler, sampleAfter, interval } = this.#options;
    const needsProfile =
      profiler?.isFull ||
      samples.some(
        (own, index) =>
          own.some(isLate) ||
          (own.length === 0 && holds[index].duration > sampleAfter + 2 * interval),
      );
    const profile = needsProfile ? profiler?.takeProfile() : undefined;
    const observations = holds.map((hold, index) =>
      observe(hold, hold.owner.route(), samples[index], profile),
    );
    try {
      this.#options.onHolds(
        observations.filter(({ duration }) => duration >= this.#options.shortest),
      );
    } finally {
      // If a listener's own time counted, a slow one would be called without end.
      this.#tracker.skip();
      this.#isDelivering = false;
    }
  }

  /**
   * @param {Sample[]} samples
   * @param {number} stall
   */
  #onSample(samples, stall) {
    const observeSoFar = () => {
      const hold = this.#tracker.peek();
      return observe(hold, hold.owner.routeAtHand(), samplesOf(hold, samples));
    };
    // A slow delivery is our own work, and must not be taken for the hold that it delivers.
    if (!this.#isDelivering) this.#options.onSample?.(observeSoFar);
    return stall > 0 && !this.#options.isExpected?.(stall)
      ? describePlace(observeSoFar(), stall)
      : undefined;
  }
}

module.exports = { Observer, checkSupport };
