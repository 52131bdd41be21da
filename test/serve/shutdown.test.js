'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const { text } = require('node:stream/consumers');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { cue } = require('../fixtures/serve/cue.js');
const { fixture } = require('../support/child.js');
const { needsSignals } = require('../support/platform.js');
const { ask, moduleOf, open, start } = require('./support.js');

const PATIENT = { instances: 1, drainTimeout: Infinity };

function appWith(...signals) {
  const app = JSON.stringify(fixture('serve/streams.js'));
  const notes = moduleOf('', 'notes');
  const file = moduleOf(`require(${app})(${JSON.stringify(notes)}, ${JSON.stringify(signals)})`);
  return { file, notes: () => fs.readFileSync(notes, 'utf8').trim() };
}

/** The socket has carried an ordinary request before. */
async function upgrade({ host, port }) {
  const agent = new http.Agent({ keepAlive: true });
  await ask({ port }, '/', { agent });
  const headers = { connection: 'upgrade', upgrade: 'test' };
  return (await once(http.get({ host, port, headers, agent }), 'upgrade'))[1];
}

for (const action of ['close', 'reload']) {
  test(`on ${action}, listeners wait for requests, and then close the streams`, async (t) => {
    const app = appWith('SIGTERM');
    const server = await start(t, app.file, PATIENT);
    const pid = await ask(server);
    const streams = [await open(server, '/events'), await upgrade(server)];
    const heard = Promise.all(streams.map((stream) => text(stream)));
    const held = await open(server, '/hold');
    const done = server[action]();
    // Listeners that did not wait would have had their chance by now.
    await sleep(500);
    cue(pid);
    assert.equal(await text(held), 'released');
    assert.deepEqual(await heard, ['hello goodbye', 'goodbye']);
    await done;
    assert.equal(app.notes(), 'released SIGTERM closed');
  });
}

test('a long keep-alive timeout does not cost the app its listeners in a reload', async (t) => {
  const app = appWith('SIGTERM');
  const server = await start(t, app.file, { instances: 1, drainTimeout: 3000 });
  await ask(server, '/', { agent: new http.Agent({ keepAlive: true }) });
  await server.reload();
  assert.equal(app.notes(), 'SIGTERM closed');
});

test('listeners run even if a request uses up the timeout', async (t) => {
  const app = appWith('SIGTERM');
  const server = await start(t, app.file, PATIENT);
  const cut = assert.rejects(text(await open(server, '/hold')), { code: 'ECONNRESET' });
  await server.close({ timeout: 100 });
  await cut;
  assert.equal(app.notes(), 'SIGTERM');
});

test('a stream that a task feeds is not cut off before its goodbye', async (t) => {
  const file =
    moduleOf(`const Nexus = require(${JSON.stringify(require.resolve('nexus-parallel'))});
    module.exports = async (request, response) => {
      const numbers = await Nexus.run(function* () { for (;;) yield 1; });
      process.on('SIGTERM', async () => {
        response.end(String((await numbers.next()).value));
        await numbers.return();
      });
      response.setHeader('Content-Type', 'text/event-stream; charset=utf-8').flushHeaders();
    };`);
  const server = await start(t, file, PATIENT);
  const heard = text(await open(server));
  await server.close();
  assert.equal(await heard, '1');
});

for (const [signal, target, listensFor, expected] of [
  ['SIGINT', 'the parent', ['SIGINT', 'SIGTERM'], 'SIGINT'],
  ['SIGINT', 'the group', ['SIGINT', 'SIGTERM'], 'SIGINT'],
  ['SIGINT', 'the group', ['SIGTERM'], 'SIGTERM'],
  ['SIGTERM', 'the group', ['SIGINT', 'SIGTERM'], 'SIGTERM'],
]) {
  test(`${signal} to ${target} reaches an app with ${listensFor} once`, needsSignals, async (t) => {
    const app = appWith(...listensFor);
    const flags = ['--host', '127.0.0.1', '--port', '0', '-i', '1'];
    const args = [require.resolve('../../lib/cli/main.js'), 'serve', app.file, ...flags];
    const child = spawn(process.execPath, args, { detached: true });
    t.after(() => child.kill('SIGKILL'));
    const [, port] = /:(\d+) \(process/.exec(await once(child.stdout, 'data'));
    const heard = text(await open({ port }, '/events'));
    process.kill(target === 'the group' ? -child.pid : child.pid, signal);
    assert.deepEqual(await once(child, 'exit'), [0, null]);
    assert.deepEqual([await heard, app.notes()], ['hello goodbye', `${expected} closed`]);
  });
}
