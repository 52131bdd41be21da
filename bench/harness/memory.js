'use strict';

const { median } = require('./measure.js');

const IN_FLIGHT = 256;
const STRETCH = 100_000;
const STRETCHES = 10;

/**
 * Makes a million calls, and compares the resident size just before 100,000 with that at the end.
 * @param {string} what The plural of what a call makes.
 * @param {(index: number) => Promise<unknown>} call
 * @returns {Promise<import('./report.js').Table[]>}
 */
async function residentSize(what, call) {
  /** @type {Record<string, number[]>} */
  const samples = {};
  let next = 0;
  for (let end = STRETCH; end <= STRETCH * STRETCHES; end += STRETCH) {
    const sizes = [];
    const lane = async () => {
      while (next < end) {
        if (end - next <= 20_000 && next % 1000 === 0)
          sizes.push(process.memoryUsage.rss() / 2 ** 20);
        await call(next++);
      }
    };
    await Promise.all(Array.from({ length: IN_FLIGHT }, lane));
    samples[`nexus-parallel, ${end.toLocaleString('en')}`] = sizes;
  }
  const medians = Object.values(samples).map(median);
  const growth = {
    label: 'Size at 1,000,000 over size at 100,000',
    value: medians.at(-1) / medians[0],
  };
  return [
    { title: `Resident MiB by ${what} done`, samples, targets: [{ ...growth, atMost: 1.1 }] },
  ];
}

module.exports = { residentSize };
