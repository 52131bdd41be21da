'use strict';

const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { until } = require('../support/probes.js');
const { skip } = require('../support/redis.js');
const { commandRate, noticeboard, settingFor } = require('./setting.js');

const LOST = /has neither the job nor its result/;
const warnings = [];
process.removeAllListeners('warning');
process.on('warning', ({ code, message }) => warnings.push(`${code}: ${message}`));
const warningsFor = (queue) => warnings.filter((text) => text.includes(`"${queue}"`));

/** Makes calls, and waits until Redis has them all. Each outcome is put at its call's index. */
async function backlog(setting, count, value = '') {
  const { echo } = setting.connect().offload('tasks');
  const outcomes = Array(count).fill('pending');
  for (const index of outcomes.keys()) {
    echo(value).then(
      () => outcomes.fill('done', index, index + 1),
      (error) => outcomes.fill(`${error.code}: ${error.message}`, index, index + 1),
    );
  }
  const redis = setting.inspect();
  await until(async () => (await redis.llen('bull:nexus:wait')) === count);
  return outcomes;
}

const settled = (outcomes) => until(() => !outcomes.includes('pending'));

describe('jobs that cannot run', { skip, concurrency: 3, timeout: 120_000 }, () => {
  test('lost ones are found anywhere among 5,000, and the others are left alone', async (t) => {
    const setting = await settingFor(t);
    const [outcomes, redis] = [await backlog(setting, 5000), setting.inspect()];
    assert((await commandRate(setting.redis)) < 200);
    for (const index of [2500, 4999]) {
      await redis.del(`bull:nexus:${await redis.lindex('bull:nexus:wait', -1 - index)}`);
    }
    await until(() => LOST.test(outcomes[2500]) && LOST.test(outcomes[4999]));
    assert.equal(outcomes.filter((outcome) => outcome === 'pending').length, 4998);
    await redis.flushall();
    await settled(outcomes);
    assert(outcomes.every((outcome) => LOST.test(outcome)));
  });

  test('those of an evicted list are lost, and a running one is not', async (t) => {
    const setting = await settingFor(t);
    const [board, redis] = [noticeboard(), setting.inspect()];
    await setting.worker('--concurrency', '1');
    const running = setting.connect().offload('tasks').gated(board.file);
    await board.shows('started');
    const outcomes = await backlog(setting, 20);
    await redis.del('bull:nexus:wait', 'bull:nexus:active');
    await settled(outcomes);
    assert(outcomes.every((outcome) => LOST.test(outcome)));
    await until(async () => (await redis.keys('bull:nexus:*-*-*')).length === 2);
    board.write('go');
    assert.equal(typeof (await running), 'number');
  });

  for (const [reason, name, value, normal] of [
    ['OOM', 'maxmemory', 1, 0],
    ['NOREPLICAS', 'min-replicas-to-write', 1, 0],
  ]) {
    test(`under ${reason}, calls reject and the worker waits quietly`, async (t) => {
      const setting = await settingFor(t);
      const outcomes = await backlog(setting, 20);
      await setting.redis.command('CONFIG', 'SET', name, value);
      const worker = await setting.worker();
      await settled(outcomes);
      for (const each of outcomes)
        assert.match(each, RegExp(`_UNAVAILABLE: .*no writes.*${reason}`));
      assert((await commandRate(setting.redis)) < 100);
      await until(() => worker.output.includes(reason));
      await setting.redis.command('CONFIG', 'SET', name, normal);
      assert.equal(await setting.connect().offload('tasks').square(3), 9);
    });
  }

  test('if the backlog fills Redis, only its newest calls are given up', async (t) => {
    const setting = await settingFor(t);
    const outcomes = await backlog(setting, 40, Buffer.alloc(500_000));
    await setting.redis.command('CONFIG', 'SET', 'maxmemory', '25mb');
    await until(() => outcomes.at(-1) !== 'pending');
    await until(() => setting.redis.command('SET', 'room', '').catch(() => {}));
    await setting.redis.command('CONFIG', 'SET', 'maxmemory', 0);
    await setting.worker();
    await settled(outcomes);
    assert.match(outcomes.at(-1), /no writes.*OOM/);
    assert.deepEqual(outcomes.slice(0, 20), Array(20).fill('done'));
  });

  test('a worker on another database does not count, and a busy one here does', async (t) => {
    const setting = await settingFor(t);
    const [{ url }, board] = [setting.redis, noticeboard()];
    await setting.worker('--redis', `${url}/1`, '--queue', 'photos', '--concurrency', '1');
    const [here, elsewhere] = [1, 2].map((db) =>
      setting.connect({ connection: `${url}/${db}`, queue: 'photos' }).offload('tasks'),
    );
    const served = [here.gated(board.file), here.echo(1)];
    elsewhere.echo(1).catch(() => {});
    await until(() => warningsFor('photos').length > 0);
    await sleep(500);
    board.write('go');
    await Promise.all(served);
    assert.equal(warningsFor('photos').length, 1);
    assert.match(
      warningsFor('photos')[0],
      /^NEXUS_NO_WORKER.*database 2, but has one on database 1/,
    );
  });
});
