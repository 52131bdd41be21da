'use strict';

const { setTimeout } = require('../timers.js');

/** The milliseconds between samples. */
const RESOLUTION = 10;
/** Percentiles cover the last one to two of these. */
const WINDOW = 30_000;

/** @type {import('node:perf_hooks').IntervalHistogram[] | undefined} */
let histograms;

/** What the histogram that is counted had in all, each time that it was cleared. */
const earlier = { sum: 0, count: 0 };
/** @type {import('node:perf_hooks').IntervalHistogram | undefined} */
let counted;
let highestSum = 0;

/** The milliseconds of delay in all samples so far, and their number. */
function loopDelayTotals() {
  const { count = 0, mean = 0 } = counted ?? {};
  const sum = count > 0 ? count * (mean / 1e6 - RESOLUTION) : 0;
  // A tick may come a little early, but a sum that fell would read as a restart.
  highestSum = Math.max(highestSum, earlier.sum + sum);
  return { sum: highestSum, count: earlier.count + count };
}

/** Two histograms are cleared in turn, so the older always has at least a window of samples. */
function startSampling() {
  const { monitorEventLoopDelay } = require('node:perf_hooks');
  const pair = [0, 1].map(() => monitorEventLoopDelay({ resolution: RESOLUTION }));
  for (const histogram of pair) histogram.enable();
  counted = pair[0];
  const timer = setTimeout(() => {
    if (pair[0] === counted) Object.assign(earlier, loopDelayTotals());
    pair[0].reset();
    pair.reverse();
    timer.refresh();
  }, WINDOW).unref();
  return pair;
}

/**
 * How late the event loop has been lately, in milliseconds. The first call starts the sampling,
 * which never keeps the process alive.
 * @returns {import('../../index.js').Percentiles}
 */
function loopDelay() {
  histograms ??= startSampling();
  const [older] = histograms;
  // A sample is the nanoseconds between two ticks, of which RESOLUTION is no delay.
  /** @param {number} percent */
  const at = (percent) => Math.max(0, older.percentile(percent) / 1e6 - RESOLUTION);
  return { p50: at(50), p95: at(95), p99: at(99), max: at(100) };
}

module.exports = { loopDelay, loopDelayTotals };
