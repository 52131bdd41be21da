'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const fc = require('fast-check');
const format = require('../../lib/remote/format.js');
const stored = require('../fixtures/remote/format-1.json');
const values = require('../fixtures/remote/values.js');

const { packArguments, readJobData, readReply, unpackArguments, writeReply } = format;
const SEEDED = { seed: 7, numRuns: 500 };

const anything = fc.anything({
  stringUnit: 'binary',
  withBigInt: true,
  withBoxedValues: true,
  withMap: true,
  withNullPrototype: true,
  withSet: true,
  withSparseArray: true,
  withTypedArray: true,
});

for (const [name, { args, reply }] of Object.entries(stored.values)) {
  test(`version 1 of ${name} is read`, () => {
    assert.deepEqual(unpackArguments(args), values[name]);
    assert.deepEqual(readReply(Buffer.from(reply, 'base64')), [name !== 'errors', values[name]]);
  });

  test(`${name} are written as in version 1, whichever Node this is`, () => {
    assert.deepEqual(packArguments(values[name]), args);
    assert.equal(writeReply(name !== 'errors', values[name]).toString('base64'), reply);
  });
}

test('the names in Redis are those of version 1', () => {
  assert.equal(format.repliesKey('stored', stored.job.caller), stored.replies);
  assert.equal(format.abortChannel('stored'), stored.aborts);
});

test('any value survives', () => {
  const property = fc.property(anything, (value) => {
    assert.deepEqual(unpackArguments(packArguments([value])), [value]);
    assert.deepEqual(readReply(writeReply(true, value)), [true, value]);
  });
  const examples = [['\ud800\0"'.repeat(20_000)], [Buffer.alloc(100_000, 'bytes')]];
  fc.assert(property, { ...SEEDED, examples });
});

test('bytes that are cut short or run on are refused', () => {
  const property = fc.property(anything, fc.nat(), (value, cut) => {
    const bytes = Buffer.from(packArguments([value]), 'base64');
    for (const wrong of [bytes.subarray(0, cut % bytes.length), Buffer.concat([bytes, bytes])]) {
      assert.throws(() => unpackArguments(wrong.toString('base64')), {
        code: 'ERR_NEXUS_FORMAT',
      });
    }
  });
  fc.assert(property, SEEDED);
});

test('a damaged byte gives a list or a format error', () => {
  const samples = Object.values(stored.values).map(({ args }) => args);
  const damage = [fc.constantFrom(...samples), fc.nat(), fc.nat(255)];
  const property = fc.property(...damage, (text, at, byte) => {
    const bytes = Buffer.from(text, 'base64');
    bytes[at % bytes.length] = byte;
    try {
      assert(Array.isArray(unpackArguments(bytes.toString('base64'))));
    } catch (error) {
      assert.equal(error.code, 'ERR_NEXUS_FORMAT');
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 3000 });
});

test('a typed array that this Node lacks is named, and no other global stands in for one', () => {
  const text = packArguments([Int16Array.of(1)]);
  for (const kind of ['Int99Array', 'setTimeout']) {
    const args = btoa(atob(text).replace('Int16Array', kind));
    assert.throws(() => unpackArguments(args), {
      code: 'ERR_NEXUS_FORMAT',
      message: new RegExp(`has no typed array "${kind}"`),
    });
  }
});

test('another version is refused by its number', () => {
  assert.throws(() => readJobData({ ...stored.job, v: 2 }), /job has format version 2.*Upgrade/);
  const [succeeded, error] = readReply(Buffer.of(2, 1, 0));
  assert.equal(succeeded, false);
  assert.match(error.message, /reply has format version 2.*Upgrade/);
});

test('a malformed job or reply is a format error', () => {
  for (const change of [{ task: 1 }, { module: null }, { args: [] }, { timeout: '1' }]) {
    assert.throws(() => readJobData({ ...stored.job, ...change }), { code: 'ERR_NEXUS_FORMAT' });
  }
  for (const bytes of [[], [1], [1, 1], [1, 1, 255], [1, 1, 0, 0]]) {
    const [succeeded, error] = readReply(Buffer.from(bytes));
    assert.deepEqual([succeeded, error.code], [false, 'ERR_NEXUS_FORMAT']);
  }
});
