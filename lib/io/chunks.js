'use strict';

// A chunk is whatever a device or a filter gives: mostly bytes or a string, but any value will do.

const { checkBytes, isBytes, toArrayBuffer } = require('../bytes.js');

/** The most bytes that a stream asks of a device, or gives a native filter, at once. */
const CHUNK_SIZE = 1024 * 1024;

/**
 * @param {unknown} chunk
 * @returns {Buffer}
 */
function chunkBytes(chunk) {
  const hint = typeof chunk === 'string' ? ' (a UTF8StringFilter turns strings into bytes)' : '';
  return checkBytes('The chunk', chunk, `bytes${hint}`);
}

/**
 * The length of bytes or a string, and `undefined` for any other value.
 * @param {unknown} chunk
 */
function sizeOf(chunk) {
  if (typeof chunk === 'string') return chunk.length;
  return isBytes(chunk) ? chunk.byteLength : undefined;
}

/**
 * Bytes as an ArrayBuffer, and any other value as it is.
 * @param {unknown} chunk
 */
function asProduced(chunk) {
  return isBytes(chunk) ? toArrayBuffer(chunkBytes(chunk)) : chunk;
}

/**
 * A chunk that later changes to the caller's memory cannot reach.
 * @param {unknown} chunk
 */
function snapshot(chunk) {
  if (!isBytes(chunk)) return chunk;
  const { buffer } = new Uint8Array(chunkBytes(chunk));
  if (!ArrayBuffer.isView(chunk)) return buffer;
  // A user's filter or sink gets the kind of view that was written.
  return Buffer.isBuffer(chunk)
    ? Buffer.from(buffer)
    : Reflect.construct(chunk.constructor, [buffer]);
}

/**
 * Joins chunks that are all strings or all bytes. Gives `undefined` for any others.
 * @param {unknown[]} chunks
 */
function join(chunks) {
  if (chunks.length === 1) return chunks[0];
  if (chunks.every(isBytes)) return toArrayBuffer(Buffer.concat(chunks.map(chunkBytes)));
  return chunks.every((chunk) => typeof chunk === 'string') ? chunks.join('') : undefined;
}

module.exports = {
  CHUNK_SIZE,

  asProduced,
  chunkBytes,
  join,
  sizeOf,
  snapshot,
};
