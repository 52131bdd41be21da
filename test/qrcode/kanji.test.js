'use strict';

// In a file of its own, since `qrcode` stays in kanji mode once it has seen a `toSJISFunc`.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const fc = require('fast-check');
const QRCode = require('nexus-parallel/qrcode');
const toSJISFunc = require('nexus-parallel/qrcode/helper/to-sjis');
const oracle = require('qrcode');
const oracleToSJIS = require('qrcode/helper/to-sjis');
const { readPng, scan } = require('../support/images.js');

const modes = (...args) => QRCode.create(...args).segments.map(({ mode }) => mode.id);

test('kanji mode gives the symbols of qrcode', () => {
  const text = fc.string({
    unit: fc.constantFrom(...'漢字点茗かなカナЖ★§×12AB:ab'),
    minLength: 1,
    maxLength: 40,
  });
  const property = fc.property(text, (content) => {
    const [ours, theirs] = [QRCode, oracle].map(({ create }) =>
      create(content, { toSJISFunc: oracleToSJIS }),
    );
    assert.deepEqual(ours.modules.data, theirs.modules.data);
    assert.deepEqual(
      ours.segments.map(({ data }) => data),
      theirs.segments.map(({ data }) => data),
    );
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('kanji scans, from a text and from segments', async () => {
  for (const content of ['点茗かな', ['点茗かな'], [{ data: '点茗かな', mode: 'kanji' }]]) {
    assert.deepEqual(modes(content, { toSJISFunc }), ['Kanji']);
    assert.equal(
      (await scan(readPng(await QRCode.toBuffer(content, { toSJISFunc })))).text,
      '点茗かな',
    );
  }
});

test('a character outside Shift JIS uses byte mode, and later calls are unaffected', () => {
  assert.deepEqual(modes('帅', { toSJISFunc }), ['Byte']);
  assert.deepEqual(modes(['帅'], { toSJISFunc }), ['Byte']);
  assert.deepEqual(modes('点茗'), ['Byte']);
});

test('line separators are kept', () => {
  const [{ data }] = QRCode.create('a\u2028b', { toSJISFunc }).segments;
  assert.equal(Buffer.from(data).toString(), 'a\u2028b');
});

test('insisting on kanji mode for such a character is an error', async () => {
  await assert.rejects(QRCode.toDataURL([{ data: '帅', mode: 'kanji' }], { toSJISFunc }), {
    message: 'Invalid SJIS character: 帅\nMake sure your charset is UTF-8',
    status: 400,
  });
});

test('the helper agrees with that of qrcode on JIS X 0208', () => {
  const differences = [];
  for (let point = 0x80; point <= 0xffff; point++) {
    const character = String.fromCharCode(point);
    const expected = oracleToSJIS(character);
    // Row 0x87 is a vendor's addition.
    if (expected && expected >> 8 !== 0x87 && toSJISFunc(character) !== expected)
      differences.push([character, expected, toSJISFunc(character)]);
  }
  assert.deepEqual(differences, []);
});
