'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { describe, test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { PATIENCE, needsRealSpeed } = require('../support/platform.js');
const { until } = require('../support/probes.js');
const { skip } = require('../support/redis.js');
const { noticeboard, settingFor } = require('./setting.js');

const SHORT_LEASE = ['--lease', '500'];
const NUMBERS = Array.from({ length: 1000 }, (_, index) => index);
const UNAVAILABLE = { code: 'ERR_NEXUS_UNAVAILABLE', status: 503 };

/** Makes 1,000 calls, does some harm when 300 are done, and expects every result. */
async function survive(remote, harm) {
  const { square } = remote.offload('tasks');
  let done = 0;
  let harmed;
  const results = NUMBERS.map(async (number) => {
    const result = await square(number);
    if (++done === 300) harmed = harm();
    return result;
  });
  assert.deepEqual(
    await Promise.all(results),
    NUMBERS.map((number) => number * number),
  );
  await harmed;
}

describe('when parts fail', { skip, concurrency: 3, timeout: 120_000 * PATIENCE }, () => {
  test('no job is lost with one of two workers killed', async (t) => {
    const setting = await settingFor(t);
    const [remote, board] = [setting.connect(), noticeboard()];
    const doomed = await setting.worker(...SHORT_LEASE);
    const held = remote.offload('tasks').gated(board.file);
    await board.shows('started');
    await setting.worker(...SHORT_LEASE);
    await survive(remote, () => doomed.stop().then(() => board.write('go')));
    await held;
    // Delivery is at least once, and on a busy machine the short lease can lapse again.
    assert(board.read().match(/started/g).length >= 2);
  });

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    test(`no job is lost when Redis, with persistence, restarts after ${signal}`, async (t) => {
      const setting = await settingFor(t, { appendonly: 'yes', appendfsync: 'always' });
      await Promise.all([setting.worker(...SHORT_LEASE), setting.worker(...SHORT_LEASE)]);
      await survive(setting.connect(), () => setting.redis.stop(signal).then(setting.redis.start));
    });
  }

  test('no job is lost when connections break again and again', async (t) => {
    const setting = await settingFor(t);
    const redis = setting.inspect();
    await setting.worker('--lease', '2000', '--concurrency', '32');
    await survive(setting.connect(), async () => {
      for (let left = 5; left > 0; left--) {
        await until(() => redis.client('KILL', 'TYPE', 'normal'));
        await sleep(60);
      }
    });
  });

  test('calls fail when Redis restarts without their jobs', async (t) => {
    const setting = await settingFor(t);
    const [remote, redis] = [setting.connect(), setting.inspect()];
    const pending = assert.rejects(remote.hash('md5', ''), {
      ...UNAVAILABLE,
      message: /has neither the job nor its result/,
    });
    await until(() => redis.llen('bull:nexus:wait'));
    await setting.redis.stop();
    await setting.redis.start();
    await pending;
  });

  test('calls fail while Redis is down, never run, and work again once it is back', async (t) => {
    const setting = await settingFor(t);
    const [board, worker] = [noticeboard(), await setting.worker()];
    const tasks = setting.connect({ unreachableAfter: 1500 }).offload('tasks');
    assert.equal(await tasks.echo(1), 1);
    await setting.redis.stop();
    await assert.rejects(tasks.note(board.file, 'ran'), {
      ...UNAVAILABLE,
      message: /127\.0\.0\.1:\d+ did not answer for 1500 ms.*ECONNREFUSED/,
    });
    await setting.redis.start();
    assert.equal(await tasks.echo(2), 2);
    assert.equal(board.read(), '');
    await until(() => /ECONNREFUSED.*is back/s.test(worker.output));
  });

  test('calls fail when Redis hangs', async (t) => {
    const setting = await settingFor(t);
    const [remote, redis] = [setting.connect({ unreachableAfter: 1000 }), setting.inspect()];
    const expected = { ...UNAVAILABLE, message: /did not answer/ };
    const accepted = assert.rejects(remote.hash('md5', ''), expected);
    await until(() => redis.llen('bull:nexus:wait'));
    setting.redis.signal('SIGSTOP');
    await accepted;
    await assert.rejects(remote.hash('md5', ''), expected);
  });

  test('a call fails when Redis has no memory for it', async (t) => {
    const setting = await settingFor(t, { maxmemory: 1 });
    await assert.rejects(setting.connect().hash('md5', ''), { ...UNAVAILABLE, message: /OOM/ });
  });

  test('a call fails when Redis has no memory for its result', needsRealSpeed, async (t) => {
    const setting = await settingFor(t);
    const [board, worker] = [noticeboard(), await setting.worker(...SHORT_LEASE)];
    const pending = assert.rejects(setting.connect().offload('tasks').gated(board.file), {
      ...UNAVAILABLE,
      message: /no room for the result/,
    });
    await board.shows('started');
    await setting.inspect().config('SET', 'maxmemory', 1);
    board.write('go');
    await pending;
    await until(() => worker.output.includes('OOM'));
  });

  test('a job that kills every worker is given up', async (t) => {
    const setting = await settingFor(t);
    const lease = ['--lease', '200'];
    const pending = assert.rejects(setting.connect().offload('tasks').killProcess(), {
      code: 'ERR_NEXUS_WORKER_EXIT',
      message: /lost its worker 4 times/,
    });
    for (let deaths = 0; deaths < 4; deaths++) await (await setting.worker(...lease)).ended;
    await setting.worker(...lease);
    await pending;
  });

  test('a call with no worker warns, and waits for one', async (t) => {
    const setting = await settingFor(t);
    const pending = setting.connect({ queue: 'late' }).offload('tasks').square(5);
    for (let warning; !warning?.message.includes('no worker for the queue "late"'); ) {
      [warning] = await once(process, 'warning');
    }
    await setting.worker('--queue', 'late');
    assert.equal(await pending, 25);
  });
});
