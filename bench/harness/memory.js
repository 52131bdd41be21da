'use strict';

const { execFileSync } = require('node:child_process');
const { median } = require('./measure.js');

const IN_FLIGHT = 256;
const MARKS = [100_000, 400_000, 700_000, 1_000_000];
/** V8 grows a busy thread's young generation in steps, to a fixed size. This starts it there. */
const SETUPS = {
  'as it comes': [],
  'young generation at full size': ['--min-semi-space-size=16', '--max-semi-space-size=16'],
};

/**
 * @param {(index: number) => Promise<unknown>} call
 * @returns {Promise<number[][]>} The resident MiB over the 20,000 calls before each mark.
 */
async function sample(call) {
  const sizes = MARKS.map(() => []);
  let next = 0;
  const lane = async () => {
    while (next < MARKS.at(-1)) {
      const mark =
        next % 1000 === 0 ? MARKS.findIndex((end) => next < end && next >= end - 20_000) : -1;
      if (mark >= 0) sizes[mark].push(process.memoryUsage.rss() / 2 ** 20);
      await call(next++);
    }
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, lane));
  return sizes;
}

/**
 * Makes a million calls in a fresh process, and compares its size at 100,000 with that at the end.
 * @param {string} what The plural of what a call makes.
 * @param {string} file Exports the function to call, as `call`.
 * @returns {import('./report.js').Table[]}
 */
function residentSize(what, file) {
  return Object.entries(SETUPS).map(([setup, flags]) => {
    const sizes = JSON.parse(execFileSync(process.execPath, [...flags, __filename, file]));
    const value = median(sizes.at(-1)) / median(sizes[0]);
    const names = MARKS.map((mark) => `nexus-parallel, ${mark.toLocaleString('en')}`);
    const label = 'Size at 1,000,000 over size at 100,000';
    return {
      title: `Resident MiB by ${what} done, ${setup}`,
      samples: Object.fromEntries(names.map((name, index) => [name, sizes[index]])),
      targets: [{ label, value, atMost: 1.1, ours: names.at(-1), rival: names[0] }],
    };
  });
}

module.exports = { residentSize };

if (require.main === module) {
  sample(require(process.argv[2]).call).then((sizes) => console.log(JSON.stringify(sizes)));
}
