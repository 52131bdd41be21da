'use strict';

/** @import { Readable } from 'node:stream' */

/**
 * @param {Buffer | string} chunk
 * @param {Readable} stream It gives text if somebody has called `setEncoding`.
 */
function asBytes(chunk, stream) {
  return typeof chunk === 'string'
    ? Buffer.from(chunk, stream.readableEncoding ?? undefined)
    : chunk;
}

/**
 * Empties a stream's buffer. On newer Nodes, one `read` gives only one chunk of it.
 * @param {Readable} stream
 */
function readAll(stream) {
  const chunks = [];
  for (let chunk = stream.read(); chunk !== null; chunk = stream.read())
    chunks.push(asBytes(chunk, stream));
  return chunks;
}

module.exports = { asBytes, readAll };
