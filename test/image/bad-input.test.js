'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { image } = require('nexus-parallel');
const sharp = require('sharp');
const { claimingSize, encodings, plain } = require('./files.js');
const { photo } = require('./photo.js');

const END = Buffer.from('ffd9', 'hex');
const made = encodings(200, 150);

const invalid = (message) => ({ code: 'ERR_NEXUS_INVALID_ARGUMENT', status: 400, message });
const tooLarge = (message) => ({ code: 'ERR_NEXUS_TOO_LARGE', status: 413, message });
const insert = (file, at, bytes) =>
  Buffer.concat([file.subarray(0, at), Buffer.from(bytes), file.subarray(at)]);

test('a format that is not read is named', async () => {
  const svg = '<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>';
  for (const [bytes, name] of [
    [Buffer.from('\0\0\0\x18ftypheic\0\0\0\0mif1heic'), /is HEIC/],
    [await plain(16, 16, 'red', 'avif'), /is AVIF/],
    [await plain(16, 16, 'red', 'tiff'), /is TIFF/],
    [Buffer.from(svg), /is SVG/],
    [Buffer.from(`\ufeff${svg}`, 'utf16le'), /is SVG/],
    [Buffer.from('%PDF-1.7'), /is PDF/],
    [Buffer.from('data:image/png;base64,AAAA'), /data URL/],
    [Buffer.from('hello'), /no known image format/],
    [Buffer.alloc(0), /is empty/],
  ]) {
    await assert.rejects(image.resize(bytes), invalid(name));
    await assert.rejects(image.metadata(bytes), invalid(name));
  }
});

test('a bad argument is named', async () => {
  const file = await plain(4, 4, 'red');
  await assert.rejects(image.resize('photo.jpg'), invalid(/^bytes must be/));
  for (const options of [
    { width: 0 },
    { width: '100' },
    { height: 1.5 },
    { height: 65_501 },
    { fit: 'crop' },
    { format: 'gif' },
    { quality: 101 },
    { background: 'reddish' },
    { background: '#ééé' },
    { background: { r: 256, g: 0, b: 0 } },
    { withoutEnlargement: 1 },
    { maxPixels: 0 },
    { position: 'top' },
  ]) {
    await assert.rejects(image.resize(file, options), invalid(RegExp(Object.keys(options)[0])));
  }
});

test('sizes are refused from the header', async () => {
  const file = (await made)['baseline JPEG'];
  const huge = claimingSize(file, 30_000, 19_043);
  await assert.rejects(image.resize(huge), tooLarge(/30000 × 19043.*268435456.*maxPixels/));
  assert.equal((await image.metadata(huge)).width, 30_000);
  await assert.rejects(image.resize(file, { maxPixels: 29_999 }), tooLarge(/200 × 150/));
  await image.resize(file, { maxPixels: 30_000 });

  const largest = claimingSize((await made)['4:4:4 JPEG'], 65_000, 65_000);
  const unlimited = { maxPixels: Infinity, width: 65_000, height: 10 };
  await assert.rejects(image.resize(largest, unlimited), tooLarge(/MiB of memory/));
  await assert.rejects(image.resize(await plain(2 ** 17 + 1, 1, 'red')), tooLarge(/a side/));
  await assert.rejects(image.resize(file, { width: 60_000 }), tooLarge(/60000 × 45000/));
  const wide = { width: 16_384, height: 1, format: 'webp' };
  await assert.rejects(image.resize(file, wide), tooLarge(/16383/));
});

test('a file that is cut within its pixels is an error', async () => {
  for (const [name, file] of Object.entries(await made)) {
    if (name.startsWith('animated')) continue;
    const start = name.endsWith('JPEG') ? file.indexOf('ffda00', -30_000, 'hex') : 0;
    for (const part of [0.1, 0.3, 0.5, 0.7, 0.9, 0.97]) {
      const cut = file.subarray(
        0,
        Math.round(Math.max(start, 0) * (1 - part) + file.length * part),
      );
      for (const options of [{}, { width: 20 }]) {
        await assert.rejects(image.resize(cut, options), invalid(/truncated/), `${name} ${part}`);
      }
    }
  }
});

test('a cut JPEG is an error even between scans, or with an end marker', async () => {
  const { 'progressive JPEG': progressive, 'baseline JPEG': baseline } = await made;
  const lastScan = progressive.lastIndexOf('ffda', undefined, 'hex');
  for (const file of [
    progressive.subarray(0, lastScan),
    Buffer.concat([progressive.subarray(0, lastScan + 100), END]),
    Buffer.concat([baseline.subarray(0, baseline.length / 2), END]),
    claimingSize(baseline, 200, 300),
  ]) {
    await assert.rejects(image.resize(file), invalid(/truncated/));
  }
});

test('flaws that do the picture no harm are accepted', async (t) => {
  const files = await made;
  const changed = (file, at, value) => Buffer.from(file).fill(value, at, at + 1);
  const scan = (file) => file.lastIndexOf('ffda', undefined, 'hex');
  const jpegFlaws = {
    'no end marker': (file) => file.subarray(0, -2),
    'half an end marker': (file) => file.subarray(0, -1),
    'a video after its end': (file) => insert(file, file.length, files['lossy WebP']),
    'stray bytes before its end': (file) => insert(file, file.length - 2, Buffer.alloc(40, 7)),
    'stray bytes before a table': (file) => insert(file, file.indexOf('ffc4', 0, 'hex'), 'stray'),
    'stray bytes before a scan': (file) => insert(file, scan(file), 'stray'),
    'broken EXIF': (file) => insert(file, 2, Buffer.from('\xff\xe1\0\x0cExif\0\0MM\0*', 'latin1')),
    'a broken profile': (file) =>
      insert(file, 2, Buffer.from('\xff\xe2\0\x14ICC_PROFILE\0\x01\x01oops', 'latin1')),
  };
  for (const [name, flaws] of Object.entries({
    'baseline JPEG': {
      ...jpegFlaws,
      'zeros for scan parameters': (file) => changed(file, scan(file) + 12, 0),
    },
    'progressive JPEG': jpegFlaws,
    'RGB PNG': {
      'no end chunk': (file) => file.subarray(0, -12),
      'bytes after its end': (file) => insert(file, file.length, 'stray'),
      'a bad checksum on a comment': (file) => insert(file, 33, '\0\0\0\x03tEXta\0b1234'),
    },
    'plain GIF': { 'no trailer': (file) => file.subarray(0, -1) },
    'lossy WebP': { 'bytes after its end': (file) => insert(file, file.length, 'stray') },
  })) {
    for (const [flaw, bend] of Object.entries(flaws)) {
      await t.test(`${name} with ${flaw}`, async () => {
        for (const options of [{}, { width: 30 }]) {
          const expected = await image.resize(files[name], options);
          assert(expected.equals(await image.resize(bend(files[name]), options)));
        }
      });
    }
  }
});

test('a PNG whose pixels fail their checksum is an error', async () => {
  const file = await (await photo(30, 20))().png({ compressionLevel: 0 }).toBuffer();
  file[file.length - 30] ^= 1;
  await assert.rejects(sharp(file).toBuffer());
  await assert.rejects(image.resize(file), invalid(/PNG is damaged/));
});
