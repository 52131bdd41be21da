'use strict';

// Code that keeps a worker's thread: it must fail no other task, and must not block the pool.

const assert = require('node:assert/strict');
const { AsyncResource } = require('node:async_hooks');
const { execFileSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { describe, test } = require('node:test');
const Nexus = require('nexus-parallel');
const { until } = require('../support/probes.js');
const { scratchFolder } = require('../support/scratch.js');
const { blockUntil, sleep } = require('../support/work.js');

function spin() {
  for (;;);
}

function pause(milliseconds) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

const RUNAWAYS = {
  'a loop': spin,
  'a regular expression': () => /^(a+)+$/.test(`${'a'.repeat(60)}!`),
  'Atomics.wait': () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  'a loop after an await': () => sleep(5).then(spin),
  async 'endless awaits'() {
    for (;;) await 0;
  },
  'endless ticks': () =>
    new Promise(function again() {
      process.nextTick(again);
    }),
  'a timer': () => new Promise(() => setTimeout(spin, 5)),
  'the first immediate': () => new Promise(() => setImmediate(spin)),
  'a later immediate': () =>
    new Promise(() => [Date.now, spin, Date.now].map((fn) => setImmediate(fn))),
  'the callback of a read': () => new Promise(() => fs.stat('.', spin)),
  'a hot loop over async scopes'() {
    const resource = new AsyncResource('hot');
    for (let n = 0; ; ) resource.runInAsyncScope(() => n++);
  },
};

/** Starts tasks that wait on timers, on immediates and on the main thread until they are let go. */
async function neighbours(pool) {
  const [gate, arrived] = [Nexus.atomic(), Nexus.atomic()];
  const ask = Nexus.onMain(() => sleep(2));
  const wait = pool.task(async (how) => {
    for (arrived.add(); gate.value === 0; arrived.add(Number(how === 0 && arrived.value >= 3)))
      await [() => sleep(3), () => new Promise(setImmediate), ask][how]();
    return how;
  });
  const all = Promise.all(
    [0, 1, 2].map((how) => wait.with({ signal: AbortSignal.timeout(40_000) })(how)),
  );
  await until(() => arrived.value >= 3);
  return async () => {
    // They have to go on for a while after the runaway has been stopped.
    const seen = arrived.value;
    await until(() => arrived.value > seen + 10);
    gate.add();
    assert.deepEqual(await all, [0, 1, 2]);
  };
}

describe('a task that times out fails no other', { concurrency: 2 }, () => {
  for (const [name, fn] of Object.entries(RUNAWAYS)) {
    test(`in ${name}`, async () => {
      const pool = Nexus.pool({ threads: 1, killAfter: 20 });
      const finish = await neighbours(pool);
      await assert.rejects(pool.task(fn).with({ timeout: 100 })(), { code: 'ERR_NEXUS_TIMEOUT' });
      await finish();
      assert.equal(await pool.run(() => 'alive'), 'alive');
      await pool.close();
    });
  }
});

describe('other ways to keep a thread', { concurrency: true }, () => {
  test('work that a task leaves behind neither blocks the pool nor fails a task beside it', async () => {
    const warned = once(process, 'warning');
    const leave = async (hasNeighbours) => {
      const pool = Nexus.pool({ threads: 1, killAfter: 20 });
      const finish = hasNeighbours && (await neighbours(pool));
      const began = Nexus.atomic();
      await pool.run(() => void setTimeout(() => spin(began.add()), 5));
      await until(() => began.value === 1);
      assert.equal(await pool.run(() => 42), 42);
      if (finish) await finish();
      await pool.close();
    };
    await Promise.all([leave(false), leave(true)]);
    assert.equal((await warned)[0].code, 'NEXUS_WORKER_BLOCKED');
  });

  test('a task that is awaited may block its worker for long, also after an await', async () => {
    const pool = Nexus.pool({ threads: 1, killAfter: 20 });
    const where = () => require('node:worker_threads').threadId;
    const [before, gate] = [await pool.run(where), Nexus.atomic()];
    const slow = pool.run(() => sleep(1).then(() => blockUntil(gate, 1)));
    await sleep(2500);
    gate.add();
    await slow;
    assert.equal(await pool.run(where), before);
    await pool.close();
  });

  test('tasks that linger past killAfter beside long ones never stall the pool', async () => {
    const [pool, gate] = [Nexus.pool({ threads: 1, killAfter: 10 }), Nexus.atomic()];
    const long = pool.task(async (began) => {
      for (began.add(); gate.value === 0; ) await sleep(20);
    });
    const linger = pool.task((milliseconds) => sleep(milliseconds));
    const calls = [];
    for (let round = 0; round < 10; round++) {
      const began = Nexus.atomic();
      calls.push(long(began));
      await until(() => began.value === 1);
      // A new worker may miss a ping while it loads, and counts as stuck until it answers the next.
      await linger(250);
      await assert.rejects(linger.with({ timeout: 5 })(200));
      await sleep(30);
    }
    const { threads } = pool.stats();
    gate.add();
    await Promise.all(calls);
    await pool.close();
    assert(threads <= 9, `${threads} workers`);
  });

  test("a timeout leaves out what an earlier task's timer computes", async () => {
    const [pool, began] = [Nexus.pool({ threads: 1, killAfter: 5000 }), Nexus.atomic()];
    const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200);
    const task = pool.task(() => sleep(100, began.add())).with({ timeout: 1000 });
    await pool.run(() => {
      const timer = setInterval(() => began.value && block(clearInterval(timer)), 5);
    });
    assert.equal(await task(), 1);
    await pool.close();
  });

  test("a timeout leaves out the time for which other tasks had the thread, but not a task's own", async () => {
    const pool = Nexus.pool({ threads: 1 });
    const task = pool
      .task(async (waits, blocks) => {
        await sleep(waits, 0, { signal: Nexus.current.signal });
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, blocks);
      })
      .with({ timeout: 1000 });
    await pool.warm(task);
    const calls = [
      task(60_000, 0),
      task(30, 1200),
      ...Array.from({ length: 15 }, () => task(30, 100)),
    ];
    const codes = (await Promise.allSettled(calls)).map(({ reason }) => reason?.code);
    assert.deepEqual(codes, ['ERR_NEXUS_TIMEOUT', 'ERR_NEXUS_TIMEOUT', ...Array(15)]);
    await pool.close();
  });
});

test('a call that waits for a blocked event loop keeps its place and its time', async () => {
  const pool = Nexus.pool({ threads: 1 });
  const turns = Nexus.atomic();
  const block = pool.task(() => [turns.add(), pause(600)][0]);
  await pool.warm(block);
  // A worker asks the main thread about a module that is new to it, and for a large argument.
  const cases = [
    [() => blockUntil(turns, 0) ?? turns.add()],
    [() => turns.add(), Buffer.alloc(300_000)],
  ];
  for (const [fn, argument] of cases) {
    turns.store(0);
    const calls = [pool.task(fn).with({ timeout: 500 })(argument), block()];
    pause(1500);
    assert.deepEqual(await Promise.all(calls), [1, 2]);
  }
  await pool.close();
});

test('a result that came in time is no timeout, however late the event loop reads it', async () => {
  const [started, gate] = [Nexus.atomic(), Nexus.atomic()];
  const call = Nexus.task(() => blockUntil(gate, started.add())).with({ timeout: 1000 })();
  await until(() => started.value === 1);
  await new Promise(setImmediate);
  gate.add();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
  assert.equal(await call, undefined);
});

test('at most eight workers a thread are stuck in native calls, and close does not wait for them', {
  skip: process.platform === 'win32' && 'Windows has no mkfifo',
}, async () => {
  const pipe = `${scratchFolder()}/pipe`;
  execFileSync('mkfifo', [pipe]);
  const pool = Nexus.pool({ threads: 1, killAfter: 0 });
  const stuck = Nexus.atomic();
  // Opening a pipe blocks until its other end is opened.
  const open = pool.task(() => fs.openSync(pipe, 'r', stuck.add())).with({ timeout: 200 });
  try {
    for (let n = 0; n < 8; n++) await assert.rejects(open(), { code: 'ERR_NEXUS_TIMEOUT' });
    await until(() => pool.stats().threads === 0);
    const waiting = pool.run(() => 'ran');
    assert.equal(await Promise.race([waiting, sleep(500, 'waits')]), 'waits');
    await Promise.all([
      pool.close({ timeout: 10 }),
      assert.rejects(waiting, { code: 'ERR_NEXUS_CLOSED' }),
    ]);
    const later = pool.run(() => 'ran');
    fs.openSync(pipe, 'r+');
    assert.deepEqual([await later, stuck.value], ['ran', 8]);
  } finally {
    fs.openSync(pipe, 'r+');
  }
});

test('a result that is slow to copy is not stopped as leftover work', async () => {
  const pool = Nexus.pool({ threads: 1, killAfter: 20 });
  const [gate, started] = [Nexus.atomic(), Nexus.atomic()];
  const slow = pool.run(async () => {
    for (started.add(); gate.value === 0; ) await sleep(2);
    return {
      get total() {
        for (const end = Date.now() + 1500; Date.now() < end; );
        return 7;
      },
    };
  });
  await until(() => started.value === 1);
  // This one ignores its timeout, so the worker is quarantined and watched closely.
  const lingering = pool.task(() => sleep(60_000)).with({ timeout: 20 });
  await assert.rejects(lingering(), { code: 'ERR_NEXUS_TIMEOUT' });
  await sleep(200);
  gate.add();
  assert.deepEqual(await slow, { total: 7 });
  await pool.close();
});
