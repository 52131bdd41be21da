'use strict';

// The same pictures as sharp gives.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const fc = require('fast-check');
const { image } = require('nexus-parallel');
const sharp = require('sharp');
const { encodings, oracle, plain, psnr } = require('./files.js');
const { photo } = require('./photo.js');

const FITS = ['cover', 'contain', 'fill', 'inside', 'outside'];

async function assertAlike(file, options, label) {
  const ours = await image.resize(file, { ...options, format: 'png' });
  const decibels = await psnr(ours, await oracle(file, options));
  assert(decibels >= 35, `${label} ${JSON.stringify(options)}: ${decibels} dB`);
}

test('every encoding is described and decoded as sharp does it', async (t) => {
  for (const [name, file] of Object.entries(await encodings(643, 431))) {
    await t.test(name, async () => {
      const { format, width, height, hasAlpha } = await sharp(file).metadata();
      const expected = { format, width, height, hasAlpha, orientation: 1 };
      // sharp counts the transparency of later frames too.
      if (name === 'animated GIF') expected.hasAlpha = false;
      assert.deepEqual(await image.metadata(file), expected);
      for (const options of [{}, { width: 400 }, { width: 150, height: 150 }, { height: 80 }]) {
        await assertAlike(file, options, name);
      }
      const result = await sharp(await image.resize(file, { width: 9 })).metadata();
      assert.equal(result.format, format === 'gif' ? 'png' : format);
    });
  }
});

test('every fit shows the same part of the picture, at every scale', async () => {
  const picture = await photo(1501, 1003);
  for (const format of ['jpeg', 'png', 'webp']) {
    const file = await picture().toFormat(format).toBuffer();
    for (const fit of FITS) {
      for (const [width, height] of [
        [720, 720],
        [301, 120],
        [100, 101],
      ]) {
        await assertAlike(file, { width, height, fit }, format);
      }
    }
  }
});

test('hard edges stay in place however the size rounds, up or down', async () => {
  const picture = await photo(360, 239);
  const file = await picture().sharpen({ sigma: 1, m1: 6, m2: 6 }).png().toBuffer();
  for (const width of [99, 100, 101, 139, 140, 359, 361, 400, 721]) {
    await assertAlike(file, { width }, 'png');
  }
});

test('an enlargement is alike for every fit', async () => {
  const file = await (await photo(300, 200))().png().toBuffer();
  for (const fit of FITS) await assertAlike(file, { width: 700, height: 500, fit }, 'png');
  await assertAlike(file, { width: 200, height: 500, fit: 'fill' }, 'png');
});

test('each orientation comes out upright, with the same crop and bars', async () => {
  const picture = await photo(451, 300);
  for (const format of ['jpeg', 'png', 'webp']) {
    for (let orientation = 1; orientation <= 8; orientation++) {
      const file = await picture().withMetadata({ orientation }).toFormat(format).toBuffer();
      const [width, height] = orientation < 5 ? [451, 300] : [300, 451];
      const expected = { format, width, height, hasAlpha: false, orientation };
      assert.deepEqual(await image.metadata(file), expected);
      for (const fit of ['cover', 'contain']) {
        await assertAlike(file, { width: 120, height: 101, fit }, `${format} ${orientation}`);
      }
    }
  }
});

test('any request gives the dimensions that sharp gives', async () => {
  const side = (max) => fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max }));
  const options = fc.record(
    {
      width: side(150),
      height: side(150),
      fit: fc.constantFrom(...FITS),
      withoutEnlargement: fc.boolean(),
    },
    { requiredKeys: ['fit'] },
  );
  const format = fc.constantFrom('jpeg', 'png', 'webp');
  const agree = async (width, height, format, options) => {
    const file = await plain(width, height, 'teal', format);
    const sizeOf = (png) => [png.readUInt32BE(16), png.readUInt32BE(20)];
    const ours = await image.resize(file, { ...options, format: 'png' });
    assert.deepEqual(sizeOf(ours), sizeOf(await oracle(file, options)));
  };
  const property = fc.asyncProperty(side(400), side(400), format, options, agree);
  await fc.assert(property, { seed: 1, numRuns: 600 });
});

test('lossy files are as good and as small as those of sharp', async () => {
  const picture = await photo(333, 217);
  const file = await picture().png().toBuffer();
  for (const format of ['jpeg', 'webp']) {
    for (const quality of [30, 80, 95]) {
      const ours = await image.resize(file, { format, quality });
      const theirs = await picture().toFormat(format, { quality }).toBuffer();
      const label = `${format} at ${quality}`;
      assert(Math.abs(ours.length / theirs.length - 1) < 0.1, label);
      assert((await psnr(ours, file)) > (await psnr(theirs, file)) - 0.5, label);
    }
  }
});
