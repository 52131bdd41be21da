'use strict';

// A message that is being written: its bytes, and all that travels beside them or is numbered in them.

const { types } = require('node:util');
const { Writer } = require('./bytes.js');
const { Seen } = require('./seen.js');
const { Tag } = require('./tags.js');

/** @import { Anchor } from './handles.js' */
/** @import { Link } from './tags.js' */

class Draft extends Writer {
  /** @type {any[]} */
  extras = [];
  /** @type {any[]} */
  #transfer = [];
  #extraSize = 0;
  /** @type {Anchor[] | undefined} */
  #anchors;
  /** @type {string[] | undefined} */
  #queries;
  /** @type {Seen | undefined} */
  #seen;

  get seen() {
    this.#seen ??= new Seen();
    return this.#seen;
  }

  /** How many of its parts cannot leave this process. */
  get handles() {
    return this.extras.length + (this.#anchors?.length ?? 0);
  }

  toParcel() {
    const parcel = this.finish(this.extras, this.#transfer, this.#extraSize);
    if (this.#anchors?.length) parcel.anchors = this.#anchors;
    return parcel;
  }

  /** @returns {() => void} It takes back all that is written from now on. */
  mark() {
    const [length, objects, extraSize] = [this.length, this.seen.size, this.#extraSize];
    const lists = () => [this.extras, this.#transfer, this.#anchors, this.#queries];
    const sizes = lists().map((list) => list?.length ?? 0);
    return () => {
      this.length = length;
      this.seen.truncate(objects);
      this.#extraSize = extraSize;
      for (const [index, list] of lists().entries()) list?.splice(sizes[index]);
    };
  }

  /**
   * @param {number} tag
   * @param {string} text
   */
  text(tag, text) {
    this.byte(tag);
    this.string(text);
  }

  /**
   * @param {unknown} value
   * @param {number} size
   */
  extra(value, size) {
    this.tagged(Tag.EXTRA, this.extras.push(value) - 1);
    this.#extraSize += size;
  }

  /**
   * @param {ArrayBufferLike} buffer One among the extras that nothing else refers to.
   * @param {number} size How much of it is in use.
   */
  own(buffer, size) {
    this.#transfer.push(buffer);
    this.#extraSize += size;
  }

  /** @param {Anchor} anchor */
  hold(anchor) {
    this.#anchors ??= [];
    this.#anchors.push(anchor);
  }

  /** @param {Link} link */
  link([index, query]) {
    this.tagged(Tag.LINK, index);
    if (query === undefined) return this.byte(Tag.UNDEFINED);
    // A query is long, so a message has its text once and its number from then on.
    this.#queries ??= [];
    const number = this.#queries.indexOf(query);
    if (number >= 0) return this.number(number);
    this.#queries.push(query);
    this.text(Tag.STRING, query);
  }

  /**
   * Copies exactly the viewed bytes, and so nothing else of Node's shared pool.
   * @param {ArrayBufferLike} buffer
   * @param {number} offset
   * @param {number} length
   * @param {boolean} isMoved Whether the caller is about to transfer the buffer.
   * @param {number} large From so many bytes on, a copy travels as an extra.
   */
  memory(buffer, offset, length, isMoved, large) {
    const isShared = types.isSharedArrayBuffer(buffer);
    const isCopied = !isShared && !isMoved;
    // A detached buffer has length 0, and no view can be made of it.
    const bytes = length === 0 ? new Uint8Array() : new Uint8Array(buffer, offset, length);
    if (isCopied && length < large) {
      this.byte(Tag.ARRAY_BUFFER);
      return this.bytes(bytes);
    }
    const memory = isCopied ? bytes.slice().buffer : buffer;
    if (isCopied) this.own(memory, length);
    this.extra(memory, isShared || isCopied ? 0 : length);
    this.double(isCopied ? 0 : offset);
    this.double(length);
  }
}

module.exports = { Draft };
