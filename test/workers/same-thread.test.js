'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { execute, output, program } = require('../support/child.js');
const { scratchFolder } = require('../support/scratch.js');
const { resetAfterEach } = require('../support/settings.js');
const { sleep } = require('../support/work.js');

resetAfterEach({ sameThread: true });

test('the very function runs here, in every form of call, and no thread starts', async (t) => {
  const mock = t.mock.fn((n = 0) => n + 1);
  const pool = Nexus.pool();
  const task = pool.task((n) => mock(n));
  const pending = task(1);
  assert.equal(mock.mock.callCount(), 0);
  await Nexus.warm(task);
  assert.deepEqual(
    [
      await pending,
      await Nexus.run(mock, 2),
      await Nexus.all([mock]),
      await pool.map([4, 5], mock),
    ],
    [2, 3, [1], [5, 6]],
  );
  assert.deepEqual([mock.mock.callCount(), Nexus.stats().threads], [5, 0]);
  assert(pool.stats().completed >= 2);
});

test('arguments, results and items are copied, and what could not cross is refused', async () => {
  class Point {
    x = 1;
  }
  const [given, kept, bytes] = [[new Point()], {}, new ArrayBuffer(8)];
  const [seen, returned] = await Nexus.run((list) => [list.splice(0), kept], given);
  assert.deepEqual([seen, given], [[new Point()], [new Point()]]);
  assert(returned !== kept && seen[0] !== given[0]);
  for await (const item of Nexus.run(function* () {
    yield kept;
  }))
    assert.notEqual(item, kept);
  assert.equal(await Nexus.task((b) => b.byteLength).with({ transfer: [bytes] })(bytes), 8);
  assert.equal(bytes.byteLength, 0);
  for (const value of [() => {}, Promise.resolve(), new AbortController()]) {
    await assert.rejects(
      Nexus.run(() => 1, value),
      { code: 'ERR_NEXUS_UNCLONEABLE' },
    );
    await assert.rejects(
      Nexus.run(() => [value]),
      { code: 'ERR_NEXUS_UNCLONEABLE' },
    );
  }
});

test('signals, timeouts, concurrency and close hold', async () => {
  const loop = Nexus.task(() => {
    while (!Nexus.current.signal.aborted);
  });
  await assert.rejects(loop.with({ timeout: 5 })(), { code: 'ERR_NEXUS_TIMEOUT' });
  const order = [];
  const task = Nexus.task(async (n) => order.push(n, await sleep(2, -n)), { concurrency: 1 });
  await assert.rejects(
    task.with({ signal: AbortSignal.abort('no') })(9),
    (reason) => reason === 'no',
  );
  const calls = [task(1), task(2), task.with({ urgency: 1 })(3)];
  await Nexus.close();
  assert.deepEqual(order, [1, -1, 3, -3, 2, -2]);
  await Promise.all(calls);
});

test('an offloaded module is the one that this thread loads', async () => {
  const file = `${scratchFolder({ 'count.js': 'let n = 0; exports.next = () => ++n;' })}/count.js`;
  require(file).next();
  await Nexus.warm(Nexus.offload(file));
  assert.equal(await Nexus.offload(file).next(), 2);
});

test('NEXUS_SAME_THREAD turns it on, and a breakpoint stops in the task', async () => {
  const main = async (Nexus) => {
    const session = new (require('node:inspector').Session)();
    session.connect();
    session.on('Debugger.paused', ({ params }) => console.log(params.callFrames[0].functionName));
    session.post('Debugger.enable');
    await Nexus.run(function render() {
      // biome-ignore lint/suspicious/noDebugger: this is the breakpoint
      debugger;
    });
  };
  const run = (NEXUS_SAME_THREAD) => [
    process.execPath,
    program(main),
    { env: { NEXUS_SAME_THREAD } },
  ];
  assert.equal(await output(...run('1')), 'render');
  assert.match((await execute(...run('maybe'))).stderr, /NEXUS_SAME_THREAD must be 1 or 0/);
});
