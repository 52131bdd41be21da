'use strict';

// 500,000 SHA-256 digests, each of which is the next input, so no second core can help. The rivals
// are loops over Node's two ways to hash.

const assert = require('node:assert/strict');
const crypto = require('node:crypto');
const Nexus = require('../../lib/index.js');
const { interleave, mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');

const iterations = 500_000;
const SEED = 'correct horse battery staple';

const loop = (hash) => () => {
  let digest = SEED;
  for (let count = 0; count < iterations; count++) digest = hash(digest);
  return digest;
};

module.exports = async () => {
  const rivals = {
    'a createHash loop': loop((data) => crypto.createHash('sha256').update(data).digest()),
    // Node has had the one-shot form since 20.12.
    ...(crypto.hash && {
      'a crypto.hash loop': loop((data) => crypto.hash('sha256', data, 'buffer')),
    }),
  };
  const ours = () => Nexus.hash('sha256', SEED, { iterations });
  for (const rival of Object.values(rivals)) assert.deepEqual(await ours(), rival());

  const samples = await interleave(
    mapValues({ 'nexus-parallel': ours, ...rivals }, (run) => async () => {
      const start = performance.now();
      await run();
      return performance.now() - start;
    }),
    5,
  );
  const targets = Object.keys(rivals).map((name) => ({
    label: `Times as fast as ${name}`,
    value: ratio(samples[name], samples['nexus-parallel']),
    atLeast: 10,
    rival: name,
  }));
  return [{ title: 'Milliseconds', samples, targets }];
};
