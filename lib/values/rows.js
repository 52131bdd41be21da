'use strict';

// A long list of plain objects with the same keys, which is what most large messages are. The keys
// are written once, and the rows' primitives go into the cells of `cells.js`. Any other item or value
// is left to the encoder.

const { isProxy } = require('node:util').types;
const { CellReader, CellWriter } = require('./cells.js');
const { Tag } = require('./tags.js');

/** @import { Reader } from './bytes.js' */
/** @import { Draft } from './draft.js' */
/** @import { Seen } from './seen.js' */

/** A shorter list gains too little. */
const MIN_ROWS = 256;
const MAX_KEYS = 200;

/** @param {any} item */
function isPlain(item) {
  return (
    typeof item === 'object' &&
    item !== null &&
    !isProxy(item) &&
    Object.getPrototypeOf(item) === Object.prototype
  );
}

/**
 * @param {readonly unknown[]} list
 * @returns {string[] | undefined} The keys of its rows, if it is worth writing as rows.
 */
function columnsOf(list) {
  const first =
    list.length >= MIN_ROWS ? Object.getOwnPropertyDescriptor(list, 0)?.value : undefined;
  const keys = isPlain(first) ? Object.keys(first) : [];
  // The decoder assigns these keys, which for an inherited one could reach a setter.
  const isFit =
    keys.length > 0 && keys.length <= MAX_KEYS && !keys.some((key) => key in Object.prototype);
  return isFit ? keys : undefined;
}

/**
 * @param {any} item
 * @param {readonly string[]} keys
 */
function isRow(item, keys) {
  if (!isPlain(item)) return false;
  let column = 0;
  for (const key in item) if (key !== keys[column++]) return false;
  return column === keys.length && Object.getOwnPropertySymbols(item).length === 0;
}

/**
 * Writes a value that no cell can hold. Without a key, it is an item that is not a row.
 * @typedef {(index: number, key: string | undefined, value: unknown) => void} WriteOther
 */

/**
 * @param {any} row
 * @param {number} index
 * @param {readonly string[]} keys
 * @param {CellWriter} cells
 * @param {WriteOther} writeOther
 */
function writeRow(row, index, keys, cells, writeOther) {
  let column = 0;
  // V8 reads a property faster in this form of loop than by a key from a list.
  for (const key in row) {
    if (key !== keys[column]) break;
    column++;
    const value = row[key];
    if (!cells.write(value)) writeOther(index, key, value);
  }
  // A getter has deleted a later key.
  for (; column < keys.length; column++) {
    const value = row[keys[column]];
    if (!cells.write(value)) writeOther(index, keys[column], value);
  }
}

// Each pass over the items has a function to itself. Short loops keep to the processor's cache. And V8
// compiles a long loop before the code after it has ever run, and would give up there on every call.

/**
 * @param {readonly unknown[]} items
 * @param {readonly string[]} keys
 * @returns {Uint8Array} A 1 for each item that is a row.
 */
function findRows(items, keys) {
  const marks = new Uint8Array(items.length);
  for (let index = 0; index < items.length; index++)
    if (isRow(items[index], keys)) marks[index] = 1;
  return marks;
}

/**
 * Numbers all the rows ahead of their values. One that has a number already loses its mark.
 * @param {readonly any[]} items
 * @param {Uint8Array} marks
 * @param {Seen} seen
 */
function numberRows(items, marks, seen) {
  for (let index = 0; index < items.length; index++)
    if (marks[index] === 1 && seen.meet(items[index]) !== undefined) marks[index] = 0;
}

/**
 * @param {readonly unknown[]} items
 * @param {Uint8Array} marks
 * @param {readonly string[]} keys
 * @param {CellWriter} cells
 * @param {WriteOther} writeOther
 */
function writeItems(items, marks, keys, cells, writeOther) {
  for (let index = 0; index < items.length; index++) {
    cells.beginItem(marks[index] === 1);
    if (marks[index] === 1) writeRow(items[index], index, keys, cells, writeOther);
    else writeOther(index, undefined, items[index]);
  }
}

/**
 * @param {readonly unknown[]} items A copy of the list, which no getter can change.
 * @param {readonly string[]} keys
 * @param {Draft} out
 * @param {WriteOther} writeOther
 */
function writeRows(items, keys, out, writeOther) {
  const marks = findRows(items, keys);
  const numbered = out.seen.size;
  numberRows(items, marks, out.seen);
  const slot = out.extras.push(undefined) - 1;
  out.tagged(Tag.ROWS, slot);
  out.count(keys.length);
  for (const key of keys) out.text(Tag.STRING, key);
  out.count(items.length);
  out.count(out.seen.size - numbered);
  const cells = new CellWriter(items.length, keys.length);
  writeItems(items, marks, keys, cells, writeOther);
  const written = cells.finish();
  out.extras[slot] = written;
  out.own(written.buffer, written.length);
}

/**
 * Reads what follows `Tag.ROWS` and the number of its extra.
 * @param {Uint8Array} written That extra.
 * @param {Reader} input
 * @param {{ read(): unknown, list(): any[], keep<T>(object: T): T }} decoder
 */
function readRows(written, input, decoder) {
  const list = decoder.keep(/** @type {unknown[]} */ ([]));
  const [keys, length] = [decoder.list(), input.count()];
  /** @type {any[]} */
  const rows = [];
  for (let left = input.count(); left > 0; left--) rows.push(decoder.keep({}));
  const cells = new CellReader(written);
  for (let filled = 0; list.length < length; ) {
    const isMarked = cells.beginItem();
    const item = isMarked ? rows[filled++] : decoder.read();
    list.push(item);
    for (let column = 0; isMarked && column < keys.length; column++) {
      const value = cells.read();
      item[keys[column]] = value === undefined ? decoder.read() : value;
    }
  }
  return list;
}

module.exports = { columnsOf, readRows, writeRows };
