'use strict';

const { Transform, finished } = require('node:stream');
const { isBytes } = require('../../bytes.js');
const { invalidArgument } = require('../../errors.js');
const { asProduced, chunkBytes, join } = require('../chunks.js');
const { deferred } = require('../deferred.js');
const { closedEarly } = require('../errors.js');
const { Chain, FLUSH, checkFilter } = require('../filters/chain.js');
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

/**
 * Encodes strings, and passes bytes on. Node would encode each string by itself, and so break a
 * surrogate pair that two of them share.
 */
class BytesFilter extends UTF8StringFilter {
  /** @param {any} chunk */
  processSync(chunk) {
    if (chunk === null || typeof chunk === 'string') return super.processSync(chunk);
    if (!isBytes(chunk))
      throw invalidArgument("The last filter's result", 'bytes or a string', chunk);
    const held = super.processSync(null);
    return /** @type {ArrayBuffer} */ (held ? join([held, chunk]) : chunk);
  }
}

/** Filters as a Node stream, with bytes on both sides. */
class FilterTransform extends Transform {
  /** Resolves when the reader wants more. */
  #room = deferred();
  #chain;

  /** @param {unknown[]} filters */
  constructor(filters) {
    super({ decodeStrings: false });
    this.#chain = new Chain([new BytesFilter(), ...filters.map(checkFilter), new BytesFilter()], {
      deliver: (chunk) => {
        // Made first, since `push` may call `_read`. One chunk can grow a thousandfold, so waiting
        // between chunks is not enough.
        this.#room = deferred();
        return this.push(chunkBytes(chunk)) || this.#room.promise;
      },
      onFailure: (error) => this.destroy(asError(error)),
    });
  }

  /**
   * Takes what the streams of `node:zlib` do, but has only their sync flush.
   * @param {number | Callback} [kind]
   * @param {Callback} [callback]
   */
  flush(kind, callback = typeof kind === 'function' ? kind : undefined) {
    if (!this.writableEnded) this.write(FLUSH, callback);
    else if (callback) finished(this, { readable: false }, callback);
  }

  /**
   * @param {string | Buffer} chunk
   * @param {BufferEncoding} encoding
   * @param {Callback} callback
   */
  _transform(chunk, encoding, callback) {
    const isOtherText = typeof chunk === 'string' && !/^utf-?8$/i.test(encoding);
    const data = isOtherText ? Buffer.from(chunk, encoding) : chunk;
    this.#write(data === FLUSH ? FLUSH : asProduced(data), callback);
  }

  /** @param {Callback} callback */
  _flush(callback) {
    this.#write(null, callback);
  }

  /** @param {number} size */
  _read(size) {
    this.#room.resolve();
    super._read(size);
  }

  /**
   * @param {Error | null} error
   * @param {Callback} callback
   */
  _destroy(error, callback) {
    this.#chain.abandon(error ?? closedEarly());
    this.#room.resolve();
    callback(error);
  }

  /** @type {(chunk: unknown, callback: Callback) => void} */
  #write(chunk, callback) {
    this.#chain.write(chunk).then(
      () => callback(),
      (error) => callback(asError(error)),
    );
  }
}

/** @param {unknown[]} filters */
function transform(...filters) {
  return new FilterTransform(filters);
}

module.exports = { transform };
