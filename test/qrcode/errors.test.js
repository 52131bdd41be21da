'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { inspect, promisify } = require('node:util');
const fc = require('fast-check');
const { NexusError, qrcode: QRCode } = require('nexus-parallel');
const oracle = require('qrcode');

const INVALID = { name: 'NexusError', code: 'ERR_NEXUS_INVALID_ARGUMENT', status: 400 };
const TOO_LARGE = { name: 'NexusError', code: 'ERR_NEXUS_TOO_LARGE', status: 413 };

test('the errors of qrcode keep their messages, and gain a code and a status', async () => {
  for (const [kind, text, options = {}] of [
    [INVALID, ''],
    [INVALID, null],
    [INVALID, 7],
    [INVALID, {}],
    [INVALID, Buffer.from('a')],
    [INVALID, [{ data: 'a', mode: 'numeric' }]],
    [INVALID, [{ data: '漢', mode: 'alphanumeric' }]],
    [INVALID, 'a', { color: { dark: 'black' } }],
    [INVALID, 'a', { color: { light: true } }],
    [TOO_LARGE, 'a'.repeat(2332)],
    [TOO_LARGE, '1'.repeat(8000)],
    [TOO_LARGE, 'a'.repeat(100), { version: 2 }],
  ]) {
    const { message } = await oracle.toDataURL(text, { ...options }).catch((error) => error);
    for (const toDataURL of [QRCode.toDataURL, promisify(QRCode.toDataURL)]) {
      await assert.rejects(toDataURL(text, options), { ...kind, message });
    }
  }
});

test('what qrcode throws at once is thrown at once', () => {
  for (const name of ['toDataURL', 'toBuffer', 'toString']) {
    assert.throws(() => QRCode[name](), {
      ...INVALID,
      message: 'String required as first argument',
    });
  }
  assert.throws(() => QRCode.create(), { ...INVALID, message: 'No input text' });
  assert.throws(() => QRCode.toFile(1, 'a'), { ...INVALID, message: 'Invalid argument' });
  assert.throws(() => QRCode.toFile('q.png'), { ...INVALID, message: 'Invalid argument' });
  assert.throws(() => QRCode.toFileStream(process.stdout), {
    message: 'Too few arguments provided',
  });
});

test('other bad input is named', async () => {
  for (const [kind, message, text, options] of [
    [INVALID, /lone surrogate\) at index 2/, '😀\ud83d'],
    [INVALID, /segments\[1\] must be/, ['a', null]],
    [INVALID, /segments\[0\] must be/, [{ text: 'a' }]],
    [INVALID, /segments\[0\]\.data\[1\] must be a byte, but is 256/, [{ data: [1, 256] }]],
    [INVALID, /options must be an object/, 'a', 'svg'],
    [INVALID, /scale must be a number above 0, but is -1/, 'a', { scale: -1 }],
    [INVALID, /without a pixel/, 'a', { scale: 0.01 }],
    [INVALID, /margin must be a number/, 'a', { margin: 'wide' }],
    [INVALID, /type must be an image type/, 'a', { type: 'utf8' }],
    [INVALID, /toSJISFunc must be a function/, 'a', { toSJISFunc: true }],
    [INVALID, /colorType must be/, 'a', { rendererOpts: { colorType: 3 } }],
    [INVALID, /deflateLevel must be/, 'a', { rendererOpts: { deflateLevel: 10 } }],
    [INVALID, /signal must be an AbortSignal/, 'a', { signal: new AbortController() }],
    [INVALID, /timeout must be milliseconds/, 'a', { timeout: -1 }],
    [TOO_LARGE, /width is 1000000000, and the limit is 16384/, 'a', { width: 1e9 }],
    [TOO_LARGE, /width is Infinity/, 'a', { width: Infinity, type: 'svg' }],
    [TOO_LARGE, /margin is 1001/, 'a', { margin: 1001 }],
    [TOO_LARGE, /would be 29000 pixels wide/, 'a', { scale: 1000 }],
    [TOO_LARGE, /too big/, 'a'.repeat(2 ** 28)],
    [TOO_LARGE, /too big/, new Array(2 ** 32 - 1)],
    [TOO_LARGE, /too big/, [{ data: new Array(2 ** 32 - 1) }]],
  ]) {
    await assert.rejects(QRCode.toDataURL(text, options), { ...kind, message });
  }
});

test('a colour that is not hexadecimal reaches no output', async () => {
  for (const dark of [
    'red',
    '"><a',
    '#"/><g x',
    '#1234567',
    '12#3',
    '#fff\n',
    '"/><script>alert(1)</script>',
  ]) {
    for (const type of ['svg', 'png']) {
      await assert.rejects(QRCode.toBuffer('a', { type, color: { dark } }), {
        ...INVALID,
        message: /^Invalid hex/,
      });
    }
  }
});

test('any arguments give a result or an error with a 4xx status', async () => {
  const odd = fc.oneof(
    fc.anything({
      withBigInt: true,
      withTypedArray: true,
      withNullPrototype: true,
      withSparseArray: true,
      maxDepth: 1,
    }),
    fc.constantFrom(
      0,
      -0,
      1,
      2,
      21,
      0.3,
      1e-320,
      1e300,
      Number.NaN,
      '#123',
      'svg',
      'terminal',
      Symbol('x'),
    ),
  );
  const some = (keys) => fc.dictionary(fc.constantFrom(...keys), odd, { maxKeys: 3 });
  const options = fc.oneof(
    some([
      'errorCorrectionLevel',
      'version',
      'maskPattern',
      'toSJISFunc',
      'margin',
      'scale',
      'width',
    ]),
    some(['type', 'small', 'inverse', 'color', 'rendererOpts', 'signal']),
    fc.record({
      color: some(['dark', 'light']),
      rendererOpts: some(['colorType', 'deflateLevel']),
    }),
    odd,
  );
  const mode = fc.oneof(odd, fc.constantFrom('numeric', 'alphanumeric', 'byte', 'kanji'));
  const text = fc.oneof(
    fc.constant('a'),
    odd,
    fc.array(fc.record({ data: odd, mode }), { maxLength: 2 }),
  );
  const call = fc.constantFrom('toDataURL', 'toString', 'create');
  const property = fc.asyncProperty(call, text, options, async (name, ...args) => {
    try {
      await QRCode[name](...args);
    } catch (error) {
      assert(error instanceof NexusError && error.status < 500, inspect(error));
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 5000 });
});
