'use strict';

const { isIP } = require('node:net');
const { checkInteger, fromText } = require('../checks.js');
const { invalidArgument } = require('../errors.js');

/** @typedef {{ address: string, port: number }} Peer */

/**
 * @param {unknown} port A string of digits will do, as it comes from the environment.
 * @param {0 | 1} least
 */
function checkPort(port, least) {
  return checkInteger('port', fromText(port), least, 65535);
}

/**
 * @param {unknown} address
 * @param {unknown} port
 * @param {0 | 1} leastPort
 * @returns {Peer}
 */
function checkAddress(address, port, leastPort) {
  if (typeof address !== 'string' || !isIP(address)) {
    throw invalidArgument('The address', "an IP address, such as '127.0.0.1' or '::'", address);
  }
  return { address, port: checkPort(port, leastPort) };
}

/**
 * Names the address in a system error, as Node does.
 * @param {any} error
 * @param {Peer} peer
 */
function withAddress(error, { address, port }) {
  if (!error.syscall) return error;
  const message = `${error.message} ${isIP(address) === 6 ? `[${address}]` : address}:${port}`;
  return Object.assign(error, { message, address, port });
}

module.exports = { checkAddress, checkPort, withAddress };
