'use strict';

// A module resolution hook for `entry-guard.js`, in a form that suits both of Node's hook APIs.

const { NexusError } = require('../../errors.js');

/** @type {Record<string, string>} The message for each URL that must not load. */
let refusals = {};

/** @param {typeof refusals} given */
function initialize(given) {
  refusals = given;
}

/** @param {{ url: string }} resolved */
function check(resolved) {
  if (resolved.url in refusals) throw new NexusError('ERR_NEXUS_CAPTURE', refusals[resolved.url]);
  return resolved;
}

/**
 * @param {string} specifier
 * @param {object} context
 * @param {(specifier: string, context: object) => any} next
 */
function resolve(specifier, context, next) {
  const resolved = next(specifier, context);
  return resolved.then ? resolved.then(check) : check(resolved);
}

module.exports = { initialize, resolve };
