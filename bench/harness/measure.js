'use strict';

/** @param {number[]} samples */
function median(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Measures each contender once a round, so that drift in the machine hits all alike. A first round
 * warms them up and does not count.
 * @template T
 * @param {Record<string, () => Promise<T>>} contenders
 * @param {number} rounds
 * @returns {Promise<Record<string, T[]>>}
 */
async function interleave(contenders, rounds) {
  const names = Object.keys(contenders);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const name of round % 2 ? names.toReversed() : names) {
      const sample = await contenders[name]();
      if (round > 0) samples[name].push(sample);
    }
  }
  return samples;
}

/**
 * Keeps `inFlight` calls going for a while.
 * @param {(index: number) => Promise<unknown>} call
 * @param {{ inFlight: number, milliseconds?: number }} options
 * @returns {Promise<number>} Microseconds a call.
 */
async function timePerCall(call, { inFlight, milliseconds = 1000 }) {
  let calls = 0;
  let going = true;
  const start = performance.now();
  const lane = async () => {
    while (going) {
      await call(calls++);
      // A timer would never fire beside a contender that holds the event loop.
      if (calls % 16 === 0) going = performance.now() - start < milliseconds;
    }
  };
  await Promise.all(Array.from({ length: inFlight }, lane));
  return ((performance.now() - start) * 1000) / calls;
}

/**
 * @template A, B
 * @param {Record<string, A>} object
 * @param {(value: A, key: string) => B} change
 * @returns {Record<string, B>}
 */
function mapValues(object, change) {
  return Object.fromEntries(
    Object.entries(object).map(([key, value]) => [key, change(value, key)]),
  );
}

module.exports = { interleave, mapValues, median, timePerCall };
