'use strict';

// Which waiting call goes next: a task's concurrency, and a call's urgency.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const fc = require('fast-check');
const Nexus = require('nexus-parallel');
const { PriorityQueue } = require('../../lib/workers/priority-queue.js');
const { until } = require('../support/probes.js');
const { scratchFolder } = require('../support/scratch.js');
const { resetAfterEach } = require('../support/settings.js');
const { blockUntil, sleep } = require('../support/work.js');

resetAfterEach({ threads: 1 });

/** Gives how many calls were inside it when this one came in. */
async function crowd(inside) {
  const count = inside.add();
  await sleep(5);
  inside.add(-1);
  return count;
}

test('concurrency bounds the calls that run at once, across workers and forms of the task', async () => {
  Nexus.configure({ threads: 2 });
  const inside = Nexus.atomic();
  const task = Nexus.task(crowd, { name: 'crowded', concurrency: 2 });
  // A call that waited for a cold worker would leave all the others to run one by one.
  await Nexus.warm(task);
  const forms = [task, task.with({ urgency: 1 }), (atomic) => Nexus.run(task, atomic)];
  const counts = await Promise.all([
    ...Array.from({ length: 30 }, (_, n) => forms[n % 3](inside)),
    Nexus.map([inside, inside, inside, inside], task),
  ]);
  assert.deepEqual([Math.max(...counts.flat()), task.name], [2, 'crowded']);
});

test("an offloaded module's exports share their limit", async () => {
  const source = `const { setTimeout: sleep } = require('node:timers/promises');
    exports.a = exports.b = ${crowd}`;
  const file = `${scratchFolder({ 'both.js': source })}/both.js`;
  const module = Nexus.offload(file, { name: 'both', concurrency: 1 });
  const inside = Nexus.atomic();
  const counts = await Promise.all([module.a(inside), module.b(inside), module.a(inside)]);
  assert.deepEqual([counts, module.b.name], [[1, 1, 1], 'both.b']);
});

test('a task at its limit holds up no other, even when its calls fill the queue', async () => {
  Nexus.configure({ threads: 2, maxQueue: 2 });
  const gate = Nexus.atomic();
  const slow = Nexus.task(blockUntil, { concurrency: 1 });
  const calls = [slow(gate, 1), slow(gate, 1), slow(gate, 1)];
  await assert.rejects(slow(gate, 1), { code: 'ERR_NEXUS_OVERLOADED' });
  assert.equal(await Nexus.run(() => 'quick'), 'quick');
  await until(() => Nexus.stats().queued === 2);
  gate.add();
  await Promise.all(calls);
});

test('every way for a call to end passes its turn on, and not before its code has stopped', async () => {
  Nexus.configure({ threads: 2, killAfter: 60_000 });
  const task = Nexus.task(
    (how, gate) => {
      if (how === 'throw') throw new Error(how);
      if (how === 'exit') process.exit(1);
      if (how === 'block') blockUntil(gate, gate.add() + 1);
      return how === 'generate'
        ? (function* () {
            for (;;) yield 1;
          })()
        : gate?.value;
    },
    { concurrency: 1 },
  );
  const aborted = new AbortController();
  const failing = [task('throw'), task.with({ signal: aborted.signal })(), task('exit')];
  aborted.abort();
  assert((await Promise.allSettled(failing)).every(({ status }) => status === 'rejected'));
  for await (const item of task('generate')) if (item) break;

  const [gate, running] = [Nexus.atomic(), new AbortController()];
  const blocked = task
    .with({ signal: running.signal })('block', gate)
    .catch(() => {});
  await until(() => gate.value === 1);
  running.abort();
  await blocked;
  const next = task('look', gate);
  await sleep(100);
  gate.add();
  assert.equal(await next, 2);
});

test('a nested call passes the limit, and stays on its worker whatever its pool', async () => {
  const pool = Nexus.pool({ threads: 1, maxQueue: 0 });
  const down = pool.task(async (n) => (n === 0 ? 0 : 1 + (await down(n - 1))), { concurrency: 1 });
  assert.equal(await down(5), 5);
  assert.equal(await Nexus.run(() => down(3)), 3);
  assert.equal(pool.stats().completed, 1);
});

for (const options of [{}, { concurrency: 1 }]) {
  const where = options.concurrency ? "at a task's limit" : 'for a thread';

  test(`of the calls that wait ${where}, the most urgent go first, and the oldest among equals`, async (t) => {
    const [gate, turns] = [Nexus.atomic(), Nexus.atomic()];
    const task = Nexus.task((n) => (n < 0 ? blockUntil(gate, 1) : [n, turns.add()]), options);
    await Nexus.warm(task);
    const started = Date.now();
    const first = task(-1);
    await until(() => Nexus.stats().running === 1);
    const urgencies = Array.from({ length: 1500 }, (_, n) => (n < 1200 ? 0 : ((n * 7) % 5) - 1.5));
    // Large arguments take another way to the worker.
    const calls = urgencies.map((urgency, n) =>
      task.with({ urgency })(n, n % 100 || Buffer.alloc(40_000)),
    );
    gate.add();
    const order = (await Promise.all(calls)).sort((a, b) => a[1] - b[1]).map(([n]) => n);
    await first;
    const expected = [...urgencies.keys()].sort((a, b) => urgencies[b] - urgencies[a] || a - b);
    if (Date.now() - started < 1000) return assert.deepEqual(order, expected);
    t.diagnostic('The machine is so slow that the oldest calls were given turns.');
    assert.deepEqual(order.toSorted(), expected.toSorted());
  });

  test(`a call that waits ${where} is not starved by urgent ones`, async () => {
    const task = Nexus.task(
      () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2),
      options,
    );
    let isDone = false;
    const flood = Array.from({ length: 40 }, async () => {
      while (!isDone) await task.with({ urgency: 9 })();
    });
    await task
      .with({ urgency: -1, signal: AbortSignal.timeout(20_000) })()
      .finally(() => {
        isDone = true;
      });
    await Promise.all(flood);
    assert.equal(Nexus.stats().queued, 0);
  });
}

test('the priority queue agrees with a sorted list', () => {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.integer({ min: -3, max: 3 }), fc.nat()), {
    maxLength: 200,
    size: 'max',
  });
  const agrees = (list) => {
    const [queue, model] = [new PriorityQueue(), []];
    for (const [id, [isRemoval, urgency, pick]] of list.entries()) {
      if (isRemoval && pick % 3 && model.length > 0)
        queue.remove(model.splice(pick % model.length, 1)[0]);
      else queue.add(model[model.push({ id, urgency }) - 1]);
      model.sort((a, b) => b.urgency - a.urgency || a.id - b.id);
      assert.equal(queue.first, model[0]);
    }
  };
  fc.assert(fc.property(steps, agrees), { seed: 1 });
});
