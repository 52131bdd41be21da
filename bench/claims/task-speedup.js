'use strict';

// Integer mixing on every core, against the same function called in a loop on the main thread.
// Capturing and copying are part of the time. The bare workers show what the machine's cores can give
// at best.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { Worker } = require('node:worker_threads');
const Nexus = require('../../lib/index.js');
const { interleave, mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { burn } = require('../workers/jobs.js');
const { THREADS } = require('../workers/rivals.js');

/**
 * @param {string} title
 * @param {() => unknown[]} serial
 * @param {Record<string, () => Promise<unknown[]>>} parallel
 * @param {number} atLeast
 * @param {number} rounds
 */
async function compare(title, serial, parallel, atLeast, rounds) {
  const expected = serial();
  const timed = (run) => async () => {
    const start = performance.now();
    const results = await run();
    const elapsed = performance.now() - start;
    assert.deepEqual(results, expected);
    return elapsed;
  };
  const samples = await interleave(mapValues({ serial, ...parallel }, timed), rounds);
  const ours = Object.keys(parallel).filter((name) => name.startsWith('nexus'));
  const targets = ours.map((name) => ({
    label: `Times as fast as serial, ${name}`,
    value: ratio(samples.serial, samples[name]),
    atLeast,
    ours: name,
    rival: 'serial',
    threads: `${THREADS} against 1`,
  }));
  return { title, samples, targets };
}

/**
 * The limit of this machine: threads that are handed their share once, with no pool between.
 * @param {number[]} items
 */
function bareWorkers(items) {
  const source = `const { parentPort, workerData } = require('node:worker_threads');
    const { burn } = require(workerData);
    parentPort.on('message', (share) => parentPort.postMessage(share.map(burn)));`;
  const options = { eval: true, workerData: require.resolve('../workers/jobs.js') };
  const workers = Array.from({ length: THREADS }, () => new Worker(source, options));
  const size = Math.ceil(items.length / THREADS);
  return async () => {
    for (const [index, worker] of workers.entries())
      worker.postMessage(items.slice(index * size, (index + 1) * size));
    return (await Promise.all(workers.map((worker) => once(worker, 'message')))).flat(2);
  };
}

module.exports = async () => {
  const large = Array.from({ length: 8 }, (_, index) => 40_000_000 + index);
  const emitter = new Nexus.EventEmitter({ parallel: true });
  for (const rounds of large) emitter.on('work', () => burn(rounds));
  const small = Array.from({ length: 1_000_000 }, (_, index) => 2000 + (index % 7));
  return [
    await compare(
      'Milliseconds for 8 large items',
      () => large.map(burn),
      {
        'bare workers, an equal share each': bareWorkers(large),
        'nexus all': () => Nexus.all(large.map((rounds) => () => burn(rounds))),
        'nexus map': () => Nexus.map(large, burn),
        'nexus emit': () => emitter.emit('work'),
      },
      1.8,
      11,
    ),
    await compare(
      'Milliseconds for 1,000,000 small items',
      () => small.map(burn),
      { 'nexus map': () => Nexus.map(small, burn) },
      1.5,
      3,
    ),
  ];
};
