'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { FOREVER, echo, panic, spin, until } = require('../support/probes.js');
const { resetAfterEach } = require('../support/settings.js');

resetAfterEach({ threads: 1 });

const OVERLOADED = { name: 'NexusError', code: 'ERR_NEXUS_OVERLOADED', status: 503 };

test('the default limits admit 100,000 codes at once, and each gets its own result', async () => {
  Nexus.configure({ threads: 2 });
  const texts = Array.from({ length: 100_000 }, (_, index) => `item ${index}`);
  const urls = await Promise.all(texts.map((text) => Nexus.qrcode.toDataURL(text)));
  assert.equal(new Set(urls).size, texts.length);
  for (const index of [0, 255, 256, 54_321, 99_999]) {
    assert.equal(urls[index], await Nexus.qrcode.toDataURL(texts[index]));
  }
});

test('values cross whole, small and large', async () => {
  const large = Buffer.alloc(3_000_000, 'abc');
  for (const value of [undefined, true, -1.5, 'café €\0', Buffer.alloc(0), large, [1, ['a']]]) {
    assert.deepEqual(await echo(value), value);
  }
});

test('maxQueue counts waiting tasks, and room returns as they end', async () => {
  Nexus.configure({ maxQueue: 1 });
  const { refused } = Nexus.stats();
  const [first, second, third] = [1, 2, 3].map((n) =>
    echo(n, { signal: new AbortController().signal }),
  );
  await assert.rejects(third, { ...OVERLOADED, message: /maxQueue is 1/ });
  assert.deepEqual([await first, await second, await echo(4)], [1, 2, 4]);
  assert.equal(Nexus.stats().refused, refused + 1);
});

test('maxQueueBytes bounds the inputs held', async () => {
  Nexus.configure({ maxQueueBytes: 100 });
  await assert.rejects(echo('x'.repeat(101)), { code: 'ERR_NEXUS_TOO_LARGE', status: 413 });
  const first = echo('x'.repeat(60));
  await assert.rejects(echo('x'.repeat(60)), { ...OVERLOADED, message: /maxQueueBytes, 100/ });
  await first;
  assert.equal((await echo('x'.repeat(100))).length, 100);
});

test('a panic rejects one task', async () => {
  const [before, failure, after] = await Promise.allSettled([echo(1), panic(), echo(2)]);
  assert.deepEqual([before.value, after.value], [1, 2]);
  assert.deepEqual([failure.reason.code, failure.reason.status], ['ERR_NEXUS_INTERNAL', 500]);
  assert.match(failure.reason.message, /asked to panic/);
});

test('stats follow the tasks', async () => {
  const start = Nexus.stats();
  assert.equal(start.threads, 0);
  const controller = new AbortController();
  const calls = [spin(FOREVER, { signal: controller.signal }), spin(30), echo(1)];
  await until(() => Nexus.stats().running === 1);
  assert.deepEqual([Nexus.stats().threads, Nexus.stats().queued], [1, 2]);
  controller.abort();
  await Promise.allSettled(calls);
  const end = Nexus.stats();
  assert.deepEqual(
    [end.running, end.queued, end.completed - start.completed, end.failed - start.failed],
    [0, 0, 2, 1],
  );
  for (const { p50, p95, p99, max } of [end.run, end.wait]) {
    assert(p50 <= p95 && p95 <= p99 && p99 <= max && max >= 30);
  }
});

test('configure changes the threads under queued work', async () => {
  const earlier = [spin(20), echo(1)];
  Nexus.configure({ threads: 3 });
  assert.equal(await echo(2), 2);
  assert.equal(Nexus.stats().threads, 3);
  assert.deepEqual(await Promise.all(earlier), [undefined, 1]);
});

test('configure refuses bad settings whole', async () => {
  for (const [options, message] of [
    [{ threads: 0 }, /threads must be an integer from 1 to 255, but is 0/],
    [{ threads: '2' }, /but is '2'/],
    [{ threads: 2, priority: 20 }, /priority/],
    [{ maxQueue: Number.NaN }, /maxQueue must be an integer of at least 0/],
    [{ thread: 2 }, /no option "thread"/],
    [4, /options must be an object/],
  ]) {
    assert.throws(() => Nexus.configure(options), { code: 'ERR_NEXUS_INVALID_ARGUMENT', message });
  }
  await echo(1);
  assert.equal(Nexus.stats().threads, 1);
});

test('the event loop turns while results keep coming', async () => {
  let turns = 0;
  let calls = 0;
  let ticker = setImmediate(function tick() {
    turns++;
    ticker = setImmediate(tick);
  });
  const lane = async () => {
    while (calls++ < 50_000) await echo(1);
  };
  await Promise.all(Array.from({ length: 1000 }, lane));
  clearImmediate(ticker);
  assert(turns >= 50_000 / 256 / 2, `${turns} turns`);
});
