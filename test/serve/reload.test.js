'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { test } = require('node:test');
const { cue } = require('../fixtures/serve/cue.js');
const { needsLinks } = require('../support/platform.js');
const { scratchFolder } = require('../support/scratch.js');
const {
  ask,
  isAlive,
  load,
  moduleOf,
  open,
  pidsOf,
  release,
  start,
  until,
} = require('./support.js');

test('reloading', async (t) => {
  const file = moduleOf(release(1));
  const server = await start(t, file, { drainTimeout: Infinity });

  await t.test('no request fails or goes uncounted under load', async () => {
    const old = await pidsOf(server);
    const stop = load(server);
    fs.writeFileSync(file, release(2));
    await server.reload();
    const { answers, failures } = await stop();
    assert.deepEqual(failures, []);
    assert.deepEqual(new Set(answers.map(({ version }) => version)), new Set([1, 2]));
    assert.deepEqual(old.filter(isAlive), []);
    const { requests, restarts, instances } = await server.stats();
    assert.deepEqual([requests, restarts, instances.length], [answers.length, 0, 2]);
  });

  await t.test('the old instances stay if the new code does not start', async () => {
    const old = await pidsOf(server);
    const stop = load(server);
    fs.writeFileSync(file, "throw new Error('bad release')");
    await assert.rejects(server.reload(), { message: 'bad release' });
    assert.deepEqual((await stop()).failures, []);
    assert.deepEqual(await pidsOf(server), old);
  });

  await t.test('a request that is under way finishes on its old instance', async () => {
    const held = await open(server, '/hold');
    const pid = Number(held.headers.pid);
    fs.writeFileSync(file, release(3));
    const reloads = [server.reload(), server.reload()];
    await until(async () => !(await pidsOf(server)).includes(pid));
    cue(pid);
    assert.equal(await text(held), 'released');
    await Promise.all(reloads);
    assert.equal((await ask(server)).version, 3);
  });

  await t.test('close ends a reload, and refuses another', async () => {
    const refused = assert.rejects(server.reload(), { code: 'ERR_NEXUS_CLOSED' });
    await server.stats();
    await server.close();
    await refused;
    await assert.rejects(server.reload(), { code: 'ERR_NEXUS_CLOSED' });
  });
});

test('a reload follows a link to a new release', needsLinks, async (t) => {
  const code = (version) => `module.exports = (request, response) => response.end('${version}')`;
  const folder = scratchFolder({ '1/app.js': code(1), '2/app.js': code(2) });
  const link = path.join(folder, 'current');
  fs.symlinkSync('1', link);
  const server = await start(t, path.join(link, 'app.js'), { instances: 1 });
  fs.unlinkSync(link);
  fs.symlinkSync('2', link);
  await server.reload();
  assert.equal(await ask(server), 2);
});
