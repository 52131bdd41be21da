'use strict';

// Rust's errors, as JavaScript's.

const { getSystemErrorMap } = require('node:util');
const { NexusError } = require('../errors.js');

/**
 * `Failure` in `native/binding/src/results.rs`. The last three are there if a system call failed.
 * @typedef {object} Failure
 * @property {import('../../index.js').ErrorCode} code
 * @property {string} message
 * @property {number} [offset]
 * @property {number} [errno]
 * @property {string} [syscall]
 * @property {string} [path]
 */
/** @typedef {[true, any] | [false, Failure]} Outcome */

/** Windows' own numbers for the errors that files and sockets can meet. */
const WINDOWS_CODES = new Map([
  [5, 'EPERM'],
  [6, 'EBADF'],
  [33, 'EBUSY'],
  [39, 'ENOSPC'],
  [112, 'ENOSPC'],
  [131, 'EINVAL'],
  [10013, 'EACCES'],
  [10022, 'EINVAL'],
  [10024, 'EMFILE'],
  [10040, 'EMSGSIZE'],
  [10047, 'EAFNOSUPPORT'],
  [10048, 'EADDRINUSE'],
  [10049, 'EADDRNOTAVAIL'],
  [10051, 'ENETUNREACH'],
  [10053, 'ECONNABORTED'],
  [10054, 'ECONNRESET'],
  [10058, 'EPIPE'],
  [10060, 'ETIMEDOUT'],
  [10061, 'ECONNREFUSED'],
  [10065, 'EHOSTUNREACH'],
]);

/**
 * The error that Node would give. Rust's message serves for a number that Node has no name for.
 * @param {Failure} failure
 */
function systemError({ errno: number = 0, syscall, path, message: fallback }) {
  const known = [...getSystemErrorMap()].find(([errno, [name]]) =>
    process.platform === 'win32' ? name === WINDOWS_CODES.get(number) : errno === -number,
  );
  const [errno, [code, text]] = known ?? [-number, ['UNKNOWN', fallback]];
  const error = new Error(`${code}: ${text}, ${syscall}`);
  return Object.assign(error, { errno, code, syscall }, path && { path });
}

/**
 * @param {Failure} failure
 * @returns {Error}
 */
function toError(failure) {
  if (failure.syscall) return systemError(failure);
  const { code, message, offset } = failure;
  const error = new NexusError(code, message);
  return offset === undefined ? error : Object.assign(error, { offset });
}

/**
 * The value of a synchronous call into Rust, or else its error, thrown.
 * @param {Outcome} outcome
 */
function unwrap([succeeded, value]) {
  if (succeeded) return value;
  throw toError(value);
}

module.exports = { toError, unwrap };
