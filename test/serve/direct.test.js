'use strict';

// A slow machine cannot open connections fast enough to start direct accepting, so the parent's parts
// are put together here, and told of the load.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Balancer } = require('../../lib/serve/balancer.js');
const { Instance } = require('../../lib/serve/instance.js');
const { Port } = require('../../lib/serve/port.js');
const { VERSION } = require('../../lib/serve/protocol.js');
const { ask, load, moduleOf, until } = require('./support.js');

const file = moduleOf('module.exports = (request, response) => response.end(String(process.pid))');

const skip = process.platform === 'win32' && 'on Windows the primary always accepts';

test('accepting directly', { skip }, async (t) => {
  const port = new Port();
  const balancer = new Balancer(port);
  await port.open(0, '127.0.0.1');
  const server = { port: port.number };
  const config = { ...server, version: VERSION, file, address: port.address, parent: process.pid };
  const instances = [];
  let isBusy = true;
  let handedOver = 0;
  port.on('connection', () => handedOver++);
  const reporter = setInterval(() => {
    if (isBusy) instances.at(-1)?.emit('load', { open: 0, short: 1000 });
  }, 10);
  t.after(() => {
    clearInterval(reporter);
    port.close();
    for (const instance of instances) instance.drain(0, true);
  });

  async function addInstance() {
    const instance = new Instance({ ...config, hasExplicitHost: true }, {}, 60_000);
    await instance.ready;
    instances.push(instance);
    balancer.add(instance);
    return instance;
  }
  const isDirect = () => !port.bound[0].isAccepting;

  await t.test('the parent steps aside under load, and comes back, losing nothing', async () => {
    await Promise.all([addInstance(), addInstance()]);
    const stop = load(server);
    for (let round = 0; round < 5; round++) {
      await until(isDirect);
      port.emit('change');
      assert(!isDirect());
    }
    assert.deepEqual((await stop()).failures, []);
    await until(isDirect);
    const before = handedOver;
    await ask(server);
    assert.equal(handedOver, before);
    isBusy = false;
    await until(() => !isDirect());
    await until(async () => (await ask(server)) && handedOver > before);
    isBusy = true;
  });

  await t.test('replacing instances loses nothing', async () => {
    await until(isDirect);
    const stop = load(server);
    for (const old of [...instances]) {
      await addInstance();
      balancer.remove(old);
      old.drain(Infinity, false);
      await old.ended;
    }
    assert.deepEqual((await stop()).failures, []);
  });

  await t.test('the port outlives every instance', async () => {
    await until(isDirect);
    for (const instance of instances.slice(2)) {
      process.kill(instance.pid, 'SIGKILL');
      await instance.ended;
      balancer.remove(instance);
    }
    const answer = ask(server);
    const { pid } = await addInstance();
    assert.equal(await answer, pid);
  });

  await t.test('closing frees the port', async () => {
    await until(isDirect);
    port.close();
    await instances.at(-1).refresh();
    await assert.rejects(ask(server), { code: 'ECONNREFUSED' });
  });
});
