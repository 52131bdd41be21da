'use strict';

// BullMQ's own `add` is the oracle for what a job looks like in Redis.

const assert = require('node:assert/strict');
const { after, before, describe, test } = require('node:test');
const { Queue } = require('bullmq');
const { JobWriter } = require('../../lib/remote/job-writer.js');
const { skip } = require('../support/redis.js');
const { startSetting } = require('./setting.js');

const DATA = { caller: 'c', module: 'reports', task: 'tötal"', args: 'AA==' };

const READERS = {
  string: (redis, key) => redis.get(key),
  list: (redis, key) => redis.lrange(key, 0, -1),
  zset: (redis, key) => redis.zrange(key, 0, -1, 'WITHSCORES'),
  stream: async (redis, key) => (await redis.xrange(key, '-', '+')).map(([, fields]) => fields),
  async hash(redis, key) {
    const { timestamp, opts, ...fields } = await redis.hgetall(key);
    return { ...fields, opts: opts && JSON.parse(opts), digits: timestamp?.length };
  },
};

describe('jobs that are added together', { skip }, () => {
  let setting;
  let redis;
  before(async () => {
    setting = await startSetting();
    redis = setting.inspect();
  });
  after(() => setting.end());

  async function open(name) {
    const queue = new Queue(name, { connection: redis });
    await queue.waitUntilReady();
    return queue;
  }

  async function contents(queue) {
    const entries = (await redis.keys(queue.toKey('*'))).map(async (key) => [
      key.slice(queue.toKey('').length),
      await READERS[await redis.type(key)](redis, key),
    ]);
    return Object.fromEntries(await Promise.all(entries));
  }

  for (const state of ['running', 'paused']) {
    test(`leave a ${state} queue as BullMQ does`, async () => {
      const [ours, theirs] = [await open(`ours-${state}`), await open(`theirs-${state}`)];
      if (state === 'paused') await Promise.all([ours.pause(), theirs.pause()]);
      const ids = ['c-1', 'c-2', 'c-3'];
      const writer = new JobWriter(redis, ours);
      await Promise.all(ids.map((id) => writer.add(id, DATA)));
      for (const jobId of ids) {
        const options = { jobId, removeOnComplete: true, removeOnFail: true };
        await theirs.add('reports.tötal"', DATA, options);
      }
      assert.deepEqual(await contents(ours), await contents(theirs));
    });
  }

  test('keep their order across batches, and an id makes only one job', async () => {
    const queue = await open('many');
    const writer = new JobWriter(redis, queue);
    const ids = Array.from({ length: 3000 }, (_, index) => `c-${index}`);
    await Promise.all([...ids, ...ids.slice(0, 10)].map((id) => writer.add(id, DATA)));
    assert.deepEqual(await redis.lrange(queue.toKey('wait'), 0, -1), ids.toReversed());
  });
});
