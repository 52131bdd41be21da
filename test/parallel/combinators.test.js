'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { until } = require('../support/probes.js');
const { resetAfterEach } = require('../support/settings.js');
const { blockUntil, meet } = require('../support/work.js');

resetAfterEach({ threads: 2, killAfter: 60_000 });

const fail = () => {
  throw new RangeError('no');
};
const loop = () => {
  while (!Nexus.current.signal.aborted);
};

test('all runs functions side by side, and passes promises and values through, in order', async () => {
  const counter = Nexus.atomic();
  const socketLike = { close() {} };
  const items = [
    () => [meet(counter, 2), 'a'][1],
    Promise.resolve('b'),
    socketLike,
    Nexus.task(() => [meet(counter, 2), 'd'][1]),
  ];
  assert.deepEqual(await Nexus.all(items), ['a', 'b', socketLike, 'd']);
  assert.equal(Nexus.Promise.all, Nexus.all);
});

test('any iterable or object will do', async () => {
  assert.deepEqual(await Nexus.all(new Set([() => 1, 2])), [1, 2]);
  assert.deepEqual(await Nexus.all({ a: () => 1, b: Promise.resolve(2) }), { a: 1, b: 2 });
  assert.deepEqual([await Nexus.all([]), await Nexus.all({})], [[], {}]);
  for (const items of [undefined, 7, () => {}, Promise.resolve([])]) {
    await assert.rejects(Nexus.all(items), /items must be an iterable or a plain object/);
  }
});

test('allSettled, any and race mean what they do on Promise', async () => {
  const { allSettled, any, race } = Nexus.Promise;
  assert.deepEqual(await allSettled({ a: () => 1, b: fail }), {
    a: { status: 'fulfilled', value: 1 },
    b: { status: 'rejected', reason: new RangeError('no') },
  });
  assert.equal(await any([fail, () => 2]), 2);
  await assert.rejects(any([fail, fail]), ({ errors }) => errors.length === 2);
  await assert.rejects(race([fail, new Promise(() => {})]), RangeError);
});

test('once the outcome is decided, running work is aborted and queued work dropped', async () => {
  for (const [name, decide] of [
    ['all', fail],
    ['any', () => 1],
    ['race', () => 1],
  ]) {
    const [started, late] = [Nexus.atomic(), Nexus.atomic()];
    const queued = Array.from({ length: 5 }, () => () => loop(late.add()));
    const outcome = Nexus.Promise[name]([
      () => loop(started.add()),
      () => decide(blockUntil(started, 1)),
      ...queued,
    ]);
    assert.equal(await outcome.catch(() => 1), 1);
    await until(() => Nexus.stats().running + Nexus.stats().queued === 0);
    assert(late.value <= 1);
  }
});

test('signal ends the whole, and timeout each function', async () => {
  const controller = new AbortController();
  const pending = Nexus.Promise.allSettled([loop, new Promise(() => {})], {
    signal: controller.signal,
  });
  controller.abort('stop');
  await assert.rejects(pending, (reason) => reason === 'stop');
  await assert.rejects(
    Nexus.all([Promise.reject(1)], { signal: controller.signal }),
    (reason) => reason === 'stop',
  );
  await assert.rejects(Nexus.all([loop], { timeout: 20 }), { code: 'ERR_NEXUS_TIMEOUT' });
  await assert.rejects(Nexus.all([Nexus.task(loop).with({ timeout: 20 })]), {
    code: 'ERR_NEXUS_TIMEOUT',
  });
});
