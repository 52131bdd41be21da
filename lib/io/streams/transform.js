'use strict';

const { Transform } = require('node:stream');
const { isBytes } = require('../../bytes.js');
const { invalidArgument } = require('../../errors.js');
const { asProduced, chunkBytes } = require('../chunks.js');
const { deferred } = require('../deferred.js');
const { closedEarly } = require('../errors.js');
const { Chain, checkFilter } = require('../filters/chain.js');
const { UTF8StringFilter } = require('../filters/utf8.js');

/** @typedef {(error?: any) => void} Callback */

/**
 * Node takes a falsy error for success.
 * @param {unknown} thrown
 * @returns {any}
 */
function asError(thrown) {
  return thrown || invalidArgument('What a filter throws', 'an error', thrown);
}

/** Filters as a Node stream, with bytes on both sides. */
class FilterTransform extends Transform {
  // Node would encode each string by itself, and so break a surrogate pair that two of them share.
  #input = new UTF8StringFilter();
  #output = new UTF8StringFilter();
  /** @type {import('../deferred.js').Deferred<void> | undefined} */
  #room;
  #chain;

  /** @param {unknown[]} filters */
  constructor(filters) {
    super({ decodeStrings: false });
    this.#chain = new Chain(
      filters.map(checkFilter),
      (chunk) => this.#give(chunk),
      (error) => this.destroy(asError(error)),
    );
  }

  /**
   * @param {string | Buffer} chunk
   * @param {BufferEncoding} encoding
   * @param {Callback} callback
   */
  _transform(chunk, encoding, callback) {
    const isOtherText = typeof chunk === 'string' && !/^utf-?8$/i.test(encoding);
    const bytes = encode(this.#input, isOtherText ? Buffer.from(chunk, encoding) : chunk);
    this.#take(bytes, false).then(
      () => callback(),
      (error) => callback(asError(error)),
    );
  }

  /** @param {Callback} callback */
  _flush(callback) {
    this.#take(encode(this.#input, null), true).then(
      () => callback(),
      (error) => callback(asError(error)),
    );
  }

  /** @param {number} size */
  _read(size) {
    this.#room?.resolve();
    this.#room = undefined;
    super._read(size);
  }

  /**
   * @param {Error | null} error
   * @param {Callback} callback
   */
  _destroy(error, callback) {
    this.#chain.abandon(error ?? closedEarly());
    this.#room?.resolve();
    callback(error);
  }

  /**
   * @param {Buffer} bytes
   * @param {boolean} last
   */
  async #take(bytes, last) {
    if (bytes.length > 0) await this.#chain.write(asProduced(bytes));
    if (!last) return;
    await this.#chain.write(null);
    const tail = encode(this.#output, null);
    if (tail.length > 0) this.push(tail);
  }

  /** @param {unknown} chunk */
  #give(chunk) {
    if (typeof chunk !== 'string' && !isBytes(chunk)) {
      throw invalidArgument("The last filter's result", 'bytes or a string', chunk);
    }
    const bytes = encode(this.#output, chunk);
    if (bytes.length === 0) return undefined;
    // Made first, since `push` may call `_read`. One chunk can grow a thousandfold, so waiting
    // between chunks is not enough.
    const room = deferred();
    this.#room = room;
    return this.push(bytes) ? undefined : room.promise;
  }
}

/**
 * @param {UTF8StringFilter} encoder
 * @param {unknown} chunk A string, bytes, or `null` for the end.
 */
function encode(encoder, chunk) {
  if (typeof chunk === 'string') return chunkBytes(encoder.processSync(chunk));
  const held = encoder.processSync(null);
  if (chunk === null) return held ? chunkBytes(held) : Buffer.alloc(0);
  return held ? Buffer.concat([held, chunk].map(chunkBytes)) : chunkBytes(chunk);
}

/** @param {unknown[]} filters */
function transform(...filters) {
  return new FilterTransform(filters);
}

module.exports = { transform };
