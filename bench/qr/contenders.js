'use strict';

const { startServer } = require('../harness/server.js');
const { assertScansAs, link } = require('./links.js');
const { buildAddon } = require('../harness/addon.js');

const NAMES = {
  constant: 'a constant reply',
  nexus: 'nexus-parallel',
  neon: 'neon, a thread a request',
  piscina: 'Piscina with qrcode',
  qrcode: 'qrcode on the main thread',
};

/** Starts a server for each contender, and checks that its code scans as the text asked for. */
async function startContenders() {
  buildAddon('neon-baseline');
  /** @type {Record<string, Awaited<ReturnType<typeof startServer>>>} */
  const servers = {};
  for (const [kind, name] of Object.entries(NAMES)) {
    servers[name] = await startServer(require.resolve('./server.js'), [kind]);
    const response = await fetch(`${servers[name].url}/?text=${encodeURIComponent(link(0))}`);
    assertScansAs((await response.json()).result, link(0));
  }
  return servers;
}

module.exports = { NAMES, startContenders };
