'use strict';

// The options of sockets and servers, which are all limits.

const { checkInteger, checkOptions } = require('../checks.js');

/** The default and the largest value of each. Times are in milliseconds. */
const LIMITS = {
  connectTimeout: [30_000, Infinity],
  headersTimeout: [60_000, Infinity],
  keepAliveTimeout: [5_000, Infinity],
  maxBodySize: [2 ** 30, Infinity],
  maxConnections: [50_000, 10_000_000],
  maxHeaderSize: [16 * 1024, 256 * 1024],
  requestTimeout: [300_000, Infinity],
  writeTimeout: [300_000, Infinity],
};

/**
 * @template {keyof typeof LIMITS} Name
 * @param {unknown} options
 * @param {readonly Name[]} names The ones that apply.
 * @returns {Record<Name, number>}
 */
function readLimits(options, names) {
  const given = checkOptions(/** @type {Record<Name, unknown>} */ (options), names);
  const entries = names.map((name) => {
    const [standard, most] = LIMITS[name];
    return [name, checkInteger(name, given[name] ?? standard, 1, most)];
  });
  return Object.fromEntries(entries);
}

module.exports = { readLimits };
