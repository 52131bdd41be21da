'use strict';

const { interleave, mapValues } = require('../harness/measure.js');
const { startServer } = require('../harness/server.js');

const OURS = 'nexus-parallel';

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
      mapValues(servers, (server) => () => measure(server.url)),
      rounds,
    );
  try {
    return await work(compare, rival, servers[OURS].url);
  } finally {
    for (const server of Object.values(servers)) server.stop();
  }
}

module.exports = { OURS, withServers };
