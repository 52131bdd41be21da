'use strict';

// What `Nexus.monitor` costs a trivial Express route, over 32 connections. The servers take turns at
// bursts of 512 requests, and are started afresh three times. For scale, the third only runs each
// request in an `AsyncLocalStorage`. The cost is the median of the rounds' ratios.
//
// It is the cost of async hooks around each of a request's 13 callbacks, which is what times a
// request exactly, also after an `await`. So it grows with a request's callbacks and promises, and
// not with its work.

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
  const target = {
    label: 'Percent of the rate that it costs',
    value: median(costs),
    atMost: 3,
    ours: 'Nexus.monitor',
    rival: 'Express alone',
  };
  return [{ title: 'Requests a second', samples, targets: [target] }];
};
