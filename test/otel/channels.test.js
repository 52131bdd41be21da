'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { subscribe } = require('node:diagnostics_channel');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');

test('the channels tell the life of each call and each worker', async () => {
  const request = new AsyncLocalStorage();
  const events = { call: [], worker: [] };
  const stages = {
    call: ['start', 'end', 'refuse'],
    worker: ['start', 'online', 'retire', 'exit'],
  };
  for (const [subject, names] of Object.entries(stages)) {
    for (const stage of names) {
      subscribe(`nexus-parallel:${subject}:${stage}`, (message) => {
        events[subject].push({ stage, store: request.getStore(), ...message });
      });
    }
  }
  const pool = Nexus.pool({ name: 'small', threads: 1, maxQueueBytes: 10_000 });
  const parse = pool.task((text) => JSON.parse(text), { name: 'parse' });
  await Nexus.warm(parse);
  await request.run('mine', parse, '1');
  const failure = await parse('{').catch((error) => error);
  const refusal = await parse('1'.repeat(20_000)).catch((error) => error);
  await pool.close();

  assert.deepEqual(
    events.call.map(({ stage, pool, task, succeeded, error }) => [
      stage,
      pool,
      task,
      succeeded,
      error,
    ]),
    [
      ['start', 'small', 'parse', undefined, undefined],
      ['end', 'small', 'parse', true, undefined],
      ['start', 'small', 'parse', undefined, undefined],
      ['end', 'small', 'parse', false, failure],
      ['refuse', 'small', 'parse', undefined, refusal],
    ],
  );
  const [start, end, next] = events.call;
  assert.equal(start.store, 'mine');
  assert(start.id === end.id && start.id !== next.id && end.wait >= 0 && end.run >= 0);
  assert.deepEqual(
    events.worker.map(({ stage, pool }) => `${pool} ${stage}`),
    stages.worker.map((stage) => `small ${stage}`),
  );
});
