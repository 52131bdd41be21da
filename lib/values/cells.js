'use strict';

// The primitive values of a list's rows, in blocks of whole rows. A block is a header, its cells and
// its text. A cell is a tag and a number of a fixed width, which V8 stores with one instruction. The
// text is the cells' strings joined, which V8 copies faster than a loop can.

const { Buffer } = require('node:buffer');
const { ENCODINGS, Reader, isLatin1 } = require('./bytes.js');
const { Tag } = require('./tags.js');

/** The size of a block's cells in four bytes, and in one more whether its text is UTF-16. */
const HEADER = 5;
const WIDEST_CELL = 9;
/** A block ends once its text or its cells are this long. */
const BLOCK = 8192;
/** The longest string that a cell holds. */
const MAX_STRING = 1024;
/** The first rows may be far larger than the rest, so an estimate from them has a limit. */
const MOST_EXPECTED = 4 * 2 ** 20;

class CellWriter {
  #bytes = Buffer.allocUnsafeSlow(BLOCK);
  #view = new DataView(this.#bytes.buffer);
  #blockStart = 0;
  #at = HEADER;
  #text = '';
  #itemsBegun = 0;
  #items;
  #widestItem;

  /**
   * @param {number} items The length of the list.
   * @param {number} columns
   */
  constructor(items, columns) {
    this.#items = items;
    this.#widestItem = 1 + columns * WIDEST_CELL;
  }

  /** @param {boolean} isRow Whether a cell for each column follows. */
  beginItem(isRow) {
    if (this.#text.length > BLOCK || this.#at - this.#blockStart > BLOCK) {
      this.#endBlock();
      this.#blockStart = this.#at;
      this.#at += HEADER;
    }
    this.#itemsBegun++;
    if (this.#at + this.#widestItem > this.#bytes.length) this.#grow(this.#widestItem);
    this.#bytes[this.#at++] = isRow ? Tag.ROW : Tag.EXTRA;
  }

  /**
   * @param {unknown} value
   * @returns {boolean} False if no cell can hold the value, and so the cell is left empty.
   */
  write(value) {
    const view = this.#view;
    let at = this.#at;
    let isHeld = true;
    if (typeof value === 'string' && value.length <= MAX_STRING) {
      view.setUint8(at, Tag.STRING);
      view.setUint16(at + 1, value.length, true);
      this.#text += value;
      at += 3;
    } else if (typeof value === 'number') {
      // Zero goes as a double, which keeps its sign.
      if (value > 0 && value >>> 0 === value) {
        view.setUint8(at, Tag.COUNT);
        view.setUint32(at + 1, value, true);
        at += 5;
      } else {
        view.setUint8(at, Tag.DOUBLE);
        view.setFloat64(at + 1, value, true);
        at += WIDEST_CELL;
      }
    } else if (typeof value === 'boolean') {
      view.setUint8(at++, value ? Tag.TRUE : Tag.FALSE);
    } else {
      isHeld = value === null;
      view.setUint8(at++, isHeld ? Tag.NULL : Tag.EXTRA);
    }
    this.#at = at;
    return isHeld;
  }

  /** @returns {Uint8Array} Its memory is its own. */
  finish() {
    this.#endBlock();
    return this.#bytes.subarray(0, this.#at);
  }

  #endBlock() {
    const text = this.#text;
    const wide = Number(!isLatin1(text));
    const size = text.length << wide;
    if (this.#at + size > this.#bytes.length) this.#grow(size);
    this.#view.setUint32(this.#blockStart, this.#at - this.#blockStart - HEADER, true);
    this.#view.setUint8(this.#blockStart + 4, wide);
    this.#at += this.#bytes.write(text, this.#at, size, ENCODINGS[wide]);
    this.#text = '';
  }

  /**
   * Makes room for the rest of the list as well, since growing step by step would copy it all again.
   * @param {number} size
   */
  #grow(size) {
    const needed = this.#at + size;
    const expected = Math.ceil((needed * 1.25 * this.#items) / this.#itemsBegun);
    const larger = Buffer.allocUnsafeSlow(Math.max(needed * 2, Math.min(expected, MOST_EXPECTED)));
    larger.set(this.#bytes);
    this.#bytes = larger;
    this.#view = new DataView(larger.buffer);
  }
}

class CellReader {
  #bytes;
  #view;
  #at = 0;
  #cellsEnd = 0;
  #text;
  #isWide = false;

  /** @param {Uint8Array} bytes What a `CellWriter` finished with. */
  constructor(bytes) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer);
    this.#text = this.#textFrom(0);
  }

  /** @returns {boolean} Whether the item is a row, and so a cell for each column follows. */
  beginItem() {
    if (this.#at === this.#cellsEnd) {
      const blockStart = this.#text.position;
      this.#at = blockStart + HEADER;
      this.#cellsEnd = this.#at + this.#view.getUint32(blockStart, true);
      this.#isWide = this.#bytes[blockStart + 4] === 1;
      this.#text = this.#textFrom(this.#cellsEnd);
    }
    return this.#bytes[this.#at++] === Tag.ROW;
  }

  /** @returns {string | number | boolean | null | undefined} Undefined if the cell is empty. */
  read() {
    const tag = this.#bytes[this.#at++];
    const at = this.#at;
    switch (tag) {
      case Tag.STRING:
        this.#at += 2;
        return this.#text.characters(this.#view.getUint16(at, true), this.#isWide);
      case Tag.COUNT:
        this.#at += 4;
        return this.#view.getUint32(at, true);
      case Tag.DOUBLE:
        this.#at += 8;
        return this.#view.getFloat64(at, true);
      case Tag.NULL:
        return null;
      case Tag.EXTRA:
        return undefined;
      default:
        return tag === Tag.TRUE;
    }
  }

  /** @param {number} start */
  #textFrom(start) {
    return new Reader({ bytes: this.#bytes, start, end: this.#bytes.length, extras: [] });
  }
}

module.exports = { CellReader, CellWriter };
