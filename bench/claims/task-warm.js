'use strict';

// The first call of a task that uses Express and computes for about 10 ms, with and without `warm`.
// Each figure is from a fresh process.

const { execFileSync } = require('node:child_process');
const { interleave } = require('../harness/measure.js');

function sample(mode) {
  const args = [require.resolve('../workers/first-call.js'), mode];
  return async () => Number(execFileSync(process.execPath, args));
}

module.exports = async () => {
  const contenders = {
    'The first call, cold': sample('cold'),
    'The first call after warm': sample('warm'),
    'The second call': sample('second'),
  };
  return [{ title: 'Milliseconds a call', samples: await interleave(contenders, 5) }];
};
