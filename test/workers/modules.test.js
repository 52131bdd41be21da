'use strict';

// Where the line runs between what is copied and what a worker loads again.

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { until } = require('../support/probes.js');
const { resetAfterEach } = require('../support/settings.js');
const { scratchFolder } = require('../support/scratch.js');

resetAfterEach({ threads: 1, killAfter: 10 });

const folder = scratchFolder({
  'price.js': `const Nexus = require(${JSON.stringify(require.resolve('nexus-parallel'))});
    let rate = 1;
    let hits = 0;
    exports.price = (n) => n * rate;
    exports.setRate = (value) => { rate = value; hits++; };
    exports.direct = (n) => Nexus.run(exports.price, n);
    exports.throughExports = (n) => Nexus.run(() => exports.price(n));`,
  'store.js': `exports.words = [];
    exports.cache = new Map();
    exports.init = (words) => { exports.words = words; };
    exports.remember = (key) => exports.cache.set(key, 1);`,
  'config.json': '{ "rate": 1 }',
  'account.js': `const balances = new WeakMap();
    exports.Weak = class { constructor() { balances.set(this, 3); } get balance() { return balances.get(this); } };
    exports.Hidden = class { constructor() { Object.defineProperty(this, 'balance', { value: 3 }); } };`,
  'loops.js': 'for (;;);',
  'slow.js': `for (const end = Date.now() + 1200; Date.now() < end; );
    exports.one = () => 1;`,
  'stalls.mjs': 'await new Promise(() => {}); export const never = () => {};',
});
const load = (name) => require(path.join(folder, name));

test('exporting a function does not change what its own file gets from it', async () => {
  const prices = load('price.js');
  prices.setRate(5);
  assert.deepEqual([await prices.direct(10), await prices.throughExports(10)], [50, 50]);
  assert.equal(await Nexus.run(prices.price, 10), 10);
});

test('data that the app put in a module, or changed there, is what a task sees', async () => {
  const words = ['a', 'b'];
  load('store.js').init(words);
  const config = Object.assign(load('config.json'), { rate: 9 });
  assert.deepEqual(await Nexus.run(() => [words.length, config.rate]), [2, 9]);
  await assert.rejects(
    Nexus.run(() => words.push('c')),
    /changed "words"/,
  );
});

test('data that a module made stays one with that module', async () => {
  const { cache, remember } = load('store.js');
  const sizeAfter = (key) => remember(key) && cache.size;
  assert.deepEqual(
    [await Nexus.run(sizeAfter, 'a'), await Nexus.run(sizeAfter, 'b'), cache.size],
    [1, 2, 0],
  );
});

test('an instance keeps its hidden properties, or is refused', async () => {
  const { Hidden, Weak } = load('account.js');
  const balance = Nexus.task((account) => account.balance);
  assert.equal(await balance(new Hidden()), 3);
  await assert.rejects(balance(new Weak()), { code: 'ERR_NEXUS_UNCLONEABLE' });
});

test('a module that never finishes loading times out, and holds no other task for good', async () => {
  const { never } = Nexus.offload(path.join(folder, 'stalls.mjs'));
  const [stalled, other] = await Promise.allSettled([
    never.with({ timeout: 200 })(),
    Nexus.run(() => 1),
  ]);
  assert.deepEqual([stalled.reason.code, other.value], ['ERR_NEXUS_TIMEOUT', 1]);
});

test('a module that blocks its worker while it loads times out, unless it is only slow', async () => {
  const { never } = Nexus.offload(path.join(folder, 'loops.js'));
  const { one } = Nexus.offload(path.join(folder, 'slow.js'));
  const [looping, slow] = await Promise.allSettled([
    never.with({ timeout: 1 })(),
    one.with({ timeout: 1000 })(),
  ]);
  assert.deepEqual([looping.reason.code, slow.value], ['ERR_NEXUS_TIMEOUT', 1]);
});

test('a call that overlapped a change fails too, since it may have read it', async () => {
  const list = [];
  const [started, released] = [Nexus.atomic(), Nexus.atomic()];
  const task = Nexus.task(async (write) => {
    if (write) return list.push(1);
    started.add();
    while (released.value === 0) await new Promise((resolve) => setTimeout(resolve, 1));
    return list.length;
  });
  await assert.rejects(task(true));
  const reader = task(false);
  await until(() => started.value === 1);
  await assert.rejects(task(true));
  released.add();
  await assert.rejects(reader, { code: 'ERR_NEXUS_CAPTURE_CHANGED', message: /overlap/ });
});
