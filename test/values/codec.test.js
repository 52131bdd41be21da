'use strict';

const assert = require('node:assert/strict');
const { createSecretKey } = require('node:crypto');
const { EventEmitter } = require('node:events');
const querystring = require('node:querystring');
const { test } = require('node:test');
const { runInNewContext } = require('node:vm');
const fc = require('fast-check');
const { decode } = require('../../lib/values/decoder.js');
const { NO_LINKS, encode } = require('../../lib/values/encoder.js');
const { output } = require('../support/child.js');

const copy = (value) => decode(encode(value, 'value', NO_LINKS), []);

test('any data comes back equal', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({
      unit: fc.nat(0xffff).map((code) => String.fromCharCode(code)),
      maxLength: 40,
      size: 'max',
    }),
  );
  const anything = fc.anything({
    key: fc.oneof(text, fc.constantFrom('__proto__', 'constructor', 'length', '0')),
    values: [
      text,
      fc.double(),
      fc.integer(),
      fc.maxSafeNat(),
      fc.boolean(),
      fc.constantFrom(null, undefined),
      fc.date({ noInvalidDate: true }),
    ],
    withBigInt: true,
    withBoxedValues: true,
    withMap: true,
    withSet: true,
    withNullPrototype: true,
    withSparseArray: true,
    withTypedArray: true,
  });
  fc.assert(
    fc.property(anything, (value) => assert.deepEqual(copy(value), value)),
    { seed: 5, numRuns: 3000 },
  );
});

test('particular kinds come back equal', () => {
  for (const value of [
    [-0, 2 ** 32 - 1, 2 ** 32, Symbol.for('a'), Symbol.iterator],
    { [Symbol.for('gt')]: 1 },
    'é'.repeat(100_000),
    Array.from({ length: 100_000 }, (_, index) => `item ${index}`),
    /a(?<b>b)/giu,
    'ab'.match(/(?<first>a)/),
    Object.assign(new Array(2), { 1: 'hole before', name: 'extra' }),
    [
      new URL('https://example.com/?a=1'),
      Buffer.alloc(0),
      new DataView(new ArrayBuffer(3)),
      new ArrayBuffer(40_000),
    ],
    querystring.parse('a=1&a=2'),
    new AggregateError([new RangeError('a')], 'b', { cause: { code: 1 } }),
  ]) {
    assert.deepEqual(copy(value), value);
  }
  assert.equal(copy(new URLSearchParams('a=1')).get('a'), '1');
  assert(Number.isNaN(copy(new Date(Number.NaN)).getTime()));
  assert.deepEqual(copy(runInNewContext('({ a: [new Map([[1, new Date(0)]])] })')), {
    a: [new Map([[1, new Date(0)]])],
  });
});

test('cycles and shared references keep their shape', () => {
  const shared = [Buffer.from('a'), new Date(), Object(1), new Error('e'), new Set()];
  const value = {
    handles: [new SharedArrayBuffer(1), createSecretKey('k', 'utf8')],
    first: shared,
    again: [...shared],
  };
  value.self = value;
  shared[3].self = shared[3];
  const result = copy(value);
  assert.equal(result.self, result);
  assert.equal(result.first[3].self, result.first[3]);
  assert(result.first.every((item, index) => item === result.again[index]));
});

test('a small Buffer brings no other bytes of the pool', () => {
  const result = copy(Buffer.from('hi'));
  assert.deepEqual([result, result.buffer.byteLength], [Buffer.from('hi'), 2]);
});

test('errors keep what they show, also through their prototype', () => {
  class Failure extends TypeError {
    #status = 422;
    get status() {
      return this.#status;
    }
  }
  Failure.prototype.name = 'Failure';
  const original = Object.assign(new Failure('no'), {
    request: { events: new EventEmitter() },
    after: [1],
  });
  const error = copy(original);
  assert(error instanceof TypeError);
  assert.deepEqual(
    [error.name, error.status, error.stack, error.request, error.after],
    ['Failure', 422, original.stack, '[Object]', [1]],
  );

  const abort = copy(AbortSignal.abort().reason);
  assert.deepEqual(
    [abort instanceof DOMException, abort.name, abort.code, abort.message],
    [true, 'AbortError', 20, 'This operation was aborted'],
  );
});

test('what cannot cross is named, with its place', () => {
  class Thing {
    method() {}
  }
  for (const [value, message] of [
    [{ a: [0, { 'b c': () => {} }] }, 'value.a[1]["b c"] is a function'],
    [new Map([['key', Promise.resolve()]]), 'value.key is an instance of Promise'],
    [[new WeakMap()], 'value[0] is an instance of WeakMap'],
    [{ out: process.stdout }, 'value.out is an instance of'],
    [Symbol('a'), 'value is a symbol'],
    [new Proxy({}, {}), 'value is a Proxy'],
    [new Thing(), 'value is an instance of Thing that only this thread has'],
    [Object.create({ inherited: 1 }), 'value is an object that inherits'],
    [[].values(), 'value is an instance of Array Iterator'],
    [new AbortController().signal, 'value is an instance of AbortSignal'],
    [new Intl.NumberFormat(), 'value is an instance of NumberFormat'],
  ]) {
    assert.throws(
      () => copy(value),
      (error) => error.code === 'ERR_NEXUS_UNCLONEABLE' && error.message.startsWith(message),
      message,
    );
  }
});

test('nesting has a limit', () => {
  const nest = (depth) => Array.from({ length: depth }).reduce((inner) => new Map([[1, inner]]), 0);
  assert.equal(copy(nest(1000)).size, 1);
  assert.throws(() => copy(nest(1001)), {
    code: 'ERR_NEXUS_TOO_LARGE',
    message: /over 1000 levels/,
  });
});

test('on a short stack, the deepest maps still cross, and a long chain of causes is cut', async () => {
  const script = `const { decode } = require('./lib/values/decoder.js');
    const { NO_LINKS, encode } = require('./lib/values/encoder.js');
    const nest = (wrap) => Array.from({ length: 1000 }).reduce(wrap, 0);
    const copy = (value) => decode(encode(value, 'value', NO_LINKS), []);`;
  const run = (kilobytes, code) =>
    output(process.execPath, [`--stack-size=${kilobytes}`, '-p', script + code]);
  // V8 gives JavaScript 864 KB on arm64, and 984 KB on x64.
  assert.equal(await run(800, 'String(copy(nest((inner) => new Map([[1, inner]]))).size)'), '1');
  const chain = "copy(nest((cause, _, n) => new Error('step ' + n, { cause }))).cause.message";
  assert.equal(await run(300, chain), 'step 998');
});

test('a getter may itself encode', () => {
  assert.deepEqual(
    copy({
      before: 'x',
      get inner() {
        return copy(['y']);
      },
      after: 'z',
    }),
    { before: 'x', inner: ['y'], after: 'z' },
  );
});
