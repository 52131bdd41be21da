'use strict';

const assert = require('node:assert/strict');
const { Readable } = require('node:stream');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { output, program } = require('../support/child.js');
const { FOREVER, until } = require('../support/probes.js');
const { resetAfterEach } = require('../support/settings.js');
const { sleep } = require('../support/work.js');

resetAfterEach({ threads: 1 });

const collect = (iterable) => Readable.from(iterable).toArray();
const reports = Nexus.offload(require.resolve('../fixtures/modules/reports.js'));

test('items arrive in order, before the end and its value', async () => {
  const three = Nexus.task(function* () {
    yield* [1, 2, 3];
    return 'end';
  })();
  const steps = await Promise.all([1, 2, 3, 4, 5].map(() => three.next()));
  assert.deepEqual(
    steps.map(({ value, done }) => [value, done]),
    [
      [1, false],
      [2, false],
      [3, false],
      ['end', true],
      [undefined, true],
    ],
  );
  assert.deepEqual(await collect(await reports.rows(2)), [{ row: 1 }, { row: 2 }]);

  const mixed = async function* () {
    for (let n = 0; n < 500; n++) yield Buffer.alloc(n % 5 ? n : 100_000, n);
  };
  assert.deepEqual(await collect(Nexus.run(mixed)), await collect(mixed()));
});

test('a slow reader slows the generator, and break stops it after its finally', async () => {
  const [made, cleaned] = [Nexus.atomic(), Nexus.atomic()];
  const endless = Nexus.task(function* () {
    try {
      for (;;) yield made.add();
    } finally {
      cleaned.add();
    }
  });
  for await (const item of endless()) {
    await until(() => made.value === 16);
    await sleep(30);
    assert.deepEqual([item, made.value], [1, 16]);
    break;
  }
  assert.deepEqual([cleaned.value, Nexus.stats().running], [1, 0]);
});

test('break does not hang on a generator that is stuck', async () => {
  Nexus.configure({ killAfter: 20 });
  const stuck = Nexus.run(async function* () {
    yield 1;
    await sleep(FOREVER);
  });
  for await (const _ of stuck) break;
  assert.deepEqual(await collect(reports.rows(1)), [{ row: 1 }]);
});

test('a failure comes after the items before it', async () => {
  for (const [ending, expected] of [
    ['throw', /broke/],
    ['function', /item is a function/],
    ['exit', /exited with code 1/],
  ]) {
    const items = [];
    const failing = Nexus.run(function* () {
      yield 1;
      if (ending === 'throw') throw new Error('broke');
      yield ending === 'exit' ? process.exit(1) : () => {};
    });
    await assert.rejects(async () => {
      for await (const item of failing) items.push(item);
    }, expected);
    assert.deepEqual(items, [1]);
  }
});

test('an abort ends the loop at once', async () => {
  const controller = new AbortController();
  let read = 0;
  await assert.rejects(async () => {
    for await (const _ of reports.rows.with({ signal: controller.signal })(1e9))
      controller.abort(new Error(`after ${++read}`));
  }, /after 1/);
  assert.equal(read, 1);
});

test('paused generators leave room for other tasks', async () => {
  const paused = await Promise.all(Array.from({ length: 300 }, () => reports.rows(100)));
  assert.equal(await reports.double(2), 4);
  await Promise.all(paused.map((iterator) => iterator.return()));
  assert.equal(Nexus.stats().running, 0);
});

test('misuse is named', async () => {
  await assert.rejects(collect(reports.double(1)), /not a generator/);
  await assert.rejects(reports.rows(1).next('value'), /next\(\) takes no value/);
});

test('an unfinished generator lets the process end, and is stopped once unreachable', async () => {
  const main = async (Nexus) => {
    const endless = Nexus.task(function* () {
      for (;;) yield 1;
    });
    await endless().next();
    await require('./test/support/probes.js').until(
      () => !global.gc() && Nexus.stats().running === 0,
    );
    global.kept = endless();
    console.log((await global.kept.next()).value);
  };
  assert.equal(await output(process.execPath, ['--expose-gc', ...program(main)]), '1');
});

test('a generator that is aborted before it starts keeps the reason for its reader', async () => {
  const late = Nexus.task(function* () {
    yield 1;
  }).with({ signal: AbortSignal.abort(new Error('gone')) })();
  await sleep(10);
  await assert.rejects(collect(late), /gone/);
});

test('close waits for a slow reader, and ends a generator that is left at its timeout', async () => {
  const [left, read] = await Promise.all([reports.rows(100), reports.rows(100)]);
  await left.next();
  const closed = Nexus.close({ timeout: 2000 });
  await sleep(500);
  assert.equal((await collect(read)).length, 100);
  await closed;
  await assert.rejects(collect(left), { code: 'ERR_NEXUS_CLOSED' });
});
