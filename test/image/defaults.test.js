'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { image } = require('nexus-parallel');
const sharp = require('sharp');
const { pixel, plain, psnr } = require('./files.js');
const { photo } = require('./photo.js');

const CLEAR = { r: 0, g: 255, b: 0, alpha: 0 };

async function assertPixel(file, [left, top], expected) {
  const found = await pixel(file, left, top);
  assert.equal(found.length, expected.length);
  assert(
    found.every((value, at) => Math.abs(value - expected[at]) <= 3),
    `${found} is not ${expected}`,
  );
}

test('Display P3 becomes sRGB', async () => {
  const file = await sharp(await plain(32, 32, '#e02010'))
    .withIccProfile('p3')
    .jpeg({ quality: 100 })
    .toBuffer();
  const [storedRed] = await sharp(file, { ignoreIcc: true }).raw().toBuffer();
  assert(storedRed < 215);
  await assertPixel(await image.resize(file, { format: 'png' }), [5, 5], [0xe0, 0x20, 0x10]);
});

test('no metadata survives', async () => {
  const file = await (await photo(64, 48))()
    .withExif({ IFD0: { Artist: 'private' }, IFD3: { GPSLatitude: '51/1 30/1 0/1' } })
    .withXmp('<x:xmpmeta xmlns:x="adobe:ns:meta/">private</x:xmpmeta>')
    .withIccProfile('p3')
    .jpeg()
    .toBuffer();
  assert(file.includes('private'));
  for (const format of ['jpeg', 'png', 'webp']) {
    const result = await image.resize(file, { format });
    const { exif, icc, xmp, orientation } = await sharp(result).metadata();
    assert(!(exif || icc || xmp || orientation || result.includes('private')), format);
  }
});

test('the colour of a transparent pixel does not bleed', async () => {
  const stripes = Buffer.alloc(64 * 64 * 4, Buffer.from([255, 0, 0, 255, 0, 255, 0, 0]));
  const raw = { width: 64, height: 64, channels: 4 };
  const file = await sharp(stripes, { raw }).png().toBuffer();
  await assertPixel(await image.resize(file, { width: 16 }), [8, 8], [255, 0, 0, 128]);
});

test('a crop at the same scale changes no pixel', async () => {
  const file = await plain(30, 20, { r: 201, g: 77, b: 13, alpha: 0.02 });
  const result = await image.resize(file, { width: 11, height: 20 });
  assert.deepEqual(await pixel(result, 3, 3), await pixel(file, 3, 3));
});

test('a JPEG shows white, or the background, where the picture was transparent', async () => {
  const file = await plain(32, 32, CLEAR);
  await assertPixel(await image.resize(file, { format: 'jpeg' }), [9, 9], [255, 255, 255]);
  const navy = await image.resize(file, { format: 'jpg', background: 'navy' });
  await assertPixel(navy, [9, 9], [0, 0, 128]);
});

test('bars are black unless a background is given', async () => {
  const file = await plain(64, 16, 'red');
  for (const [options, expected] of [
    [{}, [0, 0, 0]],
    [{ background: '#08f' }, [0, 136, 255]],
    [{ background: 'rgba(0, 0, 255, 0.5)' }, [0, 0, 255, 128]],
    [{ background: { r: 1, g: 2, b: 3, alpha: 0 } }, [1, 2, 3, 0]],
    [{ background: 'transparent', format: 'jpeg' }, [255, 255, 255]],
  ]) {
    const result = await image.resize(file, { width: 64, height: 80, fit: 'contain', ...options });
    await assertPixel(result, [2, 2], expected);
    await assertPixel(result, [32, 40], [255, 0, 0, 255].slice(0, expected.length));
  }
});

test('the longest side keeps its colour when it shrinks to a pixel', async () => {
  for (const size of [
    [2 ** 17, 1],
    [1, 100_003],
  ]) {
    const result = await image.resize(await plain(...size, '#c86432'), {
      width: 1,
      height: 1,
      fit: 'fill',
    });
    await assertPixel(result, [0, 0], [200, 100, 50]);
  }
});

test('JPEGs of every size around a block are written whole, and read back', async () => {
  const sides = [1, 7, 8, 9, 16, 17, 24, 33];
  const source = await plain(40, 40, '#3080c0');
  for (const width of sides) {
    for (const height of sides) {
      const jpeg = await image.resize(source, { width, height, format: 'jpeg' });
      await assertPixel(jpeg, [width - 1, height - 1], [0x30, 0x80, 0xc0]);
      assert((await psnr(jpeg, await image.resize(jpeg, { format: 'png' }))) > 45);
    }
  }
});

test('a first frame that is smaller than its canvas keeps its place', async () => {
  const gif = await plain(10, 10, 'red', 'gif');
  gif.writeUInt16LE(30, 6);
  gif.writeUInt16LE(20, gif.indexOf('2c000000000a000a00', 0, 'hex') + 1);

  const frames = [await plain(10, 10, 'red'), await plain(10, 10, 'blue')];
  const film = sharp(frames, { join: { animated: true } });
  const webp = await film.webp({ lossless: true }).toBuffer();
  webp[webp.indexOf('VP8X') + 12] = 30 - 1;
  webp[webp.indexOf('ANMF') + 8] = 20 / 2;

  for (const file of [gif, webp]) {
    const result = await image.resize(file, { format: 'png' });
    await assertPixel(result, [19, 5], [0, 0, 0, 0]);
    await assertPixel(result, [20, 5], [255, 0, 0, 255]);
  }
});
