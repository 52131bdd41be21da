'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const stored = require('../fixtures/remote/format-1.json');
const { Money } = require('../fixtures/remote/money.js');
const { fixture } = require('../support/child.js');
const { until } = require('../support/probes.js');
const { skip } = require('../support/redis.js');
const { settingFor } = require('./setting.js');

test('a named type crosses, and only a job that holds one has version 2', { skip }, async (t) => {
  const setting = await settingFor(t);
  const [remote, redis] = [setting.connect(), setting.inspect()];
  const calls = [remote.offload('tasks').echo(1), remote.offload('money').double(new Money(21))];
  await until(async () => (await redis.llen('bull:nexus:wait')) === 2);
  const ids = (await redis.lrange('bull:nexus:wait', 0, -1)).reverse();
  const jobs = await Promise.all(ids.map((id) => redis.hget(`bull:nexus:${id}`, 'data')));
  const [plain, typed] = jobs.map((job) => JSON.parse(job));
  assert.deepEqual([plain.v, typed.v, typed.types], [1, 2, ['Money']]);
  assert(Object.keys(plain).every((key) => key in stored.job));

  await setting.worker('--module', `money=${fixture('remote/money.js')}`);
  const [one, doubled] = await Promise.all(calls);
  assert(doubled instanceof Money);
  assert.deepEqual([one, doubled.cents], [1, 42]);
});

test('a worker that lacks the type rejects the call, and names it', { skip }, async (t) => {
  const setting = await settingFor(t);
  await setting.worker();
  await assert.rejects(setting.connect().offload('tasks').echo(new Money(1)), {
    code: 'ERR_NEXUS_FORMAT',
    message: /Money/,
  });
});
