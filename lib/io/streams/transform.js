'use strict';

const { Transform, finished } = require('node:stream');
const { isBytes } = require('../../bytes.js');
const { invalidArgument } = require('../../errors.js');
const { asProduced, chunkBytes } = require('../chunks.js');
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

/** @type {(work: Promise<unknown>, callback: Callback) => void} */
function callBack(work, callback) {
  work.then(
    () => callback(),
    (error) => callback(asError(error)),
  );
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
    this.#chain = new Chain(filters.map(checkFilter), {
      deliver: (chunk) => this.#give(chunk),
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
    if (chunk === FLUSH) return callBack(this.#chain.write(FLUSH), callback);
    const isOtherText = typeof chunk === 'string' && !/^utf-?8$/i.test(encoding);
    const bytes = encode(this.#input, isOtherText ? Buffer.from(chunk, encoding) : chunk);
    callBack(this.#take(bytes, false), callback);
  }

  /** @param {Callback} callback */
  _flush(callback) {
    callBack(this.#take(encode(this.#input, null), true), callback);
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
