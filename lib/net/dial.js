'use strict';

const { lookup } = require('node:dns/promises');
const { withAddress } = require('./addresses.js');

/** @import { Peer } from './addresses.js' */

/**
 * Tries each address of a host in turn, and fails as the last one did.
 * @param {string} host
 * @param {number} port
 * @param {(peer: Peer) => unknown} connect
 * @param {0 | 4 | 6} [family]
 */
async function connectByName(host, port, connect, family = 0) {
  /** @type {unknown} */
  let failure;
  for (const { address } of await lookup(host, { all: true, family })) {
    const peer = { address, port };
    try {
      await connect(peer);
      return peer;
    } catch (error) {
      failure = withAddress(error, peer);
    }
  }
  throw failure;
}

module.exports = { connectByName };
