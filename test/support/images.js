'use strict';

const fs = require('node:fs');
const { PNG } = require('pngjs');
const zxing = require('zxing-wasm/reader');

// Left to itself, the decoder would download this file.
const wasmBinary = fs.readFileSync(require.resolve('zxing-wasm/reader/zxing_reader.wasm'));
zxing.prepareZXingModule({ overrides: { wasmBinary } });

/** Decodes a PNG, given as bytes or as a data URL, to RGBA. */
function readPng(png) {
  return PNG.sync.read(typeof png === 'string' ? Buffer.from(png.split(',')[1], 'base64') : png);
}

/** What ZXing reads from an image that lies on white: `{ text, bytes }`, or nothing. */
async function scan({ data, width, height }) {
  const flat = new Uint8ClampedArray(data.length).fill(255);
  for (let at = 0; at < data.length; at += 4) {
    const alpha = data[at + 3] / 255;
    for (let channel = at; channel < at + 3; channel++) {
      flat[channel] = data[channel] * alpha + 255 * (1 - alpha);
    }
  }
  for (const isPure of [true, false]) {
    const options = { formats: ['QRCode'], textMode: 'Plain', isPure };
    const [result] = await zxing.readBarcodes({ data: flat, width, height }, options);
    if (result?.isValid) return { text: result.text, bytes: Buffer.from(result.bytes) };
  }
}

module.exports = { readPng, scan };
