'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const express = require('express');
const Nexus = require('nexus-parallel');
const { listen } = require('../support/http.js');
const { FOREVER, spin, until } = require('../support/probes.js');
const { scratchFolder } = require('../support/scratch.js');
const { resetAfterEach } = require('../support/settings.js');
const { blockUntil, sleep } = require('../support/work.js');

resetAfterEach({ threads: 1, killAfter: 60_000 });

const workerId = Nexus.task(() => require('node:worker_threads').threadId);
const hold = Nexus.task(blockUntil);

/** Aborts a call once its task has said that it runs. */
async function abortWhenRunning(fn, reason = new Error('stop')) {
  const [started, controller] = [Nexus.atomic(), new AbortController()];
  const call = Nexus.task(fn).with({ signal: controller.signal })(started);
  await until(() => started.value > 0);
  controller.abort(reason);
  await assert.rejects(call, (error) => error === reason);
}

test('queued tasks are dropped, and free their places', async () => {
  Nexus.configure({ maxQueue: 3000 });
  const [gate, ran, controller] = [Nexus.atomic(), Nexus.atomic(), new AbortController()];
  const first = hold(gate, 1);
  const count = Nexus.task(() => ran.add());
  const doomed = Promise.allSettled(
    Array.from({ length: 3000 }, () => count.with({ signal: controller.signal })()),
  );
  await assert.rejects(count(), { status: 503 });
  controller.abort('stop');
  assert((await doomed).every(({ reason }) => reason === 'stop'));
  const last = count();
  gate.add();
  await first;
  assert.deepEqual([await last, Nexus.stats().queued], [1, 0]);
});

test('calls behind a queue full of aborted ones still run', async () => {
  for (const isEarly of [true, false]) {
    const controller = new AbortController();
    const doomed = workerId.with({ signal: controller.signal });
    const aborted = Promise.allSettled(Array.from({ length: 1500 }, () => doomed()));
    const early = isEarly && workerId();
    controller.abort();
    assert((await (early || workerId())) > 0);
    await aborted;
    await Nexus.close();
  }
});

test('a synchronous loop sees the signal and its reason, runs finally, and the worker lives', async () => {
  const before = await workerId();
  const seen = Nexus.atomic();
  await abortWhenRunning(
    (started) => {
      const { signal } = Nexus.current;
      try {
        for (started.add(); ; ) signal.throwIfAborted();
      } finally {
        seen.store(signal.reason.status);
      }
    },
    Object.assign(new Error('gone'), { status: 499 }),
  );
  assert.deepEqual([await workerId(), seen.value], [before, 499]);
});

test('the signal reaches what the task waits for, and the tasks that it started', async () => {
  const ended = Nexus.atomic();
  await abortWhenRunning(async (started) => {
    const waits = [
      sleep(FOREVER, 0, { signal: Nexus.current.signal }),
      spin(FOREVER),
      Nexus.run(() => {
        for (started.add(); !Nexus.current.signal.aborted; );
      }),
    ];
    ended.store(
      (await Promise.allSettled(waits)).filter(({ status }) => status === 'rejected').length,
    );
  });
  await until(() => ended.value === 3);
  assert.equal(Nexus.current.signal.aborted, false);
});

test('a task that ignores the signal is given killAfter, and then its worker is replaced', async () => {
  const before = await workerId();
  const gate = Nexus.atomic();
  await abortWhenRunning((started) => blockUntil(gate, started.add()));
  await sleep(50);
  gate.add();
  assert.equal(await workerId(), before);

  Nexus.configure({ killAfter: 20 });
  await abortWhenRunning((started) => blockUntil(gate, started.add() + 1));
  assert.notEqual(await workerId(), before);
  await until(() => Nexus.stats().threads === 1);
});

test('a task may finish beside one that only lingers, and beside a runaway', async () => {
  Nexus.configure({ killAfter: 500 });
  const gate = Nexus.atomic();
  const wait = Nexus.task(async (value) => {
    while (gate.value < value) await sleep(1);
    // A pause like this is also what a worker meets on a busy machine.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 350);
    return 'finished';
  });
  const spared = wait(1);
  await abortWhenRunning((started) => sleep(FOREVER, started.add()));
  await sleep(1200);
  gate.add();
  assert.equal(await spared, 'finished');

  const beside = wait(2);
  await abortWhenRunning((started) => blockUntil(gate, started.add() + 5));
  gate.add();
  assert.equal(await beside, 'finished');
});

test('timeout counts run time, here and in a nested task', async () => {
  const loop = Nexus.task(() => {
    while (!Nexus.current.signal.aborted);
  });
  const [first, second] = await Promise.allSettled([
    loop.with({ timeout: 600 })(),
    workerId.with({ timeout: 500 })(),
  ]);
  assert.deepEqual([first.reason.code, second.status], ['ERR_NEXUS_TIMEOUT', 'fulfilled']);
  await assert.rejects(
    Nexus.run(() => loop.with({ timeout: 10 })()),
    { code: 'ERR_NEXUS_TIMEOUT' },
  );
});

test('an abort storm settles every call and leaves the pool usable', async () => {
  Nexus.configure({ threads: 2 });
  const echo = Nexus.task((value) => (value.n % 2 ? value.n : sleep(0, value.n)));
  const lane = async (offset) => {
    for (let n = offset; n < 4000; n += 40) {
      const controller = new AbortController();
      const call = echo.with({ signal: controller.signal })({
        n,
        padding: n % 7 ? 0 : Buffer.alloc(40_000),
      });
      if (n % 3 === 0) controller.abort(n);
      else if (n % 3 === 1) setImmediate(() => controller.abort(n));
      assert.equal(await call.catch((reason) => reason), n);
    }
  };
  await Promise.all(Array.from({ length: 40 }, (_, offset) => lane(offset)));
  await until(() => Nexus.stats().running + Nexus.stats().queued === 0);
});

test('an abort reaches a call that its worker has only just claimed', async () => {
  // The worker counts a call as it claims it. This holds it there, as a busy machine may.
  const folder = scratchFolder({
    'pause.js': `const { add } = Atomics;
      Atomics.add = (...args) => {
        const before = add(...args);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
        return before;
      };`,
  });
  Nexus.configure({ preload: `${folder}/pause.js` });
  const wait = Nexus.task(() => {
    while (!Nexus.current.signal.aborted);
  });
  await Nexus.warm(wait);
  // The worker has to ask for the second argument, which is too large for the queue.
  for (const argument of [0, Buffer.alloc(200_000)]) {
    const controller = new AbortController();
    const call = wait.with({ signal: controller.signal })(argument);
    await until(() => Nexus.stats().running === 1);
    controller.abort('stop');
    await assert.rejects(call, (reason) => reason === 'stop');
    await until(() => Nexus.stats().running === 0);
  }
});

test('cancelOnDisconnect reaches a running task', async (t) => {
  const state = Nexus.atomic();
  const app = express().use(Nexus.middleware({ cancelOnDisconnect: true }));
  const loop = () => {
    for (state.add(); !Nexus.current.signal.aborted; );
    state.add();
  };
  app.get('/', () => Nexus.all([loop]).catch(() => {}));
  const client = new AbortController();
  fetch(await listen(t, app), { signal: client.signal }).catch(() => {});
  await until(() => state.value === 1);
  client.abort();
  await until(() => state.value === 2);
});
