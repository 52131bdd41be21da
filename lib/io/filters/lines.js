'use strict';

const { checkInteger, checkOptions } = require('../../checks.js');
const { NexusError, invalidArgument } = require('../../errors.js');
const { asProduced, chunkBytes, join, snapshot } = require('../chunks.js');
const { PIECES, RESET } = require('../protocol.js');
const { Filter } = require('./filter.js');
const { LineScanner } = require('./line-scanner.js');

/** @import { Text } from './line-scanner.js' */

const DEFAULT_MAX_LENGTH = 64 * 2 ** 20;
const DEFAULT_SEPARATORS = ',;\t|';
/** In a stream, large chunks are cut to about this, so that every worker gets some. */
const PIECE_SIZE = 128 * 1024;

/** @type {(text: Text, start: number, end?: number) => Text} */
function cut(text, start, end) {
  return typeof text === 'string' ? text.slice(start, end) : text.subarray(start, end);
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
  #maxLength;
  #scanner;

  /** @param {{ maxLength?: number, quote?: string, separator?: string }} [options] */
  constructor(options) {
    super();
    const known = ['maxLength', 'quote', 'separator'];
    const { maxLength = DEFAULT_MAX_LENGTH, quote, separator } = checkOptions(options, known);
    if (quote !== undefined && !(typeof quote === 'string' && /^[!-~]$/.test(quote))) {
      throw invalidArgument('quote', 'one printable ASCII character', quote);
    }
    const isAscii = typeof separator === 'string' && /^[^\r\n\x80-\uffff]+$/.test(separator);
    if (separator !== undefined && (!isAscii || (quote && separator.includes(quote)))) {
      throw invalidArgument('separator', 'ASCII characters, but no line end or quote', separator);
    }
    this.#maxLength = checkInteger('maxLength', maxLength, 1, Infinity);
    this.#scanner = new LineScanner(quote, separator ?? DEFAULT_SEPARATORS);
  }

  /** @param {unknown} chunk */
  processSync(chunk) {
    if (chunk === null) {
      const tail = this.#held.length > 0 ? this.#release([]) : null;
      this[RESET]();
      return tail;
    }
    const text = readText(chunk);
    const end = this.#scanner.scan(text);
    const lines = end < 0 ? asProduced(cut(text, 0, 0)) : this.#release([cut(text, 0, end)]);
    const rest = cut(text, Math.max(end, 0));
    this.#heldLength += rest.length;
    if (this.#heldLength - Number(this.#scanner.afterReturn) > this.#maxLength) {
      const hint = this.#scanner.quoted
        ? `. It has a ${this.#scanner.quote} that is never closed`
        : '';
      const message = `A line is longer than maxLength, ${this.#maxLength}${hint}`;
      throw new NexusError('ERR_NEXUS_TOO_LARGE', message);
    }
    if (rest.length > 0) this.#held.push(snapshot(rest));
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
    this.#scanner = new LineScanner(this.#scanner.quote, this.#scanner.separators);
  }

  /** @param {Text[]} more */
  #release(more) {
    const lines = join([...this.#held, ...more]);
    if (lines === undefined) throw invalidArgument('Each chunk', 'of the same type', more[0]);
    this.#held = [];
    this.#heldLength = 0;
    return asProduced(lines);
  }
}

module.exports = { LineFilter };
