'use strict';

// The time to load the package, beside Piscina's. Each figure is from a fresh process.

const { execFileSync } = require('node:child_process');
const { interleave } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');

/** Milliseconds for the `require` alone, in a new process. */
async function load(file) {
  const code = `const start = performance.now();
    require(${JSON.stringify(file)});
    const time = performance.now() - start;
    console.log(time);`;
  return Number(execFileSync(process.execPath, ['-e', code]));
}

module.exports = async () => {
  const samples = await interleave(
    {
      'nexus-parallel': () => load(require.resolve('../../lib/index.js')),
      piscina: () => load(require.resolve('piscina')),
    },
    31,
  );
  const value = ratio(samples['nexus-parallel'], samples.piscina);
  const targets = [{ label: "Share of Piscina's time", value, atMost: 1, rival: 'piscina' }];
  return [{ title: 'Milliseconds', samples, targets }];
};
