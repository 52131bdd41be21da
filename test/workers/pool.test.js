'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const express = require('express');
const Nexus = require('nexus-parallel');
const { execute, output, program } = require('../support/child.js');
const { listen } = require('../support/http.js');
const { until } = require('../support/probes.js');
const { scratchFolder } = require('../support/scratch.js');
const { resetAfterEach } = require('../support/settings.js');
const { blockUntil, meet, sleep } = require('../support/work.js');

resetAfterEach({ threads: 2 });

const echo = Nexus.task((value) => value);
const hold = Nexus.task(blockUntil);
const EXITED = { name: 'NexusError', code: 'ERR_NEXUS_WORKER_EXIT', status: 500 };

test('100,000 calls at once each get their own result', async () => {
  const numbers = Array.from({ length: 100_000 }, (_, n) => n);
  assert.deepEqual(await Promise.all(numbers.map((n) => echo(n))), numbers);
});

test('a slow task holds back neither queued tasks nor finished results', async () => {
  const gate = Nexus.atomic();
  const maybeHold = Nexus.task((isSlow) => (isSlow ? blockUntil(gate, 1) : 'quick'));
  await Promise.all([maybeHold(), maybeHold(), maybeHold()]);
  const calls = Array.from({ length: 3000 }, (_, n) => maybeHold(n === 5));
  const [slow] = calls.splice(5, 1);
  assert.deepEqual(new Set(await Promise.all(calls)), new Set(['quick']));
  gate.add();
  await slow;
});

test('a task that has always been brief still gets both workers when it is not', async () => {
  const arrived = Nexus.atomic();
  const maybeMeet = Nexus.task((isSlow) => (isSlow ? meet(arrived, 2) : 0));
  await Nexus.warm(maybeMeet);
  for (let call = 0; call < 2000; call++) await maybeMeet(false);
  await Promise.all([maybeMeet(true), maybeMeet(true)]);
  assert.equal(arrived.value, 2);
});

test('a task that turns slow after an await holds back no other', async () => {
  const [gate, blocked] = [Nexus.atomic(), Nexus.atomic()];
  const slow = Nexus.run(async () => {
    await sleep(5);
    blocked.add();
    blockUntil(gate, 1);
  });
  await until(() => blocked.value === 1);
  for (let n = 0; n < 50; n++) assert.equal(await echo(n), n);
  gate.add();
  await slow;
});

test('tasks that wait overlap on a worker, and spread over the workers', async () => {
  const gather = Nexus.task(async (arrived, count) => {
    for (arrived.add(); arrived.value < count; ) await sleep(1);
    return require('node:worker_threads').threadId;
  });
  // A worker that gets no CPU for a few milliseconds rightly loses its share, so allow retries.
  await until(async () => {
    const arrived = Nexus.atomic();
    const threads = await Promise.all(Array.from({ length: 40 }, () => gather(arrived, 40)));
    return threads.filter((id) => id === threads[0]).length === 20;
  });
  const many = Array.from({ length: 3000 }, (_, n) => n);
  const nap = Nexus.task((n) => sleep(5, n));
  assert.deepEqual(await Promise.all(many.map((n) => nap(n))), many);
});

test('a task may call built-in tasks and other tasks, on a single worker', async () => {
  Nexus.configure({ threads: 1 });
  const reports = Nexus.offload(require.resolve('../fixtures/modules/reports.js'));
  const countdown = Nexus.task(async (n) => (n === 0 ? [] : [n, ...(await countdown(n - 1))]));
  const result = await Nexus.run(async () => {
    const list = [2, 1];
    const rows = [];
    for await (const { row } of reports.rows(2)) rows.push(row);
    return [
      await Nexus.qrcode.toDataURL('a'),
      await countdown(2),
      await Nexus.all([() => echo(1), reports.double(1)]),
      await Nexus.map(list, (n) => n * 2),
      [await Nexus.run((items) => items.sort(), list), list, rows],
    ];
  });
  assert.deepEqual(result, [
    await Nexus.qrcode.toDataURL('a'),
    [2, 1],
    [1, 2],
    [4, 2],
    [
      [1, 2],
      [2, 1],
      [1, 2],
    ],
  ]);
});

test('with one worker and maxQueue 1, the third task is refused', async () => {
  Nexus.configure({ threads: 1, maxQueue: 1 });
  const calls = [1, 2, 3].map((n) => echo.with({ signal: new AbortController().signal })(n));
  const outcomes = (await Promise.allSettled(calls)).map(
    ({ value, reason }) => value ?? reason.status,
  );
  assert.deepEqual(outcomes, [1, 2, 503]);
});

test('stats and the middleware cover the workers', async (t) => {
  const { completed } = Nexus.stats();
  const gate = Nexus.atomic();
  const calls = [hold(gate, 1), hold(gate, 1), echo(1)];
  await until(() => Nexus.stats().running === 2);
  assert.deepEqual([Nexus.stats().threads, Nexus.stats().queued], [2, 1]);
  await sleep(30);
  const url = await listen(
    t,
    express().use(Nexus.middleware({ maxWait: 20 }), (_request, response) => response.end()),
  );
  assert.equal((await fetch(url)).status, 503);
  gate.add();
  await Promise.all(calls);
  const after = Nexus.stats();
  assert.deepEqual([after.running, after.queued, after.completed], [0, 0, completed + 3]);
  assert.equal((await fetch(url)).status, 200);
});

test('configure resizes the pool and sets its priority', async () => {
  Nexus.configure({ threads: 3 });
  const counter = Nexus.atomic();
  await Nexus.all([1, 2, 3].map(() => () => meet(counter, 3)));
  const priority = Nexus.task(() => require('node:os').getPriority());
  if (process.platform === 'linux') assert.equal(await priority(), 5);
  Nexus.configure({ threads: 1, priority: 18 });
  if (process.platform === 'linux') assert.equal(await priority(), 18);
  await echo(1);
  await until(() => Nexus.stats().threads === 1);
});

test('a task that exits rejects, its worker is replaced, and queued tasks run', async () => {
  Nexus.configure({ threads: 1 });
  const exit = Nexus.task(() => process.exit(3));
  const outcomes = await Promise.allSettled([
    echo('before'),
    exit(),
    echo('between'),
    exit(),
    exit(),
    echo('after'),
  ]);
  const failure = "The task's worker exited with code 3";
  assert.deepEqual(
    outcomes.map(({ value, reason }) => value ?? reason.message),
    ['before', failure, 'between', failure, failure, 'after'],
  );
});

test('an uncaught error is the cause of the rejection, or else a warning', async () => {
  const crash = (waits) => {
    setTimeout(() => {
      throw new RangeError('stray');
    }, 5);
    return waits && new Promise(() => {});
  };
  await assert.rejects(Nexus.run(crash, true), { ...EXITED, cause: new RangeError('stray') });
  const warned = new Promise((resolve) => process.once('warning', resolve));
  await Nexus.run(crash, false);
  let warning;
  warned.then((value) => (warning = value));
  await until(() => warning);
  assert.match(warning.message, /worker crashed: stray/);
});

test('when workers cannot start, calls reject with the reason', async () => {
  const folder = scratchFolder({ 'preload.js': "throw new Error('no workers here');" });
  const pool = Nexus.pool({ preload: `${folder}/preload.js` });
  const failure = {
    code: 'ERR_NEXUS_NO_RESOURCES',
    message: 'No worker could be started: no workers here',
  };
  await assert.rejects(
    pool.run(() => 1),
    failure,
  );
  await assert.rejects(pool.warm(), failure);
});

test('close waits for tasks, ends the workers, and gives up on a runaway', async () => {
  const slow = Nexus.run(() => sleep(30, 'done'));
  await Nexus.close();
  assert.deepEqual([await slow, Nexus.stats().threads], ['done', 0]);
  const runaway = assert.rejects(hold(Nexus.atomic(), 1), { code: 'ERR_NEXUS_CLOSED' });
  await until(() => Nexus.stats().running === 1);
  await Nexus.close({ timeout: 10 });
  await runaway;
  assert.equal(await echo('again'), 'again');
});

test('the process ends by itself, whatever flags it has', async () => {
  const script =
    "import { run } from 'nexus-parallel'; const n = 2; console.log(await run(() => setInterval(() => {}, 1000) && n));";
  assert.equal(
    await output(process.execPath, [
      '--max-old-space-size=200',
      '--input-type=module',
      '-e',
      script,
    ]),
    '2',
  );
});

test('a worker that is ended inside the addon leaves the process alive', async () => {
  const { code, stdout } = await execute(
    process.execPath,
    program(async (Nexus) => {
      Nexus.configure({ killAfter: 0 });
      const runaway = Nexus.task(() => {
        for (;;) Nexus.qrcode.toDataURL(Nexus.qrcode.create('inside').segments);
      });
      for (let round = 0; round < 8; round++)
        await runaway
          .with({ timeout: 10 + round })()
          .catch(() => {});
      console.log(await Nexus.run(() => 'alive'));
    }),
  );
  assert.deepEqual([code, stdout], [0, 'alive\n']);
});
