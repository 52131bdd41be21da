'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const QRCode = require('nexus-parallel/qrcode');
const oracle = require('qrcode');
const { readPng } = require('../support/images.js');

test('an image is exactly as wide as asked', async () => {
  for (let width = 100; width <= 512; width++) {
    assert.equal((await QRCode.toBuffer('hello', { width })).readUint32BE(16), width);
  }
});

test('the widest image is drawn', async () => {
  const png = await QRCode.toBuffer('hello', { width: 16384, color: { light: '#0000' } });
  assert.equal(png.readUint32BE(16), 16384);
});

test('numeric strings count as numbers, and a width that is none is ignored', async () => {
  for (const [given, meant] of [
    [
      { width: '300', margin: '2' },
      { width: 300, margin: 2 },
    ],
    [{ scale: '3' }, { scale: 3 }],
    [{ width: '100%' }, {}],
  ]) {
    for (const type of ['png', 'svg']) {
      assert.equal(
        await QRCode.toDataURL('a', { ...given, type }),
        await QRCode.toDataURL('a', { ...meant, type }),
      );
    }
  }
});

test('type svg gives SVG, and every other image type PNG', async () => {
  const svg = await oracle.toString('a', { type: 'svg' });
  assert.equal(
    await QRCode.toDataURL('a', { type: 'svg' }),
    `data:image/svg+xml;base64,${btoa(svg)}`,
  );
  assert.equal(String(await QRCode.toBuffer('a', { type: 'svg' })), svg);
  assert.equal(await QRCode.toDataURL('a', { type: 'image/jpeg' }), await QRCode.toDataURL('a'));
  assert.match(await QRCode.toDataURL('a'), /^data:image\/png;base64,iVBOR/);
});

test('rendererOpts give the colour type and pixels of qrcode', async () => {
  for (const rendererOpts of [
    ...[0, 2, 4, 6].map((colorType) => ({ colorType })),
    ...[-1, 0, 1, 9].map((deflateLevel) => ({ deflateLevel, deflateStrategy: 0 })),
  ]) {
    const options = { rendererOpts, color: { dark: '#10305090', light: '#fe8' } };
    const ours = readPng(await QRCode.toBuffer('hello', options));
    assert.equal(ours.colorType, rendererOpts.colorType ?? 3);
    assert(ours.data.equals(readPng(await oracle.toBuffer('hello', options)).data));
  }
  const size = async (deflateLevel) =>
    (await QRCode.toBuffer('hello', { rendererOpts: { deflateLevel } })).length;
  assert((await size(0)) > 3 * (await size(9)));
});

test('text takes an odd margin', async () => {
  const { modules } = QRCode.create('hello');
  for (const margin of [1, 3]) {
    const rows = (await QRCode.toString('hello', { margin }))
      .split('\n')
      .flatMap((line) =>
        ['▀█', '▄█'].map((inked) => [...line].map((cell) => Number(inked.includes(cell)))),
      );
    assert.deepEqual([rows.length, rows[0].length], [22 + 2 * margin, 21 + 2 * margin]);
    const inside = rows.slice(margin, margin + 21).flatMap((row) => row.slice(margin, -margin));
    assert.deepEqual(inside, [...modules.data]);
  }
});

test('a nearly opaque colour stays visible in SVG', async () => {
  assert.match(
    await QRCode.toString('a', { type: 'svg', color: { dark: '#000000fe' } }),
    /stroke-opacity="1.00"/,
  );
});
