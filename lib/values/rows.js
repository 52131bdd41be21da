'use strict';

// A long list of plain objects with the same keys, which is what most large messages are. The keys
// are written once, and the rows' short strings are joined into one text, which V8 copies faster than
// a loop can. Any other item or value is left to the encoder.

const { isProxy } = require('node:util').types;
const { isLatin1 } = require('./bytes.js');
const { Tag } = require('./tags.js');

/** @import { Reader } from './bytes.js' */
/** @import { Draft } from './draft.js' */

/** A shorter list gains too little. */
const MIN_ROWS = 256;
const MAX_KEYS = 200;
/** The longest string that joins the text, and the length at which the text takes no more. */
const MAX_STRING = 1024;
const MAX_TEXT = 2 ** 26;
const PIECE = 8192;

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
 * @param {readonly any[]} list
 * @param {readonly string[]} keys
 * @param {Draft} out
 * @param {(index: number, key: string | undefined, value: unknown) => void} write Writes a row's
 *   value, or without a key an item that is not a row.
 */
function writeRows(list, keys, out, write) {
  // A getter among the items may change the length.
  const { length } = list;
  /** @type {string[]} */
  const pieces = [];
  let written = 0;
  let piece = '';
  let isWide = false;
  const { seen } = out;
  const slot = out.extras.push(undefined) - 1;
  out.tagged(Tag.ROWS, slot);
  out.count(keys.length);
  for (const key of keys) out.text(Tag.STRING, key);
  out.count(length);
  out.expect(length * keys.length * 3);
  for (let index = 0; index < length; index++) {
    const row = list[index];
    if (!isRow(row, keys) || seen.meet(row) !== undefined) {
      write(index, undefined, row);
      continue;
    }
    out.byte(Tag.ROW);
    let column = 0;
    // V8 reads a property faster in this form of loop than by a key from a list.
    for (const key in row) {
      if (key !== keys[column]) break;
      column++;
      const value = row[key];
      if (typeof value === 'number') out.number(value);
      else if (typeof value === 'boolean') out.byte(value ? Tag.TRUE : Tag.FALSE);
      else if (typeof value === 'string' && value.length <= MAX_STRING && written < MAX_TEXT) {
        out.tagged(Tag.ROW, value.length);
        piece += value;
      } else write(index, key, value);
    }
    if (piece.length > PIECE) {
      // The test also flattens the piece, so that the collector need not keep its many parts.
      isWide = !isLatin1(piece) || isWide;
      pieces.push(piece);
      written += piece.length;
      piece = '';
    }
    // A getter has deleted a later key.
    for (; column < keys.length; column++) write(index, keys[column], row[keys[column]]);
  }
  isWide ||= !isLatin1(piece);
  const bytes = Buffer.allocUnsafeSlow((written + piece.length) << Number(isWide));
  let at = 0;
  for (const each of [...pieces, piece]) at += bytes.write(each, at, isWide ? 'utf16le' : 'latin1');
  out.extras[slot] = [bytes, isWide];
  out.own(bytes.buffer);
}

/**
 * @param {any[]} list It is empty, and gets the rows.
 * @param {readonly string[]} keys
 * @param {Reader} input
 * @param {[text: Reader, isWide: boolean]} strings
 * @param {{ read(tag: number): unknown, keep(object: object): any }} decoder
 */
function readRows(list, keys, input, [text, isWide], decoder) {
  for (let left = input.count(); left > 0; left--) {
    const kind = input.byte();
    const row = kind === Tag.ROW ? decoder.keep({}) : decoder.read(kind);
    list.push(row);
    for (let column = 0; kind === Tag.ROW && column < keys.length; column++) {
      const tag = input.byte();
      row[keys[column]] =
        tag === Tag.ROW ? text.characters(input.count(), isWide) : decoder.read(tag);
    }
  }
  return list;
}

module.exports = { columnsOf, readRows, writeRows };
