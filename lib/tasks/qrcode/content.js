'use strict';

// Reads what a code is to hold, into Rust's `ContentArgs`.

const { checkFunction } = require('../../checks.js');
const { misuse } = require('../../errors.js');
const { kanjiCodes } = require('./kanji.js');
const { checkLength, readSegments } = require('./segments.js');

/** @import { QRCodeOptions } from '../../../types/qrcode.js' */
/** @import { Arguments } from '../../native/addon.js' */

/**
 * @typedef {object} Content
 * @property {Arguments} args
 * @property {number} length Its size, for the queue's accounts.
 * @property {number} level
 */

/** Each error correction level's code in a symbol's format information. */
const LEVELS = new Map(
  Object.entries({ l: 1, low: 1, m: 0, medium: 0, q: 3, quartile: 3, h: 2, high: 2 }),
);
const MEDIUM = 0;

const LONE_SURROGATE = /\p{Surrogate}/u;

/**
 * Like `qrcode`, takes numeric strings, drops fractions and treats all else as not given.
 * @param {unknown} value
 * @param {number} least
 * @param {number} most
 */
function lenientInteger(value, least, most) {
  if (typeof value !== 'number' && typeof value !== 'string') return undefined;
  const number = typeof value === 'string' && value.trim() === '' ? Number.NaN : Number(value);
  return number >= least && number <= most ? Math.floor(number) : undefined;
}

/** @param {any} level */
function readLevel(level) {
  const code = typeof level === 'string' ? LEVELS.get(level.toLowerCase()) : level?.bit;
  return lenientInteger(code, 0, 3) ?? MEDIUM;
}

/** @param {string} text */
function checkText(text) {
  checkLength(text.length);
  const index = text.search(LONE_SURROGATE);
  if (index >= 0) {
    const message = `The text has half a character (a lone surrogate) at index ${index}`;
    throw misuse(message);
  }
}

/**
 * @param {unknown} data
 * @param {QRCodeOptions} options
 * @returns {Content}
 */
function readContent(data, options) {
  if (data === undefined || data === '') {
    throw misuse('No input text');
  }
  const toSJIS = options.toSJISFunc ? checkFunction('toSJISFunc', options.toSJISFunc) : undefined;
  const level = readLevel(options.errorCorrectionLevel);
  const version = lenientInteger(options.version, 1, 40);
  const mask = lenientInteger(options.maskPattern, 0, 7);

  if (typeof data === 'string') {
    checkText(data);
    const kanji = toSJIS && kanjiCodes(data, toSJIS);
    return { args: { text: data, level, version, mask, kanji }, length: data.length, level };
  }
  if (!Array.isArray(data)) throw misuse('Invalid data');
  const { segments, length } = readSegments(data, toSJIS);
  const list = segments.map(({ mode, bytes }) => ({ mode: mode.bit, bytes }));
  return { args: { segments: list, level, version, mask }, length, level };
}

module.exports = { readContent };
