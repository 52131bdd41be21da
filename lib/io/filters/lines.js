'use strict';

const { checkInteger, checkOptions } = require('../../checks.js');
const { NexusError, invalidArgument } = require('../../errors.js');
const { asProduced, chunkBytes, join, snapshot } = require('../chunks.js');
const { PIECES, RESET, markStock } = require('../protocol.js');
const { Filter } = require('./filter.js');

/** @typedef {string | Buffer} Text */

const DEFAULT_MAX_LENGTH = 64 * 2 ** 20;
/** In a stream, large chunks are cut to about this, so that every worker gets some. */
const PIECE_SIZE = 128 * 1024;

/**
 * @param {Text} text
 * @param {number} start
 * @param {number} [end]
 */
function cut(text, start, end) {
  return typeof text === 'string' ? text.slice(start, end) : text.subarray(start, end);
}

/**
 * What to search `text` for. Bytes are searched much faster for a number than for a string.
 * @param {Text} text
 * @param {string} character
 * @returns {any}
 */
function needle(text, character) {
  return typeof text === 'string' ? character : character.charCodeAt(0);
}

/** @param {unknown} chunk */
function readText(chunk) {
  return typeof chunk === 'string' ? chunk : chunkBytes(chunk);
}

/** Passes on whole lines only. It changes nothing, and takes bytes or strings. */
class LineFilter extends Filter {
  /** @type {unknown[]} */
  #held = [];
  #heldLength = 0;
  #quoted = false;
  #maxLength;
  #quote;

  static {
    markStock(LineFilter.prototype.process);
  }

  /** @param {{ maxLength?: number, quote?: string }} [options] */
  constructor(options) {
    super();
    const { maxLength = DEFAULT_MAX_LENGTH, quote } = checkOptions(options, ['maxLength', 'quote']);
    if (quote !== undefined && !(typeof quote === 'string' && /^[!-~]$/.test(quote))) {
      throw invalidArgument('quote', 'one printable ASCII character', quote);
    }
    this.#maxLength = checkInteger('maxLength', maxLength, 1, Infinity);
    this.#quote = quote;
  }

  /** @param {unknown} chunk */
  async process(chunk) {
    return this.processSync(chunk);
  }

  /** @param {unknown} chunk */
  processSync(chunk) {
    if (chunk === null) {
      const tail = this.#held.length > 0 ? this.#release([]) : null;
      this[RESET]();
      return tail;
    }
    const text = readText(chunk);
    const end = this.#endOfLines(text);
    const lines = end > 0 ? this.#release([cut(text, 0, end)]) : asProduced(cut(text, 0, 0));
    if (end < text.length) {
      this.#heldLength += text.length - end;
      if (this.#heldLength > this.#maxLength) throw this.#tooLong();
      this.#held.push(snapshot(cut(text, end)));
    }
    return lines;
  }

  /** @param {unknown} chunk */
  *[PIECES](chunk) {
    const text = readText(chunk);
    for (let start = 0; start < text.length; start += PIECE_SIZE) {
      yield this.processSync(cut(text, start, start + PIECE_SIZE));
    }
  }

  [RESET]() {
    this.#held = [];
    this.#heldLength = 0;
    this.#quoted = false;
  }

  /** @param {Text[]} more */
  #release(more) {
    const lines = join([...this.#held, ...more]);
    if (lines === undefined) throw invalidArgument('Each chunk', 'of the same type', more[0]);
    this.#held = [];
    this.#heldLength = 0;
    return asProduced(lines);
  }

  /**
   * The index after the last line feed outside quotes, or 0.
   * @param {Text} text
   */
  #endOfLines(text) {
    const lineFeed = needle(text, '\n');
    if (!this.#quote) return text.lastIndexOf(lineFeed) + 1;

    // A doubled quote inside a field closes it and opens it again, so counting is enough.
    const quote = needle(text, this.#quote);
    let end = 0;
    let nextQuote = text.indexOf(quote);
    for (let from = 0; ; ) {
      const found = text.indexOf(lineFeed, from);
      const stop = found < 0 ? text.length : found;
      for (; nextQuote >= 0 && nextQuote < stop; nextQuote = text.indexOf(quote, nextQuote + 1)) {
        this.#quoted = !this.#quoted;
      }
      if (found < 0) return end;
      from = found + 1;
      if (!this.#quoted) end = from;
    }
  }

  #tooLong() {
    const hint = this.#quoted ? `. It has a ${this.#quote} that is never closed` : '';
    const message = `A line is longer than maxLength, ${this.#maxLength}${hint}`;
    return new NexusError('ERR_NEXUS_TOO_LARGE', message);
  }
}

module.exports = { LineFilter };
