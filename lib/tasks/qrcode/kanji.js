'use strict';

// Kanji mode. The caller's `toSJISFunc` can run only on this thread, so its answers are gathered
// here and sent along.

const { misuse } = require('../../errors.js');

/** @typedef {(character: string) => unknown} ToSJIS */

/** The characters for which `qrcode` considers kanji mode unasked. */
const CANDIDATES = /[§¨±´×÷\u0391-\u0451‐―‘’“”‥…※←-↕∥≠★☆\u3000-\u30ff\u4e00-\u9faf\uff00-\uffef]/g;

/**
 * A character's Shift JIS code, if kanji mode can hold it.
 * @param {string} character
 * @param {ToSJIS} toSJIS
 */
function codeOf(character, toSJIS) {
  const code = Number(toSJIS(character));
  const inRange = (code >= 0x8140 && code <= 0x9ffc) || (code >= 0xe040 && code <= 0xebbf);
  return inRange && Number.isInteger(code) && (code & 0xff) >= 0x40 ? code : undefined;
}

/**
 * The characters of a text that may use kanji mode, with their Shift JIS codes.
 * @param {string} text
 * @param {ToSJIS} toSJIS
 * @returns {{ character: string, code: number }[]}
 */
function kanjiCodes(text, toSJIS) {
  return [...new Set(text.match(CANDIDATES))].flatMap((character) => {
    const code = codeOf(character, toSJIS);
    return code === undefined ? [] : [{ character, code }];
  });
}

/**
 * @param {string} text
 * @param {ToSJIS} [toSJIS] If given, each character must also have a code.
 */
function isAllKanji(text, toSJIS) {
  const candidates = text.match(CANDIDATES);
  if (candidates?.length !== text.length) return false;
  return !toSJIS || candidates.every((character) => codeOf(character, toSJIS) !== undefined);
}

/**
 * @param {string} text
 * @param {ToSJIS} toSJIS
 */
function toShiftJIS(text, toSJIS) {
  const codes = [...text].flatMap((character) => {
    const code = codeOf(character, toSJIS);
    if (code !== undefined) return [code >> 8, code & 0xff];
    const message = `Invalid SJIS character: ${character}\nMake sure your charset is UTF-8`;
    throw misuse(message);
  });
  return Uint8Array.from(codes);
}

module.exports = { isAllKanji, kanjiCodes, toShiftJIS };
