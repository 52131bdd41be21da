'use strict';

// Numbers and strings as bytes, little-endian.

const { Buffer } = require('node:buffer');
const { Tag } = require('./tags.js');

/** @import { Parcel, Portable } from './tags.js' */

const SLAB = 64 * 1024;
/** Up to this many bytes, a loop beats a call into Node. */
const SHORT = 24;
/** The same for writing a string, where the call needs a test of the encoding first. */
const SHORT_TO_WRITE = 63;

/** How a string is stored. UTF-16 keeps the lone surrogates that UTF-8 would replace. */
const ENCODINGS = /** @type {const} */ (['latin1', 'utf16le']);
const BEYOND_LATIN1 = /[\u0100-\uffff]/;

const scratchBytes = new Uint8Array(8);
const scratch = new DataView(scratchBytes.buffer);

/** @param {string} text */
function isLatin1(text) {
  return !BEYOND_LATIN1.test(text);
}

/**
 * The unused end of the latest slab. Small messages share one allocation; a writer takes the slab
 * for as long as it works, since a getter in the value may start another.
 * @type {Buffer | undefined}
 */
let spare;
let spareAt = 0;

class Writer {
  #buffer = spare ?? Buffer.allocUnsafeSlow(1024);
  #start = spare ? spareAt : 0;
  #at = this.#start;

  constructor() {
    spare = undefined;
  }

  get length() {
    return this.#at - this.#start;
  }

  /** @param {number} length Takes back what was written after that. */
  set length(length) {
    this.#at = this.#start + length;
  }

  /** @param {number} size */
  #reserve(size) {
    if (this.#at + size > this.#buffer.length) this.#grow(size);
  }

  /** @param {number} size */
  #grow(size) {
    const larger = Buffer.allocUnsafeSlow(Math.max(SLAB, this.length * 2 + size));
    this.#at = this.#buffer.copy(larger, 0, this.#start, this.#at);
    this.#start = 0;
    this.#buffer = larger;
  }

  /** @param {number} value */
  byte(value) {
    this.#reserve(1);
    this.#buffer[this.#at++] = value;
  }

  /** @param {number} value From 0 to 2³² − 1, written seven bits a byte. */
  count(value) {
    this.#reserve(5);
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) this.#buffer[this.#at++] = rest | 0x80;
    this.#buffer[this.#at++] = rest;
  }

  /**
   * @param {number} tag
   * @param {number} value As for `count`.
   */
  tagged(tag, value) {
    this.#reserve(6);
    const buffer = this.#buffer;
    let at = this.#at;
    let rest = value;
    buffer[at++] = tag;
    for (; rest > 0x7f; rest >>>= 7) buffer[at++] = rest | 0x80;
    buffer[at++] = rest;
    this.#at = at;
  }

  /** @param {number} value */
  double(value) {
    this.#reserve(8);
    const buffer = this.#buffer;
    const at = this.#at;
    scratch.setFloat64(0, value, true);
    for (let index = 0; index < 8; index++) buffer[at + index] = scratchBytes[index];
    this.#at = at + 8;
  }

  /** @param {number} value It is written with its tag. */
  number(value) {
    if (Object.is(value >>> 0, value)) return this.tagged(Tag.COUNT, value >>> 0);
    this.byte(Tag.DOUBLE);
    this.double(value);
  }

  /** @param {string} text */
  string(text) {
    if (text.length <= SHORT_TO_WRITE && this.#shortLatin1(text)) return;
    const wide = Number(!isLatin1(text));
    this.count(text.length * 2 + wide);
    this.#reserve(text.length << wide);
    this.#at += this.#buffer.write(text, this.#at, text.length << wide, ENCODINGS[wide]);
  }

  /**
   * @param {string} text
   * @returns {boolean} False, with nothing written, if it is not Latin-1.
   */
  #shortLatin1(text) {
    const { length } = text;
    this.#reserve(1 + length);
    const buffer = this.#buffer;
    let at = this.#at;
    let bits = 0;
    buffer[at++] = length * 2;
    for (let index = 0; index < length; index++) {
      const code = text.charCodeAt(index);
      bits |= code;
      buffer[at++] = code;
    }
    if (bits > 0xff) return false;
    this.#at = at;
    return true;
  }

  /** @param {Uint8Array} bytes */
  bytes(bytes) {
    this.count(bytes.length);
    this.#reserve(bytes.length);
    this.#buffer.set(bytes, this.#at);
    this.#at += bytes.length;
  }

  /**
   * @param {any[]} extras
   * @param {any[]} transfer
   * @param {number} extraSize
   * @returns {Parcel}
   */
  finish(extras, transfer, extraSize) {
    if (this.#buffer.length <= SLAB) {
      spare = this.#buffer;
      spareAt = this.#at;
    }
    const size = this.length + extraSize;
    return { bytes: this.#buffer, start: this.#start, end: this.#at, extras, transfer, size };
  }
}

/** Short strings, by hash. Most are property names, which V8 looks up anew for each fresh copy. */
const recent = new Array(1024).fill('');

class Reader {
  #buffer;
  #at;

  /** @param {Portable} parcel */
  constructor({ bytes, start }) {
    this.#at = start;
    this.#buffer = Buffer.isBuffer(bytes)
      ? bytes
      : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get position() {
    return this.#at;
  }

  byte() {
    return this.#buffer[this.#at++];
  }

  count() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (!(byte & 0x80)) return value;
    }
  }

  double() {
    this.#at += 8;
    return this.#buffer.readDoubleLE(this.#at - 8);
  }

  string() {
    const header = this.count();
    return this.characters(header >>> 1, (header & 1) === 1);
  }

  /**
   * @param {number} length
   * @param {boolean} isWide
   * @returns {string}
   */
  characters(length, isWide) {
    const wide = Number(isWide);
    const size = length << wide;
    const start = this.#at;
    this.#at += size;
    const buffer = this.#buffer;
    if (wide || size > SHORT) return buffer.toString(ENCODINGS[wide], start, this.#at);

    let hash = size;
    for (let at = 0; at < size; at++) hash = (hash * 31 + buffer[start + at]) & (recent.length - 1);
    const known = recent[hash];
    let same = known.length === size ? 0 : -1;
    while (same >= 0 && same < size && known.charCodeAt(same) === buffer[start + same]) same++;
    if (same !== size) recent[hash] = buffer.toString('latin1', start, this.#at);
    return recent[hash];
  }

  /** A copy, in memory of its own. */
  bytes() {
    const size = this.count();
    this.#at += size;
    return new Uint8Array(this.#buffer.subarray(this.#at - size, this.#at));
  }
}

/**
 * Copies bytes from one array to another.
 * @param {Uint8Array} source
 * @param {number} start
 * @param {number} end
 * @param {Uint8Array} target
 * @param {number} at
 */
function copyBytes(source, start, end, target, at) {
  if (end - start > SHORT * 4) target.set(source.subarray(start, end), at);
  else for (let index = start; index < end; index++) target[at + index - start] = source[index];
}

/**
 * Gives back the memory of a parcel that has been copied, if it was the last one written. Otherwise
 * used-up slabs would pile up until V8's next full collection.
 * @param {Portable} parcel
 */
function recycle({ bytes, start, end }) {
  if (bytes === spare && end === spareAt) spareAt = start;
}

module.exports = { ENCODINGS, Reader, Writer, copyBytes, isLatin1, recycle };
