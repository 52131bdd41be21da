'use strict';

const assert = require('node:assert/strict');
const Nexus = require('../../lib/index.js');
const { interleave, mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { burn } = require('../workers/jobs.js');

/**
 * @param {string} title
 * @param {() => unknown[]} serial
 * @param {Record<string, () => Promise<unknown[]>>} parallel
 * @param {number} atLeast
 */
async function compare(title, serial, parallel, atLeast) {
  const expected = serial();
  const timed = (run) => async () => {
    const start = performance.now();
    const results = await run();
    const elapsed = performance.now() - start;
    assert.deepEqual(results, expected);
    return elapsed;
  };
  const samples = await interleave(mapValues({ serial, ...parallel }, timed), 5);
  const targets = Object.keys(parallel).map((name) => ({
    label: `Times as fast as serial, ${name}`,
    value: ratio(samples.serial, samples[name]),
    atLeast,
  }));
  return { title, samples, targets };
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
        'nexus all': () => Nexus.all(large.map((rounds) => () => burn(rounds))),
        'nexus map': () => Nexus.map(large, burn),
        'nexus emit': () => emitter.emit('work'),
      },
      1.8,
    ),
    await compare(
      'Milliseconds for 1,000,000 small items',
      () => small.map(burn),
      { 'nexus map': () => Nexus.map(small, burn) },
      1.5,
    ),
  ];
};
