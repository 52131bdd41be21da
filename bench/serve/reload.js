'use strict';

const Nexus = require('../../lib/index.js');
const { requestsPerSecond } = require('../harness/wrk.js');

/**
 * Reloads again and again while wrk saturates the port. It rejects if any request fails.
 * @param {string} script For wrk.
 * @returns {Promise<number>} The reloads that were completed under that load.
 */
async function reloadsUnderLoad(script) {
  const server = await Nexus.serve(require.resolve('./app.js'), { host: '127.0.0.1', port: 0 });
  try {
    let isLoaded = true;
    let reloads = 0;
    const url = `http://127.0.0.1:${server.port}/trivial`;
    const load = requestsPerSecond(url, { connections: 32, seconds: 8, script }).finally(() => {
      isLoaded = false;
    });
    const reloading = (async () => {
      for (await server.reload(); isLoaded; await server.reload()) reloads++;
    })();
    await Promise.all([load, reloading]);
    return reloads;
  } finally {
    await server.close();
  }
}

module.exports = { reloadsUnderLoad };
