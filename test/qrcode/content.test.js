'use strict';

const assert = require('node:assert/strict');
const { createHash } = require('node:crypto');
const { test } = require('node:test');
const QRCode = require('nexus-parallel/qrcode');
const oracle = require('qrcode');
const { readPng, scan } = require('../support/images.js');

const describe = ({ modules, segments, ...rest }) => ({
  ...rest,
  modules: { ...modules },
  segments: segments.map((part) => [part.mode, part.data, part.getLength(), part.getBitsLength()]),
});

test('known texts give known symbols', () => {
  for (const [text, version, maskPattern, digest] of [
    ['hello', 1, 0, '19cb2fb2c3452552'],
    ['HELLO WORLD', 1, 0, '4c1240bbfb84568f'],
    ['01234567', 1, 0, '9888766c6b5076a0'],
    ['ABCDE12345678?A1A', 1, 4, 'd290618c7504090b'],
    ['https://example.com/a?id=1234567890', 3, 2, 'f947d7c28d163e84'],
    ['héllo 😀', 1, 3, '57cb57c3dcc3c982'],
  ]) {
    const symbol = QRCode.create(text);
    const hash = createHash('sha256').update(symbol.modules.data).digest('hex').slice(0, 16);
    assert.deepEqual([symbol.version, symbol.maskPattern, hash], [version, maskPattern, digest]);
  }
});

test('create describes a symbol as qrcode does', () => {
  for (const args of [
    ['ABCDE12345678?A1A', { errorCorrectionLevel: 'quartile', version: '8', maskPattern: '3' }],
    [
      'a',
      {
        errorCorrectionLevel: oracle.create('a', { errorCorrectionLevel: 'H' })
          .errorCorrectionLevel,
        version: 2.7,
      },
    ],
    ['a', { errorCorrectionLevel: 'constructor', version: 41, maskPattern: 8 }],
    ['a', { errorCorrectionLevel: 7, version: 'big', maskPattern: '' }],
    [[]],
    [['123', 'ABC', 'abc', '', { data: '' }, { data: 456 }, { data: '漢字', mode: 'kanji' }]],
    [
      [
        { data: '123', mode: 'BYTE' },
        { data: '123', mode: 'Alphanumeric' },
        { data: '1', mode: 'x' },
      ],
    ],
    [[{ data: Buffer.from('123') }, { data: Int8Array.of(-1, 2) }, { data: new ArrayBuffer(2) }]],
    [oracle.create('ABCDE12345678?A1A').segments],
  ]) {
    assert.deepEqual(describe(QRCode.create(...args)), describe(oracle.create(...args)));
  }
});

test('the module matrix can be read and changed', () => {
  const { modules } = QRCode.create('hello', null);
  assert.deepEqual([modules.get(0, 0), modules.get(1, 1), modules.isReserved(0, 0)], [1, 0, 1]);
  modules.xor(0, 0, 1);
  modules.set(20, 20, true, true);
  assert.deepEqual([modules.get(0, 0), modules.get(20, 20), modules.isReserved(20, 20)], [0, 1, 1]);
  assert.equal(QRCode.create('hello').modules.isReserved(20, 20), 0);
});

test('byte segments hold exactly their bytes', async () => {
  const backing = Uint8Array.of(0, 253, 254, 255, 0);
  for (const [data, bytes] of [
    [
      [253, 254, 255],
      [253, 254, 255],
    ],
    [backing.subarray(1, 4), [253, 254, 255]],
    [new DataView(backing.buffer, 1, 3), [253, 254, 255]],
    [Uint8Array.of(7), [7]],
    [Buffer.from('ABC'), [65, 66, 67]],
    [12, [49, 50]],
  ]) {
    for (const mode of ['byte', undefined]) {
      const { bytes: read } = await scan(readPng(await QRCode.toBuffer([{ data, mode }])));
      assert.deepEqual([...read], bytes);
    }
  }
});

test('input is copied before the call returns', async () => {
  const data = Buffer.from('before');
  const pending = QRCode.toBuffer([{ data, mode: 'byte' }]);
  data.fill(0);
  assert.equal((await scan(readPng(await pending))).text, 'before');
});

test('a chosen version whose longer headers leave no room is refused', () => {
  const segments = Array.from({ length: 92 }, () => 'a');
  assert.equal(QRCode.create(segments, { errorCorrectionLevel: 'L' }).version, 9);
  assert.throws(
    () => QRCode.create(segments, { errorCorrectionLevel: 'L', version: 10 }),
    /is: 11\./,
  );
});
