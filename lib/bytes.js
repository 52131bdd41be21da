'use strict';

// The forms in which bytes come in and go out. The checks hold for values of other realms too.

const { isAnyArrayBuffer, isArrayBuffer } = require('node:util').types;
const { invalidArgument } = require('./errors.js');

/**
 * @param {unknown} value
 * @returns {value is ArrayBufferView | ArrayBufferLike}
 */
function isBytes(value) {
  return ArrayBuffer.isView(value) || isAnyArrayBuffer(value);
}

/**
 * A view of the same memory.
 * @param {string} name
 * @param {unknown} value
 * @param {string} [expected] Follows "must be".
 */
function checkBytes(name, value, expected = 'a Buffer, typed array, DataView or ArrayBuffer') {
  if (!isBytes(value)) throw invalidArgument(name, expected, value);
  try {
    return ArrayBuffer.isView(value)
      ? Buffer.from(value.buffer, value.byteOffset, value.byteLength)
      : Buffer.from(value, 0, value.byteLength);
  } catch {
    throw invalidArgument(name, 'memory that has not been transferred away', value);
  }
}

/**
 * An ArrayBuffer of just these bytes: their own if they fill it, and otherwise a copy.
 * @param {Uint8Array} bytes
 * @returns {ArrayBuffer}
 */
function toArrayBuffer(bytes) {
  const { buffer } = bytes;
  const whole = isArrayBuffer(buffer) && bytes.length === buffer.byteLength;
  return whole ? buffer : new Uint8Array(bytes).buffer;
}

module.exports = { checkBytes, isBytes, toArrayBuffer };
