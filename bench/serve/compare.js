'use strict';

const assert = require('node:assert/strict');
const { availableParallelism } = require('node:os');
const { interleave, mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { requestsPerSecond } = require('../harness/wrk.js');
const { burn, roundsFor } = require('./burn.js');
const { Contenders } = require('./contenders.js');

/**
 * Measures every contender on one route. Each `over…` is the start of a target: our rate over a rival's.
 * @param {'/burn' | '/trivial'} route
 * @param {string} [script] For wrk.
 */
async function compare(route, script) {
  const rounds = roundsFor(5);
  const expected = route === '/burn' ? String(burn(rounds)) : 'hello';
  const contenders = new Contenders({ BURN_ROUNDS: String(rounds) });
  try {
    const urls = mapValues(await contenders.start(), (url) => url + route);
    for (const url of Object.values(urls)) assert.equal(await (await fetch(url)).text(), expected);
    const load = { connections: 32, seconds: 2, script };
    const samples = await interleave(
      mapValues(urls, (url) => () => requestsPerSecond(url, load)),
      6,
    );
    const over = (rival) => ({ rival, value: ratio(samples['nexus-parallel'], samples[rival]) });
    const [overCluster, overNginx] = ['node:cluster', 'pm2 behind nginx'].map(over);
    const overRivals = overCluster.value < overNginx.value ? overCluster : overNginx;
    const overOne = { ...over('One process'), threads: `${availableParallelism()} against 1` };
    return { samples, overOne, overNginx, overRivals };
  } finally {
    await contenders.stop();
  }
}

module.exports = { compare };
