'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { cue } = require('../fixtures/serve/cue.js');
const { isWindows, needsRealSpeed, needsSignals } = require('../support/platform.js');
const {
  APP,
  ask,
  isAlive,
  moduleOf,
  open,
  pidsOf,
  release,
  reports,
  start,
  until,
} = require('./support.js');

async function replaced(server, pid) {
  await until(async () => {
    const pids = await pidsOf(server);
    return pids.length === 2 && !pids.includes(pid);
  });
}

test('losing one of two instances', async (t) => {
  const reported = reports(t);
  const server = await start(t, APP);

  await t.test('the other takes the connections that it had not read', async () => {
    const { pid } = await ask(server, `/block?file=${__filename}`);
    let answered = 0;
    const all = Array.from({ length: 8 }, () => ask(server).then(() => answered++));
    await until(() => answered >= 7);
    process.kill(pid, 'SIGKILL');
    await Promise.all(all);
    await replaced(server, pid);
    assert.equal((await server.stats()).restarts, 1);
    const ending = isWindows ? 'exited with code 1' : 'was killed by SIGKILL';
    assert.deepEqual(reported(), [`nexus: instance ${pid} ${ending}`]);
  });

  await t.test(
    'one that gets SIGTERM is replaced while it finishes its request',
    { skip: needsSignals.skip || needsRealSpeed.skip },
    async () => {
      const held = await open(server, '/hold');
      const pid = Number(held.headers.pid);
      process.kill(pid, 'SIGTERM');
      await replaced(server, pid);
      cue(pid);
      assert.equal((await held.toArray()).join(''), 'released');
    },
  );
});

test('with no instance up, a connection waits, and then gets 503', needsRealSpeed, async (t) => {
  const reported = reports(t);
  const file = moduleOf(release(1));
  const server = await start(t, file, { instances: 1 });
  const crash = async () => process.kill((await pidsOf(server))[0], 'SIGKILL');

  fs.writeFileSync(file, release(2));
  await crash();
  await until(() => reported().length === 1);
  assert.equal((await ask(server)).version, 2);

  fs.writeFileSync(file, "throw new Error('still broken')");
  await crash();
  await until(() => reported().length >= 2);
  const response = await open(server);
  assert.deepEqual([response.statusCode, response.headers['retry-after']], [503, '1']);

  // With delays that double from 200 ms, a tenth attempt would take over a minute to come.
  const attempts = () => reported().filter((line) => line.includes('still broken')).length;
  await until(() => attempts() > 0);
  assert(attempts() < 10, `${attempts()} attempts`);

  fs.writeFileSync(file, release(3));
  await server.reload();
  assert.equal((await ask(server)).version, 3);
});

test('an instance that disconnects as a cluster worker is replaced', async (t) => {
  const file = moduleOf(`
    setInterval(() => {}, 1000);
    module.exports = (request, response) => {
      require('node:cluster').worker.disconnect();
      response.end(String(process.pid));
    };`);
  const server = await start(t, file, { instances: 1 });
  const pid = await ask(server);
  await until(() => !isAlive(pid));
  assert.notEqual(await ask(server), pid);
});
