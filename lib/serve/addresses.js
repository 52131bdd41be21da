'use strict';

const { BlockList, isIPv6 } = require('node:net');

/**
 * What an app asks for when it calls `listen`.
 * @typedef {object} Binding
 * @property {string | undefined} [host] An IP address. Without one, it asks for all addresses.
 * @property {boolean | undefined} [ipv6Only]
 * @property {number | undefined} [backlog]
 */

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** @param {string | undefined} address */
function isLoopback(address) {
  return address !== undefined && LOOPBACK.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

/** @param {string | undefined} address */
function isWildcard(address) {
  return address === undefined || address === '::' || address === '0.0.0.0';
}

/**
 * @param {string} address
 * @param {number} port
 * @returns {import('node:net').AddressInfo}
 */
function addressInfo(address, port) {
  return { address, family: isIPv6(address) ? 'IPv6' : 'IPv4', port };
}

module.exports = { addressInfo, isLoopback, isWildcard };
