'use strict';

// Pool objects, their options, and warming them.

const assert = require('node:assert/strict');
const diagnostics = require('node:diagnostics_channel');
const fs = require('node:fs');
const { test } = require('node:test');
const express = require('express');
const Nexus = require('nexus-parallel');
const { shareOf } = require('../../lib/native/threads.js');
const { TRANSITIONS } = require('../../lib/workers/lifecycle.js');
const { output, program } = require('../support/child.js');
const { listen } = require('../support/http.js');
const { until } = require('../support/probes.js');
const { scratchFolder } = require('../support/scratch.js');
const { resetAfterEach } = require('../support/settings.js');
const { blockUntil, meet, sleep } = require('../support/work.js');

resetAfterEach({ threads: 1 });

const threadId = () => require('node:worker_threads').threadId;

test('a pool has its own workers, queue, limits and stats, and Nexus.stats adds them up', async () => {
  const exporting = Nexus.pool({ name: 'exports', threads: 1, maxQueue: 1 });
  const before = Nexus.stats();
  assert.deepEqual([exporting.name, exporting.stats().threads], ['exports', 0]);
  const gate = Nexus.atomic();
  const slow = [1, 2].map(() => exporting.run(blockUntil, gate, 1));
  await assert.rejects(exporting.run(threadId), { code: 'ERR_NEXUS_OVERLOADED' });
  assert.equal(await Nexus.run(() => 'free'), 'free');
  await until(() => exporting.stats().running === 1);
  const { wait, run, ...counts } = exporting.stats();
  assert.deepEqual(counts, {
    threads: 1,
    running: 1,
    queued: 1,
    completed: 0,
    failed: 0,
    refused: 1,
  });
  gate.add();
  await Promise.all(slow);
  const after = Nexus.stats();
  assert.deepEqual(
    [after.threads, after.completed - before.completed, after.refused - before.refused],
    [2, 3, 1],
  );
  assert.equal(exporting.stats().completed, 2);
});

test('each method runs on the pool, and a task keeps its pool among the default functions', async () => {
  const pool = Nexus.pool({ threads: 1 });
  const file = `${scratchFolder({ 'id.js': `exports.id = ${threadId};` })}/id.js`;
  const [own, other] = [pool.task(threadId), Nexus.task(threadId)];
  const ids = [
    await own(),
    await pool.run(threadId),
    await pool.offload(file).id(),
    await pool.task(other)(),
    ...(await pool.all([threadId, other])),
    ...(await pool.map([1, 2], threadId)),
    ...(await Nexus.all([own])),
    ...(await Nexus.map([1], own)),
  ];
  assert.equal(new Set(ids).size, 1);
  assert.notEqual(await other(), ids[0]);
});

test('close ends one pool or all of them, and a later task starts a pool again', async () => {
  const [first, second] = [Nexus.pool({ threads: 1 }), Nexus.pool({ threads: 1 })];
  const kept = await second.run(threadId);
  const slow = first.run(() => sleep(30, 'done'));
  const closed = first.close();
  await assert.rejects(first.run(threadId), { code: 'ERR_NEXUS_CLOSED' });
  assert.equal(await second.run(threadId), kept);
  await closed;
  assert.deepEqual([await slow, first.stats().threads, second.stats().threads], ['done', 0, 1]);

  const all = Nexus.close();
  await assert.rejects(first.run(threadId), { code: 'ERR_NEXUS_CLOSED' });
  await all;
  assert.equal(Nexus.stats().threads, 0);
  assert.notEqual(await second.run(threadId), kept);
});

test('a closed pool can be collected', async () => {
  const main = async (Nexus) => {
    const { pools } = require('./lib/workers/pool.js');
    const use = async (pool) => {
      await pool.run(() => 1);
      await pool.close();
      return new WeakRef(pools.get(pool));
    };
    const ref = await use(Nexus.pool());
    await require('./test/support/probes.js').until(async () => {
      await new Promise(setImmediate);
      globalThis.gc();
      return !ref.deref();
    });
    console.log('collected');
  };
  assert.equal(await output(process.execPath, ['--expose-gc', ...program(main)]), 'collected');
});

test('a closed pool can be collected, also if a worker exits after close() has resolved', async () => {
  const main = async (Nexus) => {
    const { pools } = require('./lib/workers/pool.js');
    const { until } = require('./test/support/probes.js');
    const use = async (pool) => {
      const controller = new AbortController();
      const started = Nexus.atomic();
      const block = (flag) => {
        flag.add();
        require('node:child_process').spawnSync(process.execPath, ['-e', 'setTimeout(Date, 2000)']);
      };
      const call = pool.task(block).with({ signal: controller.signal })(started);
      await until(() => started.value === 1);
      controller.abort();
      await Promise.allSettled([call, pool.close()]);
      return new WeakRef(pools.get(pool));
    };
    const ref = await use(Nexus.pool({ killAfter: 1 }));
    await until(async () => {
      await new Promise(setImmediate);
      globalThis.gc();
      return !ref.deref();
    });
    console.log('collected');
  };
  assert.equal(await output(process.execPath, ['--expose-gc', ...program(main)]), 'collected');
});

test('the middleware watches the pool that it is given', async (t) => {
  const pool = Nexus.pool({ threads: 1 });
  const app = express()
    .use('/exports', Nexus.middleware({ pool, maxWait: 20 }))
    .use(Nexus.middleware({ maxWait: 20 }), (_request, response) => response.end());
  const url = await listen(t, app);
  const gate = Nexus.atomic();
  const calls = [1, 2].map(() => pool.run(blockUntil, gate, 1));
  await until(async () => (await fetch(`${url}/exports`)).status === 503);
  assert.deepEqual([(await fetch(url)).status, pool.stats().refused], [200, 1]);
  gate.add();
  await Promise.all(calls);
});

test('the middleware sheds nothing for calls that will hold no thread for long', async () => {
  const status = (options) => {
    const response = { setHeader() {}, end() {}, on() {}, statusCode: 200 };
    Nexus.middleware(options)({}, response, () => {});
    return response.statusCode;
  };
  const [nap, quick] = [Nexus.task(() => sleep(300)), Nexus.task(() => 1)];
  const slow = Nexus.task(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200));
  const cold = slow();
  assert.equal(status({ maxWait: 0 }), 200);
  await Promise.all([cold, slow(), nap(), nap(), quick(), quick()]);
  const calls = Array.from({ length: 200 }, (_, n) => (n % 2 ? nap() : quick()));
  assert.equal(status({ maxWait: 5000 }), 200);
  await Promise.all(calls);

  const limited = Nexus.task(() => sleep(50), { concurrency: 1 });
  const held = [limited(), limited(), limited()];
  await until(() => Nexus.stats().running === 1);
  assert.equal(status({ maxWait: 0 }), 200);
  await Promise.all(held);
});

test('idleTimeout ends idle workers, and by default they stay', async () => {
  const pool = Nexus.pool({ threads: 2, idleTimeout: 40 });
  const kept = await Nexus.run(threadId);
  assert.equal(await pool.run(() => sleep(150, 'not idle')), 'not idle');
  await until(() => pool.stats().threads === 0);
  for (let n = 0; n < 8; n++) assert.equal(await pool.run((x) => x, await sleep(n * 8, n)), n);
  assert.equal(await Nexus.run(threadId), kept);
  await Nexus.pool({ threads: 4, idleTimeout: 0 }).warm();
  Nexus.configure({ idleTimeout: 0 });
  await Nexus.run(threadId);
  await until(() => Nexus.stats().threads === 0);
});

test('recycleAfter gives each worker that many calls, and fails none', async () => {
  const pool = Nexus.pool({ threads: 2, recycleAfter: 10 });
  const where = pool.task(async (n) => (n % 3 ? threadId() : sleep(20, threadId())));
  const ids = await Promise.all(Array.from({ length: 45 }, (_, n) => where(n)));
  const counts = [...new Set(ids)].map((id) => ids.filter((each) => each === id).length);
  assert(Math.max(...counts) === 10 && counts.length <= 6, String(counts));
  await until(() => pool.stats().threads <= 2);
});

test('resourceLimits turns a task that runs out of heap into a rejected call', async () => {
  const pool = Nexus.pool({ threads: 1, resourceLimits: { maxOldGenerationSizeMb: 32 } });
  const [greedy, next] = await Promise.allSettled([
    pool.run(() => {
      for (const kept = []; ; ) kept.push({ row: `row ${kept.length}` });
    }),
    pool.run(() => 'alive'),
  ]);
  assert.equal(greedy.reason.code, 'ERR_NEXUS_WORKER_EXIT');
  assert.match(greedy.reason.message, /out of memory.*resourceLimits/);
  assert.equal(next.value, 'alive');
});

test('env, execArgv and preload shape the workers, also through configure', async () => {
  const folder = scratchFolder({
    'flag.js': 'globalThis.flagged = true;',
    'ready.mjs': 'await new Promise((done) => setTimeout(done, 20)); globalThis.ready = true;',
  });
  const options = {
    env: { ROLE: 'exports' },
    execArgv: ['--require', `${folder}/flag.js`],
    preload: `${folder}/ready.mjs`,
  };
  const look = () => [
    process.env.ROLE,
    'PATH' in process.env,
    'flagged' in global,
    'ready' in global,
  ];
  assert.deepEqual(await Nexus.pool(options).run(look), ['exports', false, true, true]);
  assert.deepEqual(await Nexus.run(look), [undefined, true, false, false]);
  Nexus.configure(options);
  assert.deepEqual(await Nexus.run(look), ['exports', false, true, true]);
  await assert.rejects(Nexus.pool({ execArgv: ['--no-such-flag'] }).run(look), {
    code: 'ERR_NEXUS_NO_RESOURCES',
    message: /execArgv.*--no-such-flag/,
  });
});

test('bad options are refused by name', () => {
  for (const [make, message] of [
    [() => Nexus.pool({ name: '' }), /^name must/],
    [() => Nexus.pool({ threads: 0 }), /^threads must/],
    [() => Nexus.pool({ idleTimeout: '1s' }), /^idleTimeout must/],
    [() => Nexus.pool({ recycleAfter: 0 }), /^recycleAfter must/],
    [() => Nexus.pool({ resourceLimits: { heap: 1 } }), /resourceLimits must.*'heap'/],
    [() => Nexus.pool({ resourceLimits: { stackSizeMb: -1 } }), /^resourceLimits.stackSizeMb/],
    [() => Nexus.pool({ env: { A: 1 } }), /^env.A must/],
    [() => Nexus.pool({ execArgv: '--a' }), /^execArgv must/],
    [() => Nexus.pool({ preload: './relative.js' }), /^preload must be an absolute path/],
    [() => Nexus.pool({ context: [] }), /no option "context"/],
    [() => Nexus.configure({ sameThread: 1 }), /^sameThread must/],
    [() => Nexus.task(threadId, { concurrency: 0 }), /^concurrency must/],
    [() => Nexus.offload(__filename, { name: 1 }), /^name must/],
    [() => Nexus.task(threadId).with({ urgency: 'high' }), /^urgency must/],
    [() => Nexus.task(threadId).with({ priority: 1 }), /"priority".*"urgency"/],
    [() => Nexus.middleware({ pool: 'exports' }), /^pool must/],
  ]) {
    assert.throws(make, { code: 'ERR_NEXUS_INVALID_ARGUMENT', message });
  }
});

test('warm starts every worker and loads each target on it, but calls no task', async () => {
  const count = "require('node:fs').appendFileSync(__filename + '.log', 'x');";
  const folder = scratchFolder({
    'used.js': `${count} exports.twice = (n) => n * 2;`,
    'offloaded.js': `${count} exports.one = () => 1;`,
  });
  const loads = (name) => fs.readFileSync(`${folder}/${name}.js.log`, 'utf8').length;
  const { twice } = require(`${folder}/used.js`);
  const pool = Nexus.pool({ threads: 3 });
  const calls = Nexus.atomic();
  const task = pool.task((n) => meet(calls, 3) ?? twice(n), { concurrency: 3 });
  const module = pool.offload(`${folder}/offloaded.js`);
  await Nexus.warm(task, module);
  const { threads, completed } = pool.stats();
  assert.deepEqual([threads, completed, calls.value], [3, 0, 0]);
  assert.deepEqual([loads('used'), loads('offloaded'), Nexus.stats().threads], [4, 3, 3]);
  assert.deepEqual(await Promise.all([1, 2, 3].map(task)), [2, 4, 6]);
  assert.deepEqual([await module.one(), loads('used'), loads('offloaded')], [1, 4, 3]);
  await Nexus.warm();
  assert.equal(Nexus.stats().threads, 4);
});

test('warm shows a failure to capture or to load', async () => {
  const folder = scratchFolder({ 'bad.js': "throw new RangeError('no database');", 'ok.js': '' });
  const pending = Promise.resolve();
  await assert.rejects(Nexus.warm(Nexus.task(() => pending)), { code: 'ERR_NEXUS_CAPTURE' });
  await assert.rejects(
    Nexus.warm(Nexus.offload(`${folder}/bad.js`)),
    new RangeError('no database'),
  );
  await assert.rejects(Nexus.warm(Nexus.offload(`${folder}/ok.js`).typo), /no function "typo"/);
  await assert.rejects(Nexus.warm(threadId), /arguments\[0\] must be a task/);
  const warming = Nexus.pool().warm();
  await Promise.all([Nexus.close({ timeout: 0 }), assert.rejects(warming, { status: 503 })]);
});

test('map paces itself to the queue limits, and fails only for an item that can never fit', async () => {
  const pool = Nexus.pool({ threads: 2, maxQueueBytes: 350_000 });
  const items = Array.from({ length: 200 }, (_, n) => Buffer.alloc(n < 50 ? 10 : 100_000, n));
  assert.deepEqual(await pool.map(items, (item) => item[0]), [...items.keys()]);
  assert.equal(pool.stats().refused, 0);
  await assert.rejects(
    pool.map([items[0], Buffer.alloc(400_000)], (item) => item[0]),
    { status: 413 },
  );
  assert.equal(pool.stats().refused, 1);
});

test('under a CPU quota the pools divide what the event loop leaves', () => {
  const flexible = { threads: undefined };
  assert.equal(shareOf(8, [flexible]), 7);
  assert.equal(shareOf(8, [flexible, flexible, { threads: 1 }]), 3);
  assert.equal(shareOf(1, [flexible, flexible]), 1);
});

test("a worker's life is published, and follows the README's table", async (t) => {
  const events = [];
  for (const name of ['start', 'online', 'retire', 'exit']) {
    const listener = ({ pool, reason }) => pool === 'watched' && events.push(reason ?? name);
    diagnostics.subscribe(`nexus-parallel:worker:${name}`, listener);
    t.after(() => diagnostics.unsubscribe(`nexus-parallel:worker:${name}`, listener));
  }
  await Nexus.pool({ name: 'watched', recycleAfter: 1 }).run(threadId);
  await until(() => events.length === 4);
  assert.deepEqual(events, ['start', 'online', 'recycleAfter', 'exit']);

  const readme = fs.readFileSync(require.resolve('../../lib/workers/README.md'), 'utf8');
  const columns = ['online', 'retire', 'overrun', 'stop', 'kill', 'exit'];
  for (const [state, moves] of Object.entries(TRANSITIONS)) {
    const row = readme.split('\n').find((line) => line.startsWith(`| **${state}**`));
    const shown = row
      .split('|')
      .slice(3, -1)
      .map((cell) => cell.trim());
    assert.deepEqual(
      shown,
      columns.map((event) => moves[event] ?? ''),
      state,
    );
  }
});

test('maxQueue leaves out warm-ups, parked generators, and calls that a task makes through onMain', async () => {
  const pool = Nexus.pool({ threads: 1, maxQueue: 0 });
  const inner = Nexus.onMain(() => pool.run(() => 'inner'));
  await pool.warm();
  const [, answer] = await Promise.all([
    pool.warm(),
    Promise.resolve().then(() => pool.run(() => inner())),
  ]);
  assert.equal(answer, 'inner');
  const parked = pool.run(function* () {
    for (;;) yield 1;
  });
  await parked.next();
  assert.equal(await pool.run(() => 2), 2);
  await parked.return();
});

test('one slow call does not make the middleware shed the quick ones that follow', async () => {
  const pool = Nexus.pool({ threads: 1 });
  const task = pool.task((ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms));
  await task(1000);
  const [middleware, calls] = [Nexus.middleware({ pool, maxWait: 900 }), []];
  const response = { setHeader() {}, end() {}, on() {} };
  for (let n = 0; n < 5; n++) middleware({}, response, () => calls.push(task(0)));
  assert.equal((await Promise.all(calls)).length, 5);
});
