'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { createInterface } = require('node:readline');
const { text } = require('node:stream/consumers');
const { test } = require('node:test');
const { main } = require('../../lib/cli/serve.js');
const { cue } = require('../fixtures/serve/cue.js');
const { needsSignals } = require('../support/platform.js');
const { APP, ask, isAlive, load, moduleOf, open, release, until } = require('./support.js');

const LOCAL = ['--host', '127.0.0.1', '--port', '0'];

/** Runs the command in a process group of its own until the test ends. */
async function command(t, file) {
  const args = [require.resolve('../../lib/cli/main.js'), 'serve', file, ...LOCAL, '-i', '2'];
  const child = spawn(process.execPath, args, { detached: true });
  t.after(() => child.kill('SIGKILL'));
  const server = { child, errors: '', exited: once(child, 'exit') };
  child.stderr.on('data', (chunk) => {
    server.errors += chunk;
  });
  for await (const line of createInterface(child.stdout)) {
    server.port = Number(/ on http:\/\/127\.0\.0\.1:(\d+)/.exec(line)[1]);
    server.pids = [(await ask(server)).pid, (await ask(server)).pid];
    return server;
  }
  assert.fail(server.errors);
}

test(
  'SIGHUP reloads with no failed request, and outlives a bad release',
  needsSignals,
  async (t) => {
    const file = moduleOf(release(1));
    const server = await command(t, file);
    const stop = load(server);
    fs.writeFileSync(file, "throw new Error('bad release')");
    server.child.kill('SIGHUP');
    await until(() => /reload failed.*bad release/s.test(server.errors));
    fs.writeFileSync(file, release(2));
    server.child.kill('SIGHUP');
    await until(() => !server.pids.some(isAlive));
    assert.deepEqual((await stop()).failures, []);
    assert.equal((await ask(server)).version, 2);
  },
);

for (const [signal, target, sign] of [
  ['SIGTERM', 'the parent', 1],
  ['SIGTERM', 'the group', -1],
  ['SIGINT', 'the group', -1],
]) {
  test(`${signal} to ${target} drains`, needsSignals, async (t) => {
    const server = await command(t, APP);
    const held = await open(server, '/hold');
    process.kill(sign * server.child.pid, signal);
    await until(() => server.pids.filter(isAlive).length === 1);
    cue(Number(held.headers.pid));
    assert.equal(await text(held), 'released');
    assert.deepEqual(await server.exited, [0, null]);
    assert.deepEqual([server.pids.filter(isAlive), server.errors], [[], '']);
  });
}

test('killing the parent leaves no instance, not even a blocked one', async (t) => {
  const server = await command(t, APP);
  t.after(() => {
    for (const pid of server.pids.filter(isAlive)) process.kill(pid, 'SIGKILL');
  });
  await ask(server, `/block?file=${__filename}`);
  server.child.kill('SIGKILL');
  await until(() => !server.pids.some(isAlive));
});

test('misuse is named', async () => {
  const code = 'ERR_NEXUS_INVALID_ARGUMENT';
  await assert.rejects(main(LOCAL), { code, message: /one file/ });
  await assert.rejects(main([APP, APP, ...LOCAL]), { code, message: /one file/ });
  await assert.rejects(main([APP, ...LOCAL, '-i', 'many']), { code, message: /instances.*'many'/ });
  await assert.rejects(main([APP, ...LOCAL, '--fast']), { code: 'ERR_PARSE_ARGS_UNKNOWN_OPTION' });
});
