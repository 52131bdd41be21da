'use strict';

// Our own parsers, each against a plain statement of what it should do.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const fc = require('fast-check');
const { IO, base64, qrcode } = require('nexus-parallel');
const oracle = require('qrcode');
const { packArguments, unpackArguments } = require('../../lib/remote/format.js');
const { Tag } = require('../../lib/values/tags.js');
const { SEED, effort } = require('./support.js');

const runs = (short, long) => ({ seed: SEED, numRuns: effort(short, long) });
const joined = (piece, maxLength) =>
  fc.array(piece, { maxLength, size: 'max' }).map((pieces) => pieces.join(''));

/** The manual's rules for base64, on Latin-1 text. Gives hexadecimal, or nothing for an error. */
function modelBase64(text) {
  const body = text
    .replace(/^\xef\xbb\xbf/, '')
    .replace(/^[ \t\n\f\r]*data:[^,]*;base64,/i, '')
    .replace(/[ \t\n\f\r]/g, '');
  const isValid = /^([\w+/-]{4})*([\w+/-]{2}(==)?|[\w+/-]{3}=?)?$/.test(body);
  return isValid ? Buffer.from(body, 'base64').toString('hex') : undefined;
}

test('base64 follows its rules, and gives the same bytes or offset however it is cut', async () => {
  const head = fc.constantFrom(
    '',
    '',
    '\xef\xbb\xbf',
    ' data:a/b;base64,',
    'DATA:;BASE64,',
    'data',
  );
  const piece = fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...'AZaz09+/-_', 'QUJD', 'QUJD'.repeat(20)) },
    { weight: 3, arbitrary: fc.constantFrom(...' \t\r\n\f=', '==') },
    fc.constantFrom(...'\v\0:,;\xa0\xef', 'data:', ';base64,'),
  );
  const outcome = (promise) =>
    promise.then(
      (bytes) => bytes.toString('hex'),
      (error) =>
        error.code === 'ERR_NEXUS_INVALID_ARGUMENT' ? error.offset : Promise.reject(error),
    );
  const inPieces = async (bytes, size) => {
    const filter = new IO.Base64DecodeFilter();
    const results = [];
    for (let at = 0; at < bytes.length; at += size) {
      results.push(filter.processSync(bytes.subarray(at, at + size)));
    }
    results.push(filter.processSync(null));
    return Buffer.concat(results.filter(Boolean).map((chunk) => Buffer.from(chunk)));
  };
  const parts = [head, joined(piece, 12), fc.integer({ min: 1, max: 9 })];
  const property = fc.asyncProperty(...parts, async (start, rest, size) => {
    const bytes = Buffer.from(start + rest, 'latin1');
    const whole = await outcome(base64.decode(bytes));
    const expected = modelBase64(start + rest);
    if (expected === undefined) assert(Number.isInteger(whole) && whole <= bytes.length);
    else assert.equal(whole, expected);
    assert.equal(await outcome(inPieces(bytes, size)), whole);
  });
  await fc.assert(property, runs(1000, 30_000));
});

test('QR segments spell the text, and never need a larger symbol than those of qrcode', () => {
  const run = fc
    .tuple(
      fc.constantFrom(...'07AZ $:az\n\0é漢😀\u2028\ufeff', '1A', 'a1', 'A1a'),
      fc.oneof(fc.integer({ min: 1, max: 18 }), fc.integer({ min: 1, max: 3 })),
    )
    .map(([unit, times]) => unit.repeat(times));
  const text = fc.oneof({ weight: 20, arbitrary: joined(run, 10) }, joined(run, 120));
  const property = fc.property(text, fc.constantFrom(...'LMQH'), (content, level) => {
    fc.pre(content !== '' && Buffer.byteLength(content) <= 1273);
    const options = { errorCorrectionLevel: level, maskPattern: 0 };
    const { segments, version } = qrcode.create(content, options);
    const spelled = Buffer.concat(segments.map(({ data }) => Buffer.from(data)));
    assert.deepEqual(spelled, Buffer.from(content));
    for (const { mode, data } of segments) {
      if (mode.id === 'Numeric') assert.match(data, /^\d+$/);
      if (mode.id === 'Alphanumeric') assert.match(data, /^[\dA-Z $%*+./:-]+$/);
    }
    // qrcode drops line separators.
    if (!content.includes('\u2028')) {
      assert(version <= oracle.create(content, options).version);
    }
  });
  fc.assert(property, runs(300, 10_000));
});

/** Damaged bytes give a format error, or values that can be sent again. */
function assertReadOrRefused(bytes) {
  let values;
  const before = process.memoryUsage().arrayBuffers;
  try {
    values = unpackArguments(Buffer.from(bytes).toString('base64'));
  } catch (error) {
    return assert.equal(error.code, 'ERR_NEXUS_FORMAT');
  }
  assert(process.memoryUsage().arrayBuffers < before + 2 ** 24);
  packArguments(values);
}

const HUGE = [0xff, 0xff, 0xff, 0xff, 0x0f];

test('the value codec reads or refuses any run of its own tags', () => {
  const token = fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...Object.values(Tag)).map((tag) => [tag]) },
    { weight: 3, arbitrary: fc.constantFrom([0], [0], [1], [2], HUGE) },
    fc.constantFrom([Tag.STRING, 2, 97], [Tag.ARRAY, 0, ...HUGE], [Tag.COUNT, ...HUGE]),
  );
  const tokens = fc.array(token, { maxLength: 8 });
  const property = fc.property(tokens, (list) => assertReadOrRefused([1, ...list.flat()]));
  fc.assert(property, runs(3000, 200_000));
});

test('the value codec reads or refuses damaged messages', () => {
  const shared = { a: 1 };
  const special = fc.constantFrom(
    ...[/a+/gi, new URL('http://a.test/'), new URLSearchParams('a=b'), Symbol.iterator],
    ...[Buffer.of(1, 2), new ArrayBuffer(2), new DataView(new ArrayBuffer(2)), [shared, shared]],
    Object.assign(new RangeError('a', { cause: shared }), { stack: '' }),
  );
  const value = fc.anything({
    values: [special, fc.string(), fc.double(), fc.nat(), fc.date(), fc.bigInt()],
    ...{ withMap: true, withSet: true, withSparseArray: true, withTypedArray: true, maxDepth: 2 },
  });
  const edit = fc.tuple(
    fc.nat(),
    fc.nat(2),
    fc.array(fc.oneof(fc.nat(30), fc.nat(255)), { maxLength: 2 }),
  );
  const property = fc.property(value, fc.array(edit, { maxLength: 3 }), (original, edits) => {
    const bytes = [...Buffer.from(packArguments([original]), 'base64')];
    for (const [at, removed, added] of edits) bytes.splice(at % bytes.length, removed, ...added);
    assertReadOrRefused(bytes);
  });
  fc.assert(property, runs(1500, 50_000));
});

test('the value codec refuses what no encoder writes, before it costs anything', () => {
  const endless = [Tag.ARRAY, 0, ...HUGE];
  for (const bytes of [
    [Tag.SEEN, 0],
    [Tag.EXTRA, 0],
    [Tag.LINK, 0, Tag.UNDEFINED],
    [Tag.ATOMIC, Tag.COUNT, 1],
    [Tag.ATOMIC, ...endless],
    [Tag.OBJECT, 1, ...endless, Tag.NULL],
    [Tag.OBJECT, 1, Tag.NULL, Tag.NULL],
    [Tag.ARRAY, 1, Tag.STRING, 12, ...Buffer.from('length'), ...endless, 0],
    [Tag.BOXED, Tag.NULL],
    [Tag.ARRAY_BUFFER, Tag.NULL, 0],
    [
      Tag.INSTANCE,
      Tag.OBJECT,
      1,
      Tag.STRING,
      18,
      ...Buffer.from('prototype'),
      Tag.NULL,
      Tag.LIST,
      0,
    ],
  ]) {
    const packed = Buffer.of(1, ...bytes).toString('base64');
    assert.throws(() => unpackArguments(packed), { code: 'ERR_NEXUS_FORMAT' }, String(bytes));
  }
});
