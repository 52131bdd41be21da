'use strict';

// Writing to a sink or a WritableStream, whether it is ours or a user's.

const { ignore } = require('../deferred.js');
const { ABANDON, BRANCH, PUT, isStock } = require('../protocol.js');

/**
 * @param {any} target
 * @param {unknown} chunk One that stays as it is until the write has settled.
 * @returns {Promise<unknown>}
 */
async function put(target, chunk) {
  return isStock(target.write) ? target[PUT](chunk) : target.write(chunk);
}

/**
 * @param {any} target
 * @returns {import('../protocol.js').Branch | undefined}
 */
function branchOf(target) {
  return isStock(target.write) ? target[BRANCH]() : undefined;
}

/**
 * It never fails, since the error that matters is the one given.
 * @param {any} target
 * @param {unknown} error
 */
async function abandon(target, error) {
  await Promise.resolve(target[ABANDON]?.(error)).catch(ignore);
}

module.exports = { abandon, branchOf, put };
