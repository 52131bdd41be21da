'use strict';

// Kinds of JPEG that sharp does not write, and damage that libjpeg alone would let through.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { image } = require('nexus-parallel');
const { claimingSize, pixel } = require('./files.js');
const { photo } = require('./photo.js');

const BASELINE = 0xc0;
const PROGRESSIVE = 0xc2;
const GREY = [128, 128, 128];

const invalid = (message) => ({ code: 'ERR_NEXUS_INVALID_ARGUMENT', status: 400, message });
const segment = (marker, body) => [0xff, marker, 0, body.length + 2, ...body];

/** A scan of zeros, which the tables of `flat` read as empty blocks. */
function scan(channels, { first = 0, last = 63, bits = 0, data = Array(64).fill(0) } = {}) {
  const selectors = channels.flatMap((channel) => [channel + 1, 0]);
  return [...segment(0xda, [channels.length, ...selectors, first, last, bits]), ...data];
}

/** A grey picture of 16 × 16 pixels, with a channel for each pair of sampling factors. */
function flat(frame, sampling, ...rest) {
  const channels = sampling.flatMap((factors, channel) => [channel + 1, factors, 0]);
  // The only code is the bit 0, for "no difference" or "end of block".
  const huffman = (table) => segment(0xc4, [table, 1, ...Array(15).fill(0), 0]);
  return Buffer.from([
    ...[0xff, 0xd8],
    ...segment(0xdb, [0, ...Array(64).fill(1)]),
    ...segment(frame, [8, 0, 16, 0, 16, sampling.length, ...channels]),
    ...huffman(0),
    ...huffman(0x10),
    ...rest.flat(),
    ...[0xff, 0xd9],
  ]);
}

const corner = async (file) => pixel(await image.resize(file, { format: 'png' }), 15, 15);

test('channels may be subsampled by any whole factor', async () => {
  for (const factors of [0x21, 0x12, 0x31, 0x13, 0x41, 0x42]) {
    assert.deepEqual(await corner(flat(BASELINE, [factors, 0x11, 0x11], scan([0, 1, 2]))), GREY);
  }
  const uneven = flat(BASELINE, [0x31, 0x21, 0x21], scan([0, 1, 2]));
  await assert.rejects(image.resize(uneven), invalid(/not supported.*subsampled by three/));
});

test('each channel may have a scan of its own, but none may be missing', async () => {
  const scans = [scan([0]), scan([1]), scan([2])];
  assert.deepEqual(await corner(flat(BASELINE, [0x11, 0x11, 0x11], ...scans)), GREY);
  const colourless = flat(BASELINE, [0x11, 0x11, 0x11], scans[0]);
  await assert.rejects(image.resize(colourless), invalid(/truncated/));
});

test('restart markers have to come in order', async () => {
  const restarting = (...numbers) => {
    const data = [0x3f, ...numbers.flatMap((number) => [0xff, 0xd0 + number, 0x3f])];
    return flat(BASELINE, [0x11], segment(0xdd, [0, 1]), scan([0], { data }));
  };
  assert.deepEqual(await corner(restarting(0, 1, 2)), GREY);
  await assert.rejects(image.resize(restarting(0, 2, 3)), invalid(/restart marker is missing/));
});

test('a progressive file may have 100 scans', async () => {
  const bands = Array.from({ length: 63 }, (_, index) => ({ first: index + 1, last: index + 1 }));
  const scans = [
    scan([0], { last: 0 }),
    ...bands.map((band) => scan([0], { ...band, bits: 0x01 })),
    ...bands.map((band) => scan([0], { ...band, bits: 0x10 })),
  ];
  const withScans = (count) => flat(PROGRESSIVE, [0x11], ...scans.slice(0, count));
  assert.deepEqual(await corner(withScans(100)), GREY);
  await assert.rejects(image.resize(withScans(101)), invalid(/damaged.*more than 100 scans/));
});

test('damage within a scan, and a cut of its last byte, are errors', async () => {
  const picture = await photo(400, 300);
  for (const progressive of [false, true]) {
    const file = await picture().jpeg({ progressive }).toBuffer();
    const at = file.lastIndexOf('ffda', undefined, 'hex') + 100;
    const ones = Buffer.from(file).fill('ff00', at, at + 16, 'hex');
    await assert.rejects(image.resize(ones), invalid(/damaged.*Huffman code/));
    await assert.rejects(image.resize(file.subarray(0, -3)), invalid(/truncated/));
  }
});

test('a side that is too long to decode is still described and held to the limits', async () => {
  const file = flat(BASELINE, [0x11, 0x11, 0x11], scan([0, 1, 2]));
  const wide = claimingSize(file, 65_535, 16);
  assert.equal((await image.metadata(wide)).width, 65_535);
  await assert.rejects(image.resize(wide, { width: 100 }), invalid(/not supported.*65500/));
  await assert.rejects(image.resize(claimingSize(file, 65_535, 65_535)), { status: 413 });
});
