'use strict';

const { NO_LINKS, encode } = require('./encoder.js');

/**
 * The bytes of a value that is nothing but data. Equal data gives equal bytes, on any thread.
 * @param {unknown} value
 * @returns {Uint8Array | undefined} Nothing if it holds more than data, or a large string or buffer.
 */
function snapshotOf(value) {
  try {
    const { bytes, start, end, extras, anchors } = encode(value, 'value', {
      ...NO_LINKS,
      types: [],
    });
    return extras.length === 0 && !anchors ? new Uint8Array(bytes.subarray(start, end)) : undefined;
  } catch {
    return undefined;
  }
}

module.exports = { snapshotOf };
