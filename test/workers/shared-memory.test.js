'use strict';

// The queue, the outbox and the reply slot: against a simple model, and with real threads racing.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { test } = require('node:test');
const { MessageChannel, Worker } = require('node:worker_threads');
const fc = require('fast-check');
const { Outbox, Reader } = require('../../lib/workers/shared/outbox.js');
const { Queue, SLOTS, unpack } = require('../../lib/workers/shared/queue.js');
const { ReplySlot } = require('../../lib/workers/shared/reply-slot.js');
const { parcelOf, textOf } = require('../fixtures/shared-memory.js');
const { SEED, dice, effort } = require('../stress/support.js');
const { fixture } = require('../support/child.js');

const racer = (workerData, transferList) =>
  new Worker(fixture('shared-memory.js'), { workerData, transferList });

test('the queue agrees with a list, through wraps of its slots and its arena', () => {
  const step = fc.tuple(
    fc.constantFrom('push', 'push', 'push', 'claim', 'claim', 'cancel', 'sweep', 'recall'),
    fc.nat(400),
  );
  const agrees = (steps) => {
    const queue = new Queue();
    const workers = [new Queue(queue.memory), new Queue(queue.memory)];
    const [waiting, claimed] = [[], []];
    let id = 0;
    const actions = {
      push(n) {
        const parcel = parcelOf(++id, n % 10 === 0 ? 100_000 : n);
        const wasEmpty = queue.occupied === 0;
        const position = queue.push(id, 0, 0, 0, [parcel]);
        if (position >= 0) waiting.push({ id, position, text: textOf(parcel) });
        assert((position >= 0 || !wasEmpty) && queue.occupied <= SLOTS);
      },
      claim(n) {
        const [entry, expected] = [workers[n % 2].claim(n % 2), waiting.shift()];
        assert.deepEqual(
          [entry?.id, entry && textOf(unpack(entry)[0])],
          [expected?.id, expected?.text],
        );
        if (entry) claimed.push({ ...expected, worker: n % 2 });
      },
      cancel(n) {
        if (claimed.length > 0)
          assert.equal(queue.cancel(claimed[n % claimed.length].position), false);
        if (waiting.length > 0)
          assert(queue.cancel(waiting.splice(n % waiting.length, 1)[0].position));
      },
      sweep() {
        const seen = [];
        queue.sweep((...claim) => seen.push(claim));
        assert.deepEqual(
          seen,
          claimed.splice(0).map((each) => [each.id, each.worker]),
        );
      },
      recall() {
        const seen = [];
        queue.recall((each, [parcel]) => seen.unshift([each, textOf(parcel)]));
        assert.deepEqual(
          seen,
          waiting.splice(0).map((each) => [each.id, each.text]),
        );
      },
    };
    for (const [name, n] of steps)
      for (let left = n % 4 ? 1 : n; left > 0; left--) actions[name](n + left);
  };
  fc.assert(fc.property(fc.array(step, { minLength: 150, maxLength: 150 }), agrees), {
    seed: SEED,
    numRuns: effort(8, 200),
  });
});

test('with three threads racing, each entry is claimed whole and once, or else taken back', async () => {
  const [queue, roll, done] = [new Queue(), dice(), new Int32Array(new SharedArrayBuffer(4))];
  const workers = [0, 1, 2].map((slot) =>
    racer({ role: 'claim', memory: queue.memory, slot, done }),
  );
  const results = workers.map(async (worker) => (await once(worker, 'message'))[0]);
  await Promise.all(workers.map((worker) => once(worker, 'online')));
  const [swept, taken] = [[[], [], []], []];
  const total = effort(30_000, 2_000_000);
  const sweep = () => queue.sweep((id, slot) => swept[slot].push(id));
  for (let id = 1; id <= total; id++) {
    const parcel = parcelOf(id, roll(200) ? roll(60) : roll(100_000));
    let position;
    do position = queue.push(id, 0, 0, 0, [parcel]);
    while (position < 0 && !sweep());
    if (roll(5) === 0 && queue.cancel(position)) taken.push(id);
    if (roll(3000) === 0) queue.recall((each) => taken.push(each));
  }
  while (queue.occupied > 0) sweep();
  Atomics.store(done, 0, 1);
  assert.deepEqual(await Promise.all(results), swept);
  const ids = [...swept.flat(), ...taken];
  assert.deepEqual([ids.length, new Set(ids).size], [total, total]);
});

test('the outbox agrees with a list, and rings only for a reader that would not come', () => {
  const agrees = (steps) => {
    const { port1, port2 } = new MessageChannel();
    const reader = new Outbox(port1);
    const writer = new Outbox(port2, reader.memory);
    const model = [];
    const drain = (most) => {
      const seen = [];
      reader.drain(most, (kind, id, parcel, ...figures) =>
        seen.push([kind, id, parcel && textOf(parcel), ...figures]),
      );
      assert.deepEqual(seen, model.splice(0, most));
    };
    for (const [id, [size, most]] of steps.entries()) {
      const parcel = size > 0 ? parcelOf(id, size) : undefined;
      // A full ring would block this thread for good.
      if (model.length >= 2) drain(model.length - 1);
      const isEmpty = reader.announce(most % 2 ? Reader.WAITING : Reader.DRAINING);
      assert.equal(isEmpty, model.length === 0);
      writer.write(id % 20, id, parcel, id / 3, -id, 0.5);
      model.push([id % 20, id, parcel && textOf(parcel), id / 3, -id, 0.5]);
      assert.deepEqual(
        [writer.needsDoorbell(true), writer.needsDoorbell(true)],
        [most % 2 === 1, false],
      );
      drain(most);
    }
    port1.close();
  };
  const step = fc.tuple(fc.oneof(fc.nat(50), fc.nat(90_000)), fc.nat(2));
  fc.assert(fc.property(fc.array(step, { minLength: 60, maxLength: 60 }), agrees), {
    seed: SEED,
    numRuns: effort(20, 500),
  });
});

test('a reader that waits for the doorbell misses no report of a racing writer', async () => {
  const { port1, port2 } = new MessageChannel();
  const [outbox, roll, total] = [new Outbox(port1), dice(), effort(30_000, 2_000_000)];
  const worker = racer({ role: 'report', memory: outbox.memory, port: port2, total }, [port2]);
  let next = 0;
  worker.on('message', () => {
    do {
      outbox.announce(Reader.DRAINING);
      outbox.drain(1 + roll(300), (_kind, id, parcel, size) => {
        assert.deepEqual([id, textOf(parcel)], [next, textOf(parcelOf(next++, size))]);
      });
    } while (!outbox.announce(Reader.WAITING));
  });
  await once(worker, 'exit');
  port1.close();
  assert.equal(next, total);
});

const replyOf = (request, size) => ({
  type: 'reply',
  request,
  kind: size,
  delivery: { parcel: parcelOf(request, size) },
});

test('the reply slot takes one small reply, and none that would overtake a command', () => {
  const main = new ReplySlot();
  const worker = new ReplySlot(main.memory);
  assert.equal(main.offer(replyOf(1, 10), 0), false);
  worker.open(3);
  assert.equal(main.offer(replyOf(2, 10), 4), false);
  assert.equal(main.offer(replyOf(3, 5000), 3), false);
  assert.equal(main.offer(replyOf(4, 10), 3), true);
  worker.open(3);
  assert.equal(main.offer(replyOf(5, 10), 3), false);
  assert.deepEqual([worker.close().request, worker.close()], [4, undefined]);
});

test('a racing worker gets, whole and once, just the replies that the slot took', async () => {
  const [slot, roll, taken] = [new ReplySlot(), dice(), []];
  const done = new Int32Array(new SharedArrayBuffer(4));
  const collected = once(racer({ role: 'collect', memory: slot.memory, done }), 'message');
  for (let request = 0; taken.length < effort(100, 20_000); request++) {
    if (slot.offer(replyOf(request, 1 + roll(4000)), 7)) taken.push(request);
  }
  Atomics.store(done, 0, 1);
  assert.deepEqual((await collected)[0], taken);
});
