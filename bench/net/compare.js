'use strict';

const { column, interleave, mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { startServer } = require('../harness/server.js');

const OURS = 'nexus-parallel';
/** The threads that serve sockets. Both sides also have a pool for files. */
const THREADS = 'the loop and I/O threads against the loop';

/**
 * Starts our server and Node's, and lends `work` a way to measure them by turns.
 * @param {'http' | 'tcp'} protocol
 * @param {string[]} files
 */
async function withServers(protocol, files, work) {
  const start = (side) => startServer(require.resolve('./server.js'), [side, protocol, ...files]);
  const rival = protocol === 'http' ? 'node:http' : 'node:net';
  const servers = { [OURS]: await start('ours'), [rival]: await start('node') };
  const compare = (measure, rounds) =>
    interleave(
      mapValues(servers, (server) => () => measure(server.url, server)),
      rounds,
    );
  try {
    return await work(compare, rival, servers[OURS]);
  } finally {
    for (const server of Object.values(servers)) server.stop();
  }
}

/**
 * Adds `cpu` to the result of a load: the server's microseconds of CPU time a request.
 * @param {(url: string) => Promise<{ requests: number }>} load
 */
function withCpu(load) {
  return async (url, server) => {
    const start = await server.cpuTime();
    const result = await load(url);
    return { ...result, cpu: ((await server.cpuTime()) - start) / result.requests };
  };
}

/**
 * @param {string} title
 * @param {Record<string, { cpu: number }[]>} results
 * @param {string} rival
 */
function cpuTable(title, results, rival) {
  const samples = column(results, 'cpu');
  const value = ratio(samples[OURS], samples[rival]);
  return { title, samples, targets: [{ label: `Share of ${rival}'s CPU time`, rival, value }] };
}

module.exports = { OURS, THREADS, cpuTable, withCpu, withServers };
