'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { interleave, mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { nexus, timed, writesAlone } = require('../io/converters.js');
const { outputFiles, textFile } = require('../io/texts.js');

const NAMES = ['nexus-parallel, 100 MB', 'nexus-parallel, 1 GB'];

module.exports = async () => {
  const outputs = outputFiles(4);
  const [small, large] = [100, 1000].map((megabytes) => textFile('ascii', megabytes));
  // Taken before the first run, so that the threads and all that the allocator keeps count too.
  const before = process.memoryUsage.rss();

  const sizes = {};
  const convert = (input) => async () => {
    let peak = 0;
    const sampler = setInterval(() => {
      peak = Math.max(peak, process.memoryUsage.rss());
    }, 10);
    const { time } = await timed(async () => {
      await nexus(input, outputs);
      sizes[input] = fs.statSync(outputs[0]).size;
    }, outputs);
    clearInterval(sampler);
    return { time, memory: (peak - before) / 1e6 };
  };
  const write = (input) => () => timed(() => writesAlone(sizes[input])(input, outputs), outputs);
  const runs = await interleave(
    {
      [NAMES[0]]: convert(small),
      [NAMES[1]]: convert(large),
      'The writes alone, 100 MB': write(small),
      'The writes alone, 1 GB': write(large),
    },
    2,
  );
  assert(Math.abs(sizes[large] / sizes[small] - 10) < 0.1);

  const time = mapValues(runs, (list) => list.map((run) => run.time));
  const memory = Object.fromEntries(
    NAMES.map((name) => [name, runs[name].map((run) => run.memory)]),
  );
  const growth = {
    label: 'Time for 1 GB over time for 100 MB',
    value: ratio(time[NAMES[1]], time[NAMES[0]]),
    atMost: 12,
  };
  const peak = {
    label: 'Most extra MB at 1 GB',
    value: Math.max(...memory[NAMES[1]]),
    atMost: 128,
  };
  return [
    { title: 'Milliseconds', samples: time, targets: [growth] },
    { title: 'Extra resident MB', samples: memory, targets: [peak] },
  ];
};
