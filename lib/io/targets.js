'use strict';

// Writing to a sink or a WritableStream, whether it is ours or a user's.

const { ignore } = require('./deferred.js');
const { ABANDON, BRANCH, COMPLETE, PUT, isBuiltIn } = require('./protocol.js');

/**
 * Writes a chunk that stays as it is until the write has settled.
 * @type {(target: any, chunk: unknown) => Promise<unknown>}
 */
async function put(target, chunk) {
  return isBuiltIn(target.write) ? target[PUT](chunk) : target.write(chunk);
}

/** @type {(target: any) => import('./protocol.js').Branch | undefined} */
function branchOf(target) {
  return isBuiltIn(target.write) ? target[BRANCH]() : undefined;
}

/** @type {(target: any) => boolean} */
function isComplete(target) {
  return isBuiltIn(target.write) && target[COMPLETE];
}

/** @type {(target: any) => boolean} */
function callsUserCode({ write, filters, device }) {
  if (!isBuiltIn(write) || !device) return !isBuiltIn(write);
  return (
    filters.some((/** @type {any} */ filter) => !isBuiltIn(filter?.process)) ||
    callsUserCode(device)
  );
}

/**
 * It never fails, since the error that matters is the one given.
 * @type {(target: any, error: unknown) => Promise<void>}
 */
async function abandon(target, error) {
  await Promise.resolve(target[ABANDON]?.(error)).catch(ignore);
}

module.exports = { abandon, branchOf, callsUserCode, isComplete, put };
