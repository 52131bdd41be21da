'use strict';

// Errors that a peer can cause at will, by leaving or stalling. They reject promises like any other,
// but never count as unhandled: that would let any client end the process.

const { ignore } = require('./deferred.js');

/** @type {WeakSet<any>} */
const marked = new WeakSet();

/**
 * @template {object} T
 * @param {T} error
 */
function blamePeer(error) {
  marked.add(error);
  return error;
}

/** @param {unknown} error */
function isPeers(error) {
  return marked.has(error);
}

/**
 * Gives the outcome of some work, as a promise that nobody has to watch for a peer's errors.
 * @template T
 * @param {() => Promise<T>} work
 */
function sparePeers(work) {
  /** @type {Promise<T>} */
  const outcome = work().catch((error) => {
    if (isPeers(error)) outcome.catch(ignore);
    throw error;
  });
  return outcome;
}

module.exports = { blamePeer, isPeers, sparePeers };
