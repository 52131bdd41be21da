'use strict';

const assert = require('node:assert/strict');
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { test } = require('node:test');
const fc = require('fast-check');
const { IO, transcode } = require('nexus-parallel');
const { isWine } = require('../support/platform.js');
const { feed, file } = require('../support/streams.js');
const { runOnHost } = require('../support/wine.js');

const SEEDED = { seed: 1, numRuns: 200 };
const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const hasIconv = isWine || spawnSync('iconv', ['--version']).status === 0;
const needsIconv = { skip: !hasIconv && 'needs iconv' };

async function iconv(input, from, to) {
  const args = ['-f', from, '-t', to];
  if (!isWine) return execFileSync('iconv', args, { input });
  const converted = file();
  await runOnHost('iconv', [...args, '-o', converted, file(input)]);
  return fs.readFileSync(converted);
}

const ALL = 'a\0\r\né€語😻\u{10ffff}';
for (const [encoding, letters] of Object.entries({
  'UTF-16LE': ALL,
  'UTF-16BE': ALL,
  'UTF-32LE': ALL,
  'UTF-32BE': ALL,
  'ISO-8859-1': 'a\x80\x9féÿ',
  ASCII: 'a\0\x7f',
  CP1252: 'a€œé',
  'ISO-8859-15': 'a€Ž',
  'KOI8-R': 'aжЯ',
  CP932: 'a\\日本ｶ～',
  'EUC-JP': 'a日本ｶ',
  'ISO-2022-JP': 'a日本',
  GB18030: 'a中é😻',
  BIG5: 'a中文',
  CP949: 'a한똠',
})) {
  test(`${encoding} matches iconv both ways, however it is cut`, needsIconv, async () => {
    const [text] = fc.sample(
      fc.string({ unit: fc.constantFrom(...letters), minLength: 9000, maxLength: 9000 }),
      { ...SEEDED, numRuns: 1 },
    );
    const utf8 = Buffer.from(text);
    const encoded = await iconv(utf8, 'UTF-8', encoding);
    for (const [input, from, to, expected] of [
      [utf8, 'UTF-8', encoding, encoded],
      [encoded, encoding, 'UTF-8', utf8],
    ]) {
      assert.deepEqual(await transcode(input, from, to, { fatal: true }), expected);
      const filter = new IO.EncodingConversionFilter(from, to);
      const same = (cuts) => feed(filter, input, cuts).equals(expected);
      fc.assert(fc.property(sizes, same), { ...SEEDED, numRuns: 2 });
    }
  });
}

test('any bytes decode as UTF-8 the way Node decodes them, however they are cut', () => {
  const piece = fc.oneof(
    fc.uint8Array({ maxLength: 3 }),
    fc
      .constantFrom(...ALL, 'plain text of some length', '日本語の長い文章です')
      .map((text) => Buffer.from(text)),
  );
  const bytes = fc.array(piece, { maxLength: 30 }).map((pieces) => Buffer.concat(pieces));
  const check = (input, cuts) => {
    const text = input.toString();
    for (const each of [cuts, [Infinity]]) {
      assert.deepEqual(
        feed(new IO.EncodingConversionFilter('utf8', 'utf16le'), input, each),
        Buffer.from(text, 'utf16le'),
      );
    }
    assert.equal(feed(new IO.UTF8StringFilter(), input, cuts).toString(), text);
  };
  fc.assert(fc.property(bytes, sizes, check), { ...SEEDED, numRuns: 1000 });
});

test('substitutes, byte order marks and the two meanings of byte 80', async () => {
  for (const [input, from, to, expected, options] of [
    ['80', 'windows-1252', 'utf-16be', '20ac'],
    ['80', 'ISO-8859-1', 'utf-16be', '0080'],
    ['80', 'us-ascii', 'utf-16be', 'fffd'],
    ['f09f98bb 41', 'utf8', 'cp1252', '3f 41'],
    ['f09f98bb 41', 'utf8', 'latin1', '3f 41'],
    ['00d8 4100', 'utf16le', 'utf8', 'efbfbd 41'],
    ['00001100 41', 'utf32le', 'utf8', 'efbfbd efbfbd'],
    ['', 'utf8', 'utf16', ''],
    ['fffe41', 'windows-1252', 'utf8', 'c3bf c3be 41'],
    ['efbbbf 41', 'utf8', 'utf16le', 'fffe 4100'],
    ['efbbbf 41 efbbbf', 'utf8', 'utf16le', '4100 fffe', { bom: 'strip' }],
    ['efbbbf 41', 'utf8', 'latin1', '41', { fatal: true }],
    ['efbbbf 41', 'utf8', 'utf16', 'fffe 4100'],
    ['efbbbf 41', 'utf8', 'utf8', 'efbbbf 41', { bom: 'add' }],
    ['41', 'utf8', 'utf32be', '0000feff 00000041', { bom: 'add' }],
    ['feff 0041', 'utf-16', 'utf8', '41'],
    ['4100', 'utf-16', 'utf8', '41'],
    ['0000feff 00000041', 'UTF-32', 'utf8', '41'],
  ]) {
    const message = `${input} from ${from} to ${to}`;
    assert.deepEqual(await transcode(hex(input), from, to, options), hex(expected), message);
    assert.deepEqual(
      feed(new IO.EncodingConversionFilter(from, to, options), hex(input), [1]),
      hex(expected),
      message,
    );
  }
});

test('fatal names the offset in the input', async () => {
  for (const [input, from, to, offset] of [
    ['41 c3a9 ff', 'utf8', 'utf16le', 3],
    ['41 e282', 'utf8', 'utf8', 1],
    ['4100 00d8 4100', 'utf16le', 'utf8', 2],
    ['41 80', 'ascii', 'utf8', 1],
    ['efbbbf c3a9 e282ac ff', 'utf8', 'latin1', 5],
    ['41 93fa', 'shift_jis', 'cp1252', 1],
    [`${'c3a9'.repeat(50_000)} f09f98bb`, 'utf8', 'cp1252', 100_000],
  ]) {
    const expected = { code: 'ERR_NEXUS_INVALID_ARGUMENT', status: 400, offset };
    await assert.rejects(transcode(hex(input), from, to, { fatal: true }), expected);
    assert.throws(
      () => feed(new IO.EncodingConversionFilter(from, to, { fatal: true }), hex(input), [7]),
      expected,
    );
  }
});

test('labels come in many spellings, and unknown ones are named', async () => {
  for (const label of [
    'UTF8',
    ' utf-8 ',
    'Latin-1',
    'ISO_8859-2',
    'iso885915',
    'latin9',
    'WIN1251',
    'Shift-JIS',
    'sjis',
    'euckr',
    'koi8r',
    'MacRoman',
    'gb2312',
    'cp866',
  ]) {
    assert.equal(String(await transcode(Buffer.from('a'), label, 'utf8')), 'a', label);
  }
  for (const label of ['utf-7', 'iso-2022-kr', 'replacement', '']) {
    assert.throws(() => new IO.EncodingConversionFilter('utf8', label), /There is no encoding/);
  }
  await assert.rejects(transcode('text', 'utf8', 'utf16le'), /bytes must be a Buffer/);
});

test('a filter that has failed refuses more, until the end readies it', async () => {
  const filter = new IO.EncodingConversionFilter('utf8', 'utf8', { fatal: true });
  for (const chunk of [hex('ff'), hex('41'), null])
    await assert.rejects(filter.process(chunk), { offset: 0 });
  assert.deepEqual(await filter.process(hex('41')), Uint8Array.of(0x41).buffer);
});

test('UTF8StringFilter joins surrogates, keeps NUL and honours views', async () => {
  const filter = new IO.UTF8StringFilter();
  assert.deepEqual(feed(filter, '\uD83D\uDE3B', [1]), hex('f09f98bb'));
  assert.equal(
    await filter.process(new DataView(Uint8Array.of(1, 65, 0, 66, 1).buffer, 1, 3)),
    'A\0B',
  );
  assert.equal(await filter.process(null), null);
});

test('LineFilter passes whole lines only, and loses nothing', () => {
  const field = fc.constantFrom('', 'é', '"a\nb"', '"say ""\r\n"""');
  const rows = fc.array(fc.array(field).map((fields) => `${fields}\r\n`));
  const check = (lines, last, size, asBytes) => {
    const text = `\ufeff${lines.join('')}${last}`;
    const input = asBytes ? Buffer.from(text) : text;
    const filter = new IO.LineFilter({ quote: '"' });
    let passed = '';
    for (let at = 0; at < input.length; at += size) {
      passed += Buffer.from(filter.processSync(input.slice(at, at + size)));
      assert(passed === '' || (passed.endsWith('\n') && passed.split('"').length % 2 === 1));
    }
    assert.equal(passed + Buffer.from(filter.processSync(null) ?? ''), text);
  };
  fc.assert(fc.property(rows, field, fc.integer({ min: 1, max: 20 }), fc.boolean(), check), SEEDED);
  assert.throws(() => feed(new IO.LineFilter({ maxLength: 4 }), 'ab\ncdefg', [2]), {
    code: 'ERR_NEXUS_TOO_LARGE',
  });
});
