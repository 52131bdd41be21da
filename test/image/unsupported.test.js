'use strict';

// Files that are valid, but of a kind that cannot be read.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const sharp = require('sharp');
const { image } = require('nexus-parallel');

const create = { width: 16, height: 16, channels: 3, background: 'teal' };

/** A JPEG whose frame header `change` has edited, given the index of its marker. */
async function jpegWith(change) {
  const file = await sharp({ create }).jpeg().toBuffer();
  change(file, file.indexOf('\xff\xc0', 0, 'latin1') + 1);
  return file;
}

for (const [feature, change] of Object.entries({
  '12-bit samples': (file, at) => file.set([0xc1, 0, 17, 12], at),
  'lossless coding': (file, at) => file.set([0xc3, 0, 17, 16], at),
  'arithmetic coding': (file, at) => file.set([0xc9], at),
  'hierarchical coding': (file, at) => file.set([0xc5], at),
  'JPEG-LS coding': (file, at) => file.set([0xf7], at),
  'channels that are subsampled by three': (file, at) => file.set([0x31], at + 10),
})) {
  test(`a JPEG with ${feature} is called unsupported`, async () => {
    await assert.rejects(image.resize(await jpegWith(change), { width: 4 }), {
      message: `This kind of JPEG is not supported: it has ${feature}`,
      status: 400,
    });
  });
}

test('a frame that no JPEG may have is still called damaged', async () => {
  const file = await jpegWith((bytes, at) => bytes.set([0x77], at + 10));
  await assert.rejects(image.resize(file, { width: 4 }), /damaged/);
});

test("a PNG in Apple's encoding is called unsupported", async () => {
  const png = await sharp({ create }).png().toBuffer();
  const chunk = Buffer.from('0000000443674249500020062cb87766', 'hex');
  const file = Buffer.concat([png.subarray(0, 8), chunk, png.subarray(8)]);
  await assert.rejects(
    image.resize(file, { width: 4 }),
    /PNG is not supported: it has Apple's CgBI/,
  );
});
