'use strict';

// Reads the array form of a code's content, whose segments are kept as given.

const { types } = require('node:util');
const { NexusError, excerpt, invalidArgument, misuse } = require('../../errors.js');
const { isAllKanji, toShiftJIS } = require('./kanji.js');
const { MODES } = require('./modes.js');

/** @import { Mode } from '../../../types/qrcode.js' */
/** @import { ToSJIS } from './kanji.js' */
/** @typedef {{ mode: Mode, bytes: Uint8Array }} Segment */

/** No symbol holds more characters than this, in any mode. */
const MAX_LENGTH = 7089;

/**
 * Refuses hopeless input before anything is copied. Rust makes the exact check.
 * @param {number} length
 */
function checkLength(length) {
  if (length > MAX_LENGTH) {
    const message = 'The amount of data is too big to be stored in a QR Code';
    throw new NexusError('ERR_NEXUS_TOO_LARGE', message);
  }
}

/**
 * @param {any} hint A mode's name in any case, or a mode that `create` gave.
 * @returns {Mode | undefined}
 */
function readMode(hint) {
  const name = typeof hint === 'string' ? hint : hint?.id;
  if (typeof name !== 'string') return undefined;
  return Object.values(MODES).find((mode) => mode.id.toLowerCase() === name.toLowerCase());
}

/**
 * @param {string} text
 * @param {ToSJIS | undefined} toSJIS
 */
function densestMode(text, toSJIS) {
  if (/^\d+$/.test(text)) return MODES.numeric;
  if (/^[\dA-Z $%*+./:-]+$/.test(text)) return MODES.alphanumeric;
  return isAllKanji(text, toSJIS) ? MODES.kanji : MODES.byte;
}

/**
 * @param {string} text
 * @param {Mode | undefined} wanted
 * @param {ToSJIS | undefined} toSJIS
 * @returns {Segment}
 */
function textSegment(text, wanted, toSJIS) {
  checkLength(text.length);
  const densest = densestMode(text, toSJIS);
  const mode = wanted ?? densest;
  if (mode !== MODES.byte && mode.bit < densest.bit) {
    const problem = `"${excerpt(text)}" cannot be encoded with mode ${mode.id}.`;
    const message = `${problem}\n Suggested mode is: ${densest.id}`;
    throw misuse(message);
  }
  if (mode !== MODES.kanji) return { mode, bytes: Buffer.from(text) };
  if (!toSJIS) return { mode: MODES.byte, bytes: Buffer.from(text) };
  return { mode, bytes: toShiftJIS(text, toSJIS) };
}

/**
 * @param {any} data
 * @param {string} name
 * @returns {Buffer}
 */
function readBytes(data, name) {
  if (types.isAnyArrayBuffer(data)) return readBytes(new Uint8Array(data), name);
  if (types.isDataView(data)) {
    return readBytes(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), name);
  }
  if (!Array.isArray(data) && !types.isTypedArray(data)) {
    throw invalidArgument(name, 'a string, a number, or bytes', data);
  }
  checkLength(data.length);
  const bytes = Buffer.alloc(data.length);
  for (let index = 0; index < bytes.length; index++) {
    const value = data[index];
    // Signed bytes are bytes too. Anything wider would be cut short without a word.
    if (!Number.isInteger(value) || value < -128 || value > 255) {
      throw invalidArgument(`${name}[${index}]`, 'a byte', value);
    }
    bytes[index] = value;
  }
  return bytes;
}

/**
 * @param {any} item
 * @param {string} name
 * @param {ToSJIS | undefined} toSJIS
 * @returns {Segment | undefined} Nothing for a segment with empty data.
 */
function readSegment(item, name, toSJIS) {
  if (typeof item === 'string') return textSegment(item, undefined, toSJIS);
  if (typeof item !== 'object' || item === null || !('data' in item)) {
    throw invalidArgument(name, 'a string or { data, mode }', item);
  }
  const { data } = item;
  if (data === '' || data === undefined || data === null) return undefined;
  const mode = readMode(item.mode);
  if (['string', 'number', 'bigint'].includes(typeof data)) {
    return textSegment(String(data), mode, toSJIS);
  }
  const bytes = readBytes(data, `${name}.data`);
  if (mode && mode !== MODES.byte) return textSegment(bytes.toString(), mode, toSJIS);
  // Like `qrcode`, let a Buffer of digits or capitals use their mode. It scans as the same bytes.
  const densest = !mode && Buffer.isBuffer(data) && densestMode(bytes.toString(), undefined);
  return { mode: densest && densest !== MODES.kanji ? densest : MODES.byte, bytes };
}

/**
 * @param {unknown[]} items
 * @param {ToSJIS | undefined} toSJIS
 */
function readSegments(items, toSJIS) {
  checkLength(items.length);
  /** @type {Segment[]} */
  const segments = [];
  let length = 0;
  for (const [index, item] of items.entries()) {
    const segment = readSegment(item, `segments[${index}]`, toSJIS);
    if (!segment) continue;
    segments.push(segment);
    length += segment.bytes.length;
    checkLength(length);
  }
  return { segments, length };
}

module.exports = { checkLength, readSegments };
