'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const http = require('node:http');
const { buffer, text } = require('node:stream/consumers');
const { test } = require('node:test');
const { cue } = require('../fixtures/serve/cue.js');
const { APP, ask, isAlive, moduleOf, open, pidsOf, start, until } = require('./support.js');

test('close frees the port, drops idle connections and finishes responses', async (t) => {
  const server = await start(t, APP, { instances: 1, drainTimeout: Infinity });
  const agent = new http.Agent({ keepAlive: true });
  const { pid } = await ask(server, '/', { agent });
  const [held, unread] = [await open(server, '/hold'), await open(server, '/large')];
  const closed = server.close();
  await assert.rejects(ask(server), { code: 'ECONNREFUSED' });
  await until(() => Object.keys(agent.freeSockets).length === 0);
  cue(pid);
  assert.equal(await text(held), 'released');
  assert.equal((await buffer(unread)).length, 2 ** 25);
  await closed;
  assert(!isAlive(pid));
  const { requests, instances } = await server.stats();
  assert.deepEqual([requests, instances], [3, []]);
});

test('the timeout cuts off a request, and ends a blocked instance', async (t) => {
  const server = await start(t, APP);
  const pids = await pidsOf(server);
  const cut = assert.rejects(text(await open(server, '/hold')), { code: 'ECONNRESET' });
  await ask(server, `/block?file=${__filename}`);
  await assert.rejects(server.close({ timeout: -1 }), { code: 'ERR_NEXUS_INVALID_ARGUMENT' });
  await server.close({ timeout: 50 });
  await cut;
  assert.deepEqual(pids.filter(isAlive), []);
});

test("the app's SIGTERM listener runs, and can close its server", async (t) => {
  const file = moduleOf(`
    const server = require('node:http').createServer().listen(process.env.PORT, '127.0.0.1');
    process.on('SIGTERM', () => server.close(() => require('node:fs').rmSync(__filename)));`);
  await (await start(t, file, { instances: 1, drainTimeout: Infinity })).close();
  assert(!fs.existsSync(file));
});

test('a generator that nobody reads does not cost the app its cleanup', async (t) => {
  const app = moduleOf(`const Nexus = require(${JSON.stringify(require.resolve('nexus-parallel'))});
    process.on('SIGTERM', () => require('node:fs').writeFileSync(__filename + '.done', 'clean'));
    module.exports = async (req, res) => {
      global.kept = await Nexus.run(function* () { for (;;) yield 1; });
      res.end('{}');
    };`);
  const server = await start(t, app, { instances: 1 });
  await ask(server);
  await server.close();
  assert.equal(fs.readFileSync(`${app}.done`, 'utf8'), 'clean');
});
