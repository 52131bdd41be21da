'use strict';

const { NexusError, invalidArgument } = require('../errors.js');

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

module.exports = { closedEarly, invalidState, wrongType };
