'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const net = require('node:net');
const { pipeline } = require('node:stream');
const { describe, test } = require('node:test');
const { output } = require('../support/child.js');
const { until } = require('../support/probes.js');
const { skip, startRedis, startSentinel } = require('../support/redis.js');
const { commandRate, noticeboard, settingFor } = require('./setting.js');

const PATIENT = { unreachableAfter: 100_000 };

/** An address that leads to one Redis or another, as a hosted service's does. */
async function startProxy(t, target) {
  const proxy = { target };
  const server = net.createServer((peer) => {
    pipeline(peer, net.connect(proxy.target.port, '127.0.0.1'), peer, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return Object.assign(proxy, { url: `redis://127.0.0.1:${server.address().port}` });
}

/** Keeps calls going. Stopping checks that each had its result, or was rejected as lost. */
function keepCalling(remote) {
  const { square } = remote.offload('tasks');
  let isGoing = true;
  const callers = [1, 2, 3, 4].map(async (number) => {
    while (isGoing) {
      await square(number).then(
        (result) => assert.equal(result, number * number),
        (error) => assert.match(error.message, /has neither the job nor its result/),
      );
    }
  });
  return () => {
    isGoing = false;
    return Promise.all(callers);
  };
}

describe('in a failover', { skip, concurrency: 3, timeout: 120_000 }, () => {
  for (const [kind, harm] of [
    [
      'is asked to',
      (cluster) => until(() => cluster.command('SENTINEL', 'FAILOVER', 'main').catch(() => {})),
    ],
    ['finds the primary dead', (cluster) => cluster.primary.stop()],
    ['finds the primary hung', (cluster) => cluster.primary.signal('SIGSTOP')],
  ]) {
    test(`calls go on after a Sentinel ${kind}`, async (t) => {
      const [setting, cluster] = await Promise.all([settingFor(t), startSentinel()]);
      t.after(cluster.stop);
      const url = `redis+sentinel://127.0.0.1:${cluster.port}/main/2`;
      await setting.worker('--redis', url, '--lease', '1000');
      const sentinels = [{ host: '127.0.0.1', port: cluster.port }];
      const remote = setting.connect({
        connection: { sentinels, name: 'main', db: 2 },
        ...PATIENT,
      });
      const board = noticeboard();
      const running = remote.offload('tasks').gated(board.file);
      await board.shows('started');
      await until(async () => /db2:/.test(await cluster.replica.command('INFO', 'keyspace')));
      const stop = keepCalling(remote);

      await harm(cluster);
      await until(async () => {
        const [, port] = await cluster.command('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', 'main');
        return Number(port) === cluster.replica.port;
      });
      // The caller's blocking read and the worker's subscription show that both have moved.
      await until(async () => {
        const clients = await cluster.replica.command('CLIENT', 'LIST');
        return /db=2 .*cmd=xread/.test(clients) && /db=2 sub=1/.test(clients);
      });
      board.write('go');
      assert.equal(typeof (await running), 'number');
      await stop();

      const script = `require('nexus-parallel/bullmq').connect().offload('tasks').square(5).then(console.log)`;
      const env = { NEXUS_REDIS_URL: url, FORCE_COLOR: '0' };
      assert.equal(await output(process.execPath, ['-e', script], { env }), '25');
    });
  }

  for (const [kind, harm] of [
    ['becomes a replica', (old, next) => old.command('REPLICAOF', '127.0.0.1', next.port)],
    ['goes silent', (old) => old.signal('SIGSTOP')],
  ]) {
    test(`a caller and a worker follow their address when the primary ${kind}`, async (t) => {
      const [setting, next] = await Promise.all([settingFor(t), startRedis()]);
      t.after(() => next.stop());
      const proxy = await startProxy(t, setting.redis);
      await setting.worker('--redis', proxy.url);
      const { square } = setting.connect({ connection: proxy.url, ...PATIENT }).offload('tasks');
      assert.equal(await square(2), 4);
      proxy.target = next;
      await harm(setting.redis, next);
      assert.equal(await square(3), 9);
      assert.deepEqual(await next.command('PUBSUB', 'NUMSUB', 'nexus:nexus:aborts'), [
        'nexus:nexus:aborts',
        1,
      ]);
    });
  }

  test('with only a replica, calls reject and nothing spins, until it is promoted', async (t) => {
    const [setting, other] = await Promise.all([settingFor(t), startRedis()]);
    t.after(() => other.stop());
    const { redis } = setting;
    const worker = await setting.worker();
    await redis.command('REPLICAOF', '127.0.0.1', other.port);
    await assert.rejects(setting.connect({ unreachableAfter: 2000 }).hash('md5', ''), {
      code: 'ERR_NEXUS_UNAVAILABLE',
      message: /It is a replica/,
    });
    assert((await commandRate(redis)) < 100);
    await redis.command('REPLICAOF', 'NO', 'ONE');
    assert.equal(await setting.connect().offload('tasks').square(4), 16);
    assert.match(worker.output, /It is a replica.*is back/s);
  });
});
