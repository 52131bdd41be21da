'use strict';

const { NexusError, invalidArgument } = require('../errors.js');
const { handled } = require('./deferred.js');

/**
 * The error for a call that would be fine at another time.
 * @param {string} message
 */
function invalidState(message) {
  return new NexusError('ERR_NEXUS_INVALID_STATE', message);
}

/** What the promise of a flow rejects with when it is closed before its end. */
function closedEarly() {
  return new NexusError('ERR_NEXUS_CLOSED', 'The stream was closed before its end');
}

/**
 * {@link invalidArgument} as a TypeError, where Nexus.js programs expect one.
 * @param {Parameters<typeof invalidArgument>} args
 */
function wrongType(...args) {
  const { message, code, status } = invalidArgument(...args);
  return Object.assign(new TypeError(message), { code, status });
}

/**
 * The errors that a peer can cause at will, by leaving or stalling. They reject promises like any other,
 * but never count as unhandled: that would let any client end the process.
 * @type {WeakSet<any>}
 */
const peerErrors = new WeakSet();
const isPeerError = peerErrors.has.bind(peerErrors);

/** @type {<T extends object>(error: T) => T} */
function markPeerError(error) {
  peerErrors.add(error);
  return error;
}

/** @type {<T>(work: () => Promise<T>) => Promise<T>} */
function withPeerErrorsHandled(work) {
  const outcome = work().catch((error) => {
    if (isPeerError(error)) handled(outcome);
    throw error;
  });
  return outcome;
}

module.exports = {
  closedEarly,
  invalidState,
  isPeerError,
  markPeerError,
  withPeerErrorsHandled,
  wrongType,
};
