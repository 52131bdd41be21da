'use strict';

const { mapValues, median } = require('../harness/measure.js');
const { startServer } = require('../harness/server.js');
const { ratesInBursts } = require('../monitor/bursts.js');

const CONTENDERS = ['Express alone', 'Nexus.monitor', 'AsyncLocalStorage'];

/** @param {string} route */
async function ratesOf(route) {
  const samples = Object.fromEntries(CONTENDERS.map((name) => [name, []]));
  // Two processes with the same code can differ by several percent, so each round has new ones.
  for (let round = 0; round < 3; round++) {
    const servers = {};
    for (const name of CONTENDERS)
      servers[name] = await startServer(require.resolve('../monitor/server.js'), [name]);
    const rates = await ratesInBursts(
      mapValues(servers, ({ url }) => url + route),
      2,
    );
    for (const name of CONTENDERS) {
      samples[name].push(...rates[name]);
      servers[name].stop();
    }
  }
  return samples;
}

module.exports = async () => {
  const samples = await ratesOf('/');
  const costs = samples['Nexus.monitor'].map(
    (rate, index) => 100 * (1 - rate / samples['Express alone'][index]),
  );
  const target = { label: 'Percent of the rate that it costs', value: median(costs), atMost: 3 };
  return [{ title: 'Requests a second', samples, targets: [target] }];
};
