'use strict';

// Files of every kind that is read, ways to bend them, and ways to compare pictures.

const assert = require('node:assert/strict');
const sharp = require('sharp');
const { photo } = require('./photo.js');

/** A photograph in each encoding, by name. */
async function encodings(width, height) {
  const picture = await photo(width, height);
  const ramp = Uint8Array.from({ length: width * height }, (_, at) =>
    Math.min(255, Math.max(0, (600 * (at % width)) / width - 100)),
  );
  const raw = { width, height, channels: 1 };
  const rgba = await picture().joinChannel(ramp, { raw }).png().toBuffer();
  const frames = [await picture().png().toBuffer(), await picture().negate().png().toBuffer()];
  const film = () => sharp(frames, { join: { animated: true } });
  const pipelines = {
    'baseline JPEG': picture().jpeg(),
    '4:4:4 JPEG': picture().jpeg({ chromaSubsampling: '4:4:4' }),
    'progressive JPEG': picture().jpeg({ progressive: true }),
    'mozjpeg JPEG': picture().jpeg({ mozjpeg: true }),
    'grey JPEG': picture().toColourspace('b-w').jpeg(),
    'CMYK JPEG': picture().withIccProfile('cmyk').toColourspace('cmyk').jpeg(),
    'untagged CMYK JPEG': picture().toColourspace('cmyk').jpeg(),
    'Display P3 JPEG': picture().withIccProfile('p3').jpeg(),
    'RGB PNG': picture().png(),
    'RGBA PNG': sharp(rgba).png(),
    'grey PNG': picture().toColourspace('b-w').png(),
    'grey and alpha PNG': sharp(rgba).toColourspace('b-w').png(),
    'palette PNG': sharp(rgba).png({ palette: true, effort: 1 }),
    '2-bit PNG': picture().png({ colours: 4, effort: 1 }),
    '16-bit PNG': sharp(rgba).toColourspace('rgb16').png(),
    'interlaced PNG': picture().png({ progressive: true }),
    'Display P3 PNG': sharp(rgba).withIccProfile('p3').png(),
    'lossy WebP': picture().webp(),
    'lossless WebP': picture().webp({ lossless: true, effort: 0 }),
    'alpha WebP': sharp(rgba).webp(),
    'Display P3 WebP': picture().withIccProfile('p3').webp(),
    'animated WebP': film().webp({ effort: 0 }),
    'plain GIF': picture().gif({ effort: 1 }),
    'transparent GIF': sharp(rgba).gif({ effort: 1, progressive: true }),
    'animated GIF': film().gif({ effort: 1 }),
  };
  const files = {};
  for (const [name, pipeline] of Object.entries(pipelines)) files[name] = await pipeline.toBuffer();
  return files;
}

/** A file of one colour. */
function plain(width, height, background, format = 'png') {
  const channels = background.alpha === undefined ? 3 : 4;
  return sharp({ create: { width, height, channels, background } }).toFormat(format).toBuffer();
}

/** A baseline JPEG whose header claims another size. */
function claimingSize(jpeg, width, height) {
  const file = Buffer.from(jpeg);
  const frame = file.indexOf('ffc00011', 0, 'hex');
  file.writeUInt16BE(height, frame + 5);
  file.writeUInt16BE(width, frame + 7);
  return file;
}

/** The channels of one pixel. */
async function pixel(file, left, top) {
  return [...(await sharp(file).extract({ left, top, width: 1, height: 1 }).raw().toBuffer())];
}

/** Decibels, between two files of one size as they look on grey. */
async function psnr(...files) {
  const [first, second] = await Promise.all(
    files.map((file) =>
      sharp(file).flatten({ background: 'grey' }).raw().toBuffer({ resolveWithObject: true }),
    ),
  );
  assert.deepEqual(first.info, second.info);
  let squares = 0;
  for (let at = 0; at < first.data.length; at++) squares += (first.data[at] - second.data[at]) ** 2;
  return 10 * Math.log10((255 ** 2 * first.data.length) / squares);
}

/** sharp's lossless answer. */
function oracle(file, options) {
  return sharp(file).autoOrient().resize(options).png({ compressionLevel: 0 }).toBuffer();
}

module.exports = { claimingSize, encodings, oracle, pixel, plain, psnr };
