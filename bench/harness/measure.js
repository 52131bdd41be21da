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

/** The microseconds of CPU time that all threads of this process have used so far. */
function cpuTime() {
  const { user, system } = process.cpuUsage();
  return user + system;
}

/**
 * Keeps `inFlight` calls going for a while.
 * @param {(index: number) => Promise<unknown>} call
 * @param {{ inFlight: number, milliseconds?: number }} options
 * @returns {Promise<{ time: number, cpu: number }>} Microseconds a call, by the clock and of CPU.
 */
async function costPerCall(call, { inFlight, milliseconds = 1000 }) {
  let calls = 0;
  let going = true;
  const [start, startCpu] = [performance.now(), cpuTime()];
  const lane = async () => {
    while (going) {
      await call(calls++);
      // A timer would never fire beside a contender that holds the event loop.
      if (calls % 16 === 0) going = performance.now() - start < milliseconds;
    }
  };
  await Promise.all(Array.from({ length: inFlight }, lane));
  const elapsed = (performance.now() - start) * 1000;
  return { time: elapsed / calls, cpu: (cpuTime() - startCpu) / calls };
}

/**
 * The `time` of `costPerCall`.
 * @param {Parameters<typeof costPerCall>} args
 */
async function timePerCall(...args) {
  return (await costPerCall(...args)).time;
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

/**
 * Takes one figure from each round, where a round measures several.
 * @template T
 * @template {keyof T} K
 * @param {Record<string, T[]>} results From `interleave`.
 * @param {K} field
 */
function column(results, field) {
  return mapValues(results, (rounds) => rounds.map((round) => round[field]));
}

module.exports = { column, costPerCall, cpuTime, interleave, mapValues, median, timePerCall };
