'use strict';

const { inspect } = require('node:util');

/** @import * as Public from '../index.js' */

/** @type {Record<Public.ErrorCode, number>} */
const STATUS = {
  ERR_NEXUS_INVALID_ARGUMENT: 400,
  ERR_NEXUS_DISCONNECTED: 400,
  ERR_NEXUS_TOO_LARGE: 413,
  ERR_NEXUS_OVERLOADED: 503,
  ERR_NEXUS_TIMEOUT: 503,
  ERR_NEXUS_CLOSED: 503,
  ERR_NEXUS_NO_RESOURCES: 503,
  ERR_NEXUS_UNAVAILABLE: 503,
  ERR_NEXUS_FORMAT: 500,
  ERR_NEXUS_CAPTURE: 500,
  ERR_NEXUS_CAPTURE_CHANGED: 500,
  ERR_NEXUS_SETUP: 500,
  ERR_NEXUS_LOST_SETUP: 500,
  ERR_NEXUS_UNCLONEABLE: 500,
  ERR_NEXUS_WORKER_EXIT: 500,
  ERR_NEXUS_INVALID_STATE: 500,
  ERR_NEXUS_IMPORT: 500,
  ERR_NEXUS_INTEGRITY: 500,
  ERR_NEXUS_ADDON_LOAD: 500,
  ERR_NEXUS_INTERNAL: 500,
};

/** @implements {Public.NexusError} */
class NexusError extends Error {
  /**
   * @param {Public.ErrorCode} code
   * @param {string} message
   * @param {{ cause?: unknown }} [options]
   */
  constructor(code, message, options) {
    super(message, options);
    this.code = code;
    this.status = STATUS[code] ?? 500;
  }
}
Object.defineProperty(NexusError.prototype, 'name', {
  value: 'NexusError',
  writable: true,
  configurable: true,
});

/**
 * Shortens a caller's text for use in a message.
 * @param {string} text
 */
function excerpt(text) {
  return text.length > 100 ? `${text.slice(0, 100)}…` : text;
}

/**
 * The error for a wrong call, where `invalidArgument` does not fit or would show a secret.
 * @param {string} message
 */
function misuse(message) {
  return new NexusError('ERR_NEXUS_INVALID_ARGUMENT', message);
}

/**
 * The error for an argument or option that is not what it must be.
 * @param {string} name
 * @param {string} expected Follows "must be".
 * @param {unknown} value
 */
function invalidArgument(name, expected, value) {
  const shown = inspect(value, { depth: -1, maxStringLength: 60, customInspect: false });
  return misuse(`${name} must be ${expected}, but is ${excerpt(shown)}`);
}

module.exports = { NexusError, excerpt, invalidArgument, misuse };
