'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { APP, ask, moduleOf, open, read, start, until } = require('./support.js');

const connectionsOf = async (server) =>
  (await server.stats()).instances.map(({ connections }) => connections);

test('two instances behind one port', async (t) => {
  Nexus.configure({ threads: 5 });
  const server = await start(t, APP);

  await t.test('they take turns, and divide the threads', async () => {
    const answers = [await ask(server), await ask(server)];
    assert.deepEqual(answers.map(({ slot, threads, port }) => [slot, threads, port]).sort(), [
      ['0', 3, String(server.port)],
      ['1', 2, String(server.port)],
    ]);
  });

  await t.test('stats and metrics cover both', async () => {
    for (const route of ['/hash', '/hash', '/task', '/task']) await ask(server, route);
    const { completed, requests, instances } = await server.stats();
    assert.deepEqual([completed, requests], [4, 6]);
    assert.deepEqual(
      instances.map((each) => each.completed),
      [2, 2],
    );
    for (const count of [7, 8]) {
      const lines = (await read(server, '/metrics')).split('\n');
      for (const line of ['tasks_completed_total 4', 'instances 2', `requests_total ${count}`]) {
        assert(lines.includes(`nexus_${line}`), line);
      }
    }
  });

  await t.test('lasting connections spread evenly', async () => {
    const held = [];
    for (let count = 0; count < 40; count++) held.push(await open(server, '/hold'));
    const [first, second] = await connectionsOf(server);
    assert(first + second >= 40 && Math.abs(first - second) <= 4, `${first} and ${second}`);
    for (const response of held) response.destroy();
    await until(async () => (await server.stats()).connections === 0);
  });

  await t.test("the app sees the client's address and the whole body", async () => {
    assert.equal(await ask(server, '/client'), '127.0.0.1');
    const body = 'é'.repeat(2 ** 20);
    assert.equal(await read(server, '/echo', { method: 'POST', body }), body);
  });

  await t.test('clients that reset or talk nonsense harm nothing', async () => {
    for (let count = 0; count < 20; count++) {
      const socket = net.connect(server.port, server.host);
      await once(socket, 'connect');
      if (count % 2) socket.resetAndDestroy();
      else await once(socket.end('nonsense\r\n\r\n').resume(), 'close');
    }
    await ask(server);
    await until(async () => (await server.stats()).connections === 0);
    assert.equal((await server.stats()).restarts, 0);
  });

  await t.test('a blocked instance holds up one new connection, and not the stats', async () => {
    const file = moduleOf('');
    await ask(server, `/block?file=${file}`);
    let answered = 0;
    const all = Array.from({ length: 12 }, () => ask(server).then(() => answered++));
    await until(() => answered >= 11);
    assert.equal((await server.stats()).instances.length, 2);
    fs.rmSync(file);
    await Promise.all(all);
  });
});
