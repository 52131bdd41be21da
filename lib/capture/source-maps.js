'use strict';

// Leads from compiled code back to the text that the user wrote, by the source maps that Node has.

const { findSourceMap } = require('node:module');
const { fileOf } = require('./files.js');

const BASE64 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';

/** @param {string} url A script's name, or its file. */
function mapOf(url) {
  // Coverage tools make Node keep the maps too, and would count a task's copy as the file.
  return url && !process.env.NODE_V8_COVERAGE ? findSourceMap(url) : undefined;
}

/**
 * Where a position in a script was written. Lines and columns count from 0.
 * @param {string} url
 * @param {number} line
 * @param {number} column
 */
function originalPlace(url, line, column) {
  /** @type {Partial<import('node:module').SourceMapping>} */
  const entry = mapOf(url)?.findEntry(line, column) ?? {};
  const { originalSource, originalLine = 0, originalColumn = 0 } = entry;
  return originalSource
    ? {
        file: fileOf(originalSource) ?? originalSource,
        line: originalLine,
        column: originalColumn,
        isMapped: true,
      }
    : { file: fileOf(url) ?? url, line, column, isMapped: false };
}

/** @param {number} value */
function toVlq(value) {
  let text = '';
  for (let rest = value < 0 ? 1 - value * 2 : value * 2; text === '' || rest > 0; rest >>>= 5)
    text += BASE64[(rest & 31) | (rest > 31 ? 32 : 0)];
  return text;
}

/**
 * The part of a script's map that covers one function, for a copy that starts on a second line.
 * A bundle's whole map would be megabytes for each function.
 * @param {string} url
 * @param {string} expression
 * @param {number} line Where the expression stands in the script.
 * @param {number} column
 * @returns {string | undefined} JSON.
 */
function mapOfExpression(url, expression, line, column) {
  const map = mapOf(url);
  if (!map) return undefined;
  /** @type {string[]} */
  const sources = [];
  let last = [0, 0, 0, 0];
  const lines = expression.split('\n').map((text, index) => {
    last[0] = 0;
    // A frame's position is that of a word or a sign, so each of those gets a segment.
    const segments = [...text.matchAll(/[\p{ID_Continue}$]+|\S/gu)].flatMap(({ index: at }) => {
      /** @type {Partial<import('node:module').SourceMapping>} */
      const entry = map.findEntry(line + index, Math.max(at + (index === 0 ? column : 0), 0));
      const { originalSource, originalLine = 0, originalColumn = 0 } = entry;
      if (!originalSource) return [];
      if (!sources.includes(originalSource)) sources.push(originalSource);
      const fields = [at, sources.indexOf(originalSource), originalLine, originalColumn];
      const segment = fields.map((field, place) => toVlq(field - last[place])).join('');
      last = fields;
      return [segment];
    });
    return segments.join(',');
  });
  return JSON.stringify({ version: 3, sources, names: [], mappings: `;${lines.join(';')}` });
}

module.exports = { mapOf, mapOfExpression, originalPlace };
