'use strict';

// Each round loads a trivial Express route with the pool idle, and again while every worker runs 10
// ms tasks. The rounds vary widely. A figure can pass 100, probably because a busy virtual core
// answers a wake-up sooner than a halted one.

const { interleave, mapValues, median } = require('../harness/measure.js');
const { startServer } = require('../harness/server.js');
const { requestsPerSecond } = require('../harness/wrk.js');

const POOLS = ['nexus-parallel', 'Piscina', 'Piscina at nice 19', 'tinypool', 'workerpool'];
const LOAD = { connections: 32, seconds: 2 };

/** @param {string} url */
async function percentKept(url) {
  const idle = await requestsPerSecond(url, LOAD);
  await fetch(`${url}/start`, { method: 'POST' });
  const busy = await requestsPerSecond(url, LOAD);
  await fetch(`${url}/stop`, { method: 'POST' });
  return (100 * busy) / idle;
}

module.exports = async () => {
  const servers = {};
  for (const name of POOLS)
    servers[name] = await startServer(require.resolve('../workers/server.js'), [name]);
  const samples = await interleave(
    mapValues(
      servers,
      ({ url }) =>
        () =>
          percentKept(url),
    ),
    5,
  );
  const target = {
    label: 'Percent kept',
    value: median(samples['nexus-parallel']),
    atLeast: 70,
    rival: 'Piscina',
  };
  return [
    {
      title: 'Percent of idle throughput kept',
      samples,
      targets: [target],
      alsoShown: ['Piscina at nice 19'],
    },
  ];
};
