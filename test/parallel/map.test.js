'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { until } = require('../support/probes.js');
const { resetAfterEach } = require('../support/settings.js');
const { sleep } = require('../support/work.js');

resetAfterEach({ threads: 2 });

const range = (length) => Array.from({ length }, (_, n) => n);

test('map equals Array.prototype.map, in far fewer calls than items, and reports progress', async () => {
  const offset = 5;
  const fn = (n, index) => `${n + offset} at ${index}`;
  const items = range(200_000).reverse();
  const progress = [];
  assert.deepEqual(
    await Nexus.map(items, fn, { onProgress: (...step) => progress.push(step) }),
    items.map(fn),
  );
  assert(progress.length > 2 && progress.length < 5000);
  assert(
    progress.every(
      ([done, total], index) => total === 200_000 && done > (progress[index - 1]?.[0] ?? 0),
    ),
  );
  assert.equal(progress.at(-1)[0], 200_000);
});

test('it takes iterables, async functions, tasks and a tight queue', async () => {
  Nexus.configure({ maxQueue: 0 });
  const reports = Nexus.offload(require.resolve('../fixtures/modules/reports.js'));
  assert.deepEqual(await Nexus.map(new Set([3, 1, 2]), (n) => sleep(n, n)), [3, 1, 2]);
  assert.deepEqual(
    await Nexus.map(range(100), reports.double),
    range(100).map((n) => n * 2),
  );
  assert.deepEqual(await Nexus.map([], () => 1), []);
});

test('slow items that lie together among quick ones are shared out', async () => {
  const isSlow = (n) => n >= 30_000 && n < 30_020;
  const threads = await Nexus.map(
    range(100_000),
    (n) => isSlow(n) && sleep(60, require('node:worker_threads').threadId),
  );
  assert.equal(new Set(threads.filter(Boolean)).size, 2);
});

test('a failure, an abort or the timeout stops the rest', async () => {
  const slow = (n) => (n === 3 ? Promise.reject(new RangeError('three')) : sleep(20));
  await assert.rejects(Nexus.map(range(10_000), slow), /three/);
  await assert.rejects(Nexus.map(range(10_000).slice(4), slow, { timeout: 200 }), {
    code: 'ERR_NEXUS_TIMEOUT',
    message: /of 200 ms/,
  });
  const controller = new AbortController();
  const onProgress = () => controller.abort(new Error('enough'));
  await assert.rejects(
    Nexus.map(range(10_000).slice(4), slow, { signal: controller.signal, onProgress }),
    /enough/,
  );
  await until(() => Nexus.stats().running + Nexus.stats().queued === 0);
});

test('errors speak of items and results', async () => {
  await assert.rejects(
    Nexus.map([...range(500), { save() {} }], (n) => n),
    /: items\[500\]\.save is a function/,
  );
  await assert.rejects(
    Nexus.map(range(500), (n) => n === 321 && Symbol()),
    /: results\[321\] is a symbol/,
  );
  await assert.rejects(
    Nexus.map(7, (n) => n),
    /items must be an iterable/,
  );
  await assert.rejects(Nexus.map([1]), /fn must be a function/);
});

test('close waits for a map under way, up to its timeout', async () => {
  const short = Nexus.map(range(20), (n) => sleep(5, n));
  await Nexus.close();
  assert.deepEqual(await short, range(20));
  const long = assert.rejects(
    Nexus.map(range(100_000), () => sleep(5)),
    { code: 'ERR_NEXUS_CLOSED' },
  );
  await Nexus.close({ timeout: 300 });
  await long;
});

test('a failure in onProgress rejects the map', async () => {
  await assert.rejects(
    Nexus.map(range(100), (n) => n, { onProgress: () => Promise.reject(new Error('mine')) }),
    /mine/,
  );
});

test("map's timeout leaves out the time for which its chunks wait behind other calls", async () => {
  const pool = Nexus.pool({ threads: 1 });
  const block = pool.task(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200));
  const items = Array.from({ length: 50 }, (_, n) => n);
  const [results] = await Promise.all([pool.map(items, (n) => n, { timeout: 1000 }), block()]);
  assert.deepEqual(results, items);
  await pool.close();
});
