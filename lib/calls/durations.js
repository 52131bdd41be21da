'use strict';

/** How many of the latest durations the percentiles cover. */
const WINDOW = 4096;

/** A series of durations in milliseconds. Adding one allocates nothing. */
class Durations {
  #latest = new Float64Array(WINDOW);
  count = 0;
  sum = 0;

  /** @param {number} duration */
  add(duration) {
    this.#latest[this.count++ % WINDOW] = duration;
    this.sum += duration;
  }

  /** @returns {import('../../index.js').Percentiles} */
  percentiles() {
    const sorted = this.#latest.slice(0, this.count).sort();
    /** @param {number} share */
    const at = (share) => sorted[Math.ceil(sorted.length * share) - 1] ?? 0;
    return { p50: at(0.5), p95: at(0.95), p99: at(0.99), max: at(1) };
  }
}

/** About how many of the latest durations a moving mean follows. */
const MEAN_SPAN = 64;

class MovingMean {
  value = 0;
  #samples = 0;

  /** @param {number} duration */
  add(duration) {
    if (this.#samples < MEAN_SPAN) this.#samples++;
    this.value += (duration - this.value) / this.#samples;
  }
}

module.exports = { Durations, MovingMean };
