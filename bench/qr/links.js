'use strict';

const assert = require('node:assert/strict');
const jsQR = require('jsqr');
const { PNG } = require('pngjs');

/**
 * A link of 70 characters, different for each index. `links.lua` makes the same ones for wrk.
 * @param {number} index
 */
function link(index) {
  return `https://example.com/tickets/checkin?event=spring-gala&seat=r${index.toString(16).padStart(9, 'a')}x`;
}

/** @param {string} dataURL */
function readImage(dataURL) {
  return PNG.sync.read(Buffer.from(dataURL.split(',')[1], 'base64'));
}

/**
 * @param {string} dataURL
 * @param {string} text
 */
function assertScansAs(dataURL, text) {
  const { data, width, height } = readImage(dataURL);
  assert.equal(width, 180);
  assert.equal(jsQR(new Uint8ClampedArray(data), width, height)?.data, text);
}

module.exports = { assertScansAs, link, readImage };
