'use strict';

const { StringDecoder } = require('node:string_decoder');
const { checkBytes, toArrayBuffer } = require('../../bytes.js');
const { RESET } = require('../protocol.js');
const { Filter } = require('./filter.js');

/** @param {string} text */
function encode(text) {
  return toArrayBuffer(Buffer.from(text));
}

/**
 * Bytes to strings and strings to bytes. Only the thread that owns a string can make or read it, so
 * this runs in V8's own codec, on the calling thread.
 */
class UTF8StringFilter extends Filter {
  #decoder = new StringDecoder();
  /** The first half of a surrogate pair. */
  #half = '';

  /** @param {unknown} chunk */
  processSync(chunk) {
    if (chunk === null) {
      const tail = this.#half ? encode(this.#half) : this.#decoder.end() || null;
      this[RESET]();
      return tail;
    }
    if (typeof chunk !== 'string') {
      return this.#decoder.write(checkBytes('The chunk', chunk, 'a string or bytes'));
    }
    const text = this.#half + chunk;
    const last = text.charCodeAt(text.length - 1);
    this.#half = last >= 0xd800 && last <= 0xdbff ? text.slice(-1) : '';
    return encode(this.#half ? text.slice(0, -1) : text);
  }

  [RESET]() {
    this.#decoder.end();
    this.#half = '';
  }
}

module.exports = { UTF8StringFilter };
