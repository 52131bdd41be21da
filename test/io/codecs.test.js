'use strict';

const assert = require('node:assert/strict');
const { createHash, randomBytes } = require('node:crypto');
const { test } = require('node:test');
const zlib = require('node:zlib');
const fc = require('fast-check');
const { IO, base64, hash, stats } = require('nexus-parallel');
const { until } = require('../support/probes.js');
const { feed, memorySink, sampleText, streamOf } = require('../support/streams.js');

const bytes = fc.uint8Array({ maxLength: 300, size: 'max' }).map((array) => Buffer.from(array));
const sizes = fc.array(fc.integer({ min: 1, max: 70 }), { minLength: 1 });
const forAnyCuts = (check) => fc.assert(fc.asyncProperty(bytes, sizes, check), { seed: 1 });

test('hashes match node:crypto, whole, chained and in chunks', () =>
  forAnyCuts(async (input, cuts) => {
    for (const name of ['sha256', 'sha512', 'sha1', 'md5']) {
      const once = (data) => createHash(name).update(data).digest();
      assert.deepEqual(await hash(name, input), once(input));
      assert.deepEqual(await hash(name, input, { iterations: 3 }), once(once(once(input))));
      const filter = new IO.HashFilter(name);
      assert.deepEqual(feed(filter, input, cuts), input);
      assert.equal(filter.digest('hex'), once(input).toString('hex'));
    }
  }));

test('BLAKE3, long chains, and what hash refuses', async () => {
  assert.equal(
    await hash('BLAKE3', '', { encoding: 'hex' }),
    'af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262',
  );
  assert.deepEqual(
    await hash('blake3', 'a', { iterations: 2 }),
    await hash('blake3', await hash('blake3', 'a')),
  );
  let expected = 'é';
  for (let n = 0; n < 9000; n++) expected = createHash('sha256').update(expected).digest();
  assert.deepEqual(await hash('SHA-256', 'é', { iterations: 9000 }), expected);
  for (const args of [
    ['crc', ''],
    ['md5', 7],
    ['md5', '', { iterations: 0 }],
    ['md5', '', { encoding: 'utf8' }],
    ['md5', '', 'hex'],
  ]) {
    await assert.rejects(hash(...args), { code: 'ERR_NEXUS_INVALID_ARGUMENT' });
  }
  assert.throws(() => new IO.HashFilter('md5').digest(), { code: 'ERR_NEXUS_INVALID_STATE' });
});

test('a chain of hashes stops midway', async () => {
  await assert.rejects(hash('sha256', '', { iterations: 1e15, timeout: 20 }), {
    code: 'ERR_NEXUS_TIMEOUT',
  });
  await until(() => stats().running === 0);
});

test('base64 matches Buffer, whole and in chunks', () =>
  forAnyCuts(async (input, cuts) => {
    for (const url of [false, true]) {
      const text = input.toString(url ? 'base64url' : 'base64');
      assert.equal(await base64.encode(input, { url }), text);
      assert.equal(String(feed(new IO.Base64EncodeFilter({ url }), input, cuts)), text);
      const saved = `\ufeff${text.replace(/.{19}/g, '$&\r\n')}\n`;
      assert.deepEqual(await base64.decode(saved), input);
      assert.deepEqual(feed(new IO.Base64DecodeFilter(), Buffer.from(saved), cuts), input);
    }
  }));

test('base64 takes data URLs, and names the offset of anything wrong', async () => {
  assert.equal(String(await base64.decode('data:text/plain;charset=utf-8;base64,aGk=')), 'hi');
  assert.deepEqual(await base64.decode('data'), Buffer.from('data', 'base64'));
  for (const [text, offset] of Object.entries({
    'SQ==QU0=': 4,
    'aGV!sbG8=': 3,
    aGVsb: 5,
    'SQ=': 3,
    'S===': 1,
    'data:,hi': 0,
  })) {
    await assert.rejects(base64.decode(text), { code: 'ERR_NEXUS_INVALID_ARGUMENT', offset });
  }
});

test('gzip and gunzip agree with node:zlib, in any chunks', () =>
  forAnyCuts(async (input, cuts) => {
    assert.deepEqual(zlib.gunzipSync(feed(new IO.GzipFilter(), input, cuts)), input);
    const members = Buffer.concat([zlib.gzipSync(input), zlib.gzipSync('+'), Buffer.alloc(3)]);
    assert.deepEqual(
      feed(new IO.GunzipFilter(), members, cuts),
      Buffer.concat([input, Buffer.from('+')]),
    );
  }));

test('gzip on many threads gives the same one member as on one', async () => {
  const text = Buffer.from(sampleText(100_000));
  for (const [input, level] of [
    [text, 6],
    [text.subarray(0, 2 ** 21), 0],
    [randomBytes(300_000), 1],
  ]) {
    const sink = memorySink();
    await streamOf(input, new IO.GzipFilter({ level })).pipe(sink);
    assert(sink.bytes().equals(feed(new IO.GzipFilter({ level }), input, [70_001])));
    assert(zlib.inflateRawSync(sink.bytes().subarray(10)).equals(input));
    assert(zlib.gunzipSync(sink.bytes()).equals(input));
  }
});

test('gunzip refuses what is cut, damaged, foreign or too large', () => {
  const packed = zlib.gzipSync('hello');
  const gunzip = (input, options) => () => feed(new IO.GunzipFilter(options), input, [3]);
  for (let end = 0; end < packed.length; end++)
    assert.throws(gunzip(packed.subarray(0, end)), /ends too early/);
  assert.throws(
    gunzip(Buffer.from(packed).fill(0, packed.length - 8, packed.length - 4)),
    /damaged/,
  );
  assert.throws(gunzip(Buffer.concat([packed, Buffer.from('x')])), { offset: packed.length });
  assert.throws(gunzip(packed, { maxOutput: 4 }), { code: 'ERR_NEXUS_TOO_LARGE' });
  assert.equal(String(gunzip(packed, { maxOutput: 5 })()), 'hello');
});

test('a stream gets what gunzip grows a thousandfold in small chunks', async () => {
  const lengths = [];
  for await (const chunk of streamOf(zlib.gzipSync(Buffer.alloc(3e7)), new IO.GunzipFilter()))
    lengths.push(chunk.byteLength);
  assert.equal(
    lengths.reduce((sum, length) => sum + length),
    3e7,
  );
  assert(Math.max(...lengths) < 2 ** 21);
});
