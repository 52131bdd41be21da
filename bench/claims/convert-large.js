'use strict';

// The conversion of convert.js at 100 MB and at 1 GB, which needs 9 GB of free disk.
// Before each timed run of every contender, files of the same size are written and deleted, so that no
// run pays for memory that a virtual machine has given back to its host.
//
// The 8 GB of output are more than the system holds back from the disk, so time is not in proportion,
// for the writes alone either. The second table leaves the disk out. Extra memory is the peak of one
// run in a fresh process.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { devNull } = require('node:os');
const { interleave } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { nexus, timed, warmMemory, writesAlone } = require('../io/converters.js');
const { outputFiles, textFile } = require('../io/texts.js');

const PEAK_MEMORY = require.resolve('../io/peak-memory.js');
const [SMALL, LARGE] = ['nexus-parallel, 100 MB', 'nexus-parallel, 1 GB'];

function growth(samples) {
  const value = ratio(samples[LARGE], samples[SMALL]);
  return {
    label: 'Time for 1 GB over time for 100 MB',
    value,
    atMost: 12,
    ours: LARGE,
    rival: SMALL,
  };
}

module.exports = async () => {
  const outputs = outputFiles(4);
  const [small, large] = [100, 1000].map((megabytes) => textFile('ascii', megabytes));

  const [sizes, memory] = [{}, {}];
  for (const [name, input] of Object.entries({ [SMALL]: small, [LARGE]: large })) {
    memory[name] = [Number(execFileSync(process.execPath, [PEAK_MEMORY, input, ...outputs]))];
    sizes[input] = fs.statSync(outputs[0]).size;
    for (const file of outputs) fs.rmSync(file);
  }
  assert.equal(sizes[small], 2 * fs.readFileSync(small, 'utf8').length);
  assert(Math.abs(sizes[large] / sizes[small] - 10) < 0.1);

  const time = (work, input) => async () => {
    await warmMemory(sizes[input], outputs);
    return (await timed(() => work(input, outputs), outputs)).time;
  };
  const samples = await interleave(
    {
      [SMALL]: time(nexus, small),
      [LARGE]: time(nexus, large),
      'The writes alone, 100 MB': time(writesAlone(sizes[small]), small),
      'The writes alone, 1 GB': time(writesAlone(sizes[large]), large),
    },
    5,
  );
  const nowhere = outputs.map(() => devNull);
  const discard = (input) => async () => (await timed(() => nexus(input, nowhere), [])).time;
  const discarded = await interleave({ [SMALL]: discard(small), [LARGE]: discard(large) }, 11);

  const peak = { label: 'Extra MB at 1 GB', value: memory[LARGE][0], atMost: 128, ours: LARGE };
  return [
    { title: 'Milliseconds', samples, targets: [growth(samples)] },
    { title: 'Milliseconds, to the null device', samples: discarded, targets: [growth(discarded)] },
    { title: 'Extra resident MB', samples: memory, targets: [peak] },
  ];
};
