'use strict';

// Starting, exiting and dying, each in a process of its own.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { execute, fixture, output, program } = require('../support/child.js');
const { isWindows } = require('../support/platform.js');

const node = (args, options) => output(process.execPath, args, options);
const linuxOnly = { skip: process.platform !== 'linux' && 'reads /proc' };

test('require patches no global, and the process exits by itself', async () => {
  const script = `const before = Reflect.ownKeys(globalThis).length;
    require('nexus-parallel').metrics();
    console.log(Reflect.ownKeys(globalThis).length - before)`;
  assert.equal(await node(['-e', script]), '0');
});

test('a lone task keeps the process alive, and an aborted one does not', async () => {
  const stdout = await node(
    program(async () => {
      const { FOREVER, spin } = require('./test/support/probes.js');
      await spin(100);
      await spin(FOREVER, { timeout: 10 }).catch(({ code }) => console.log(code));
    }),
  );
  assert.equal(stdout, 'ERR_NEXUS_TIMEOUT');
});

test('threads start on first use, at the set priority, and end on close', linuxOnly, async () => {
  const main = async (Nexus) => {
    const { poolThreads } = require('./test/support/threads.js');
    const { until } = require('./test/support/probes.js');
    const shows = (expected) => until(() => String(poolThreads('nexus-cpu')) === expected);
    const nice = require('node:os').getPriority();
    console.log(poolThreads('nexus-cpu').length);
    await Nexus.qrcode.toDataURL('a');
    await shows(String(Array(3).fill(Math.max(5, nice))));
    Nexus.configure({ threads: 1, priority: 15 });
    await Nexus.qrcode.toDataURL('a');
    await shows(String(Math.max(15, nice)));
    await Nexus.close();
    await shows('');
    console.log(require('node:os').getPriority() === nice);
  };
  assert.equal(await node(program(main), { env: { NEXUS_THREADS: '3' } }), '0\ntrue');
});

test('a worker that is still polling takes no call made after configure', linuxOnly, async () => {
  const main = async (Nexus) => {
    const niceness = Nexus.task(() => require('node:os').getPriority());
    let stale = 0;
    for (let round = 0; round < 24; round++) {
      const priority = 18 + (round % 2);
      Nexus.configure({ threads: 1, priority });
      // Workers poll only while calls come this fast.
      for (let call = 0; call < 300; call++) if ((await niceness()) !== priority) stale++;
    }
    console.log(stale);
  };
  assert.equal(await node(program(main)), '0');
});

test('threads number the cores that the process may use', linuxOnly, async () => {
  const main = (Nexus) =>
    Nexus.qrcode.toDataURL('a').then(() => console.log(Nexus.stats().threads));
  const status = require('node:fs').readFileSync('/proc/self/status', 'utf8');
  const core = /Cpus_allowed_list:\s*(\d+)/.exec(status)[1];
  assert.equal(await output('taskset', ['-c', core, process.execPath, ...program(main)]), '1');
});

test('a bad NEXUS_THREADS is named', async () => {
  const { stderr } = await execute(
    process.execPath,
    program(() => {}),
    { env: { NEXUS_THREADS: 'many' } },
  );
  assert.match(stderr, /NEXUS_THREADS must be an integer from 1 to 255, but is 'many'/);
});

for (const [ending, expected] of [
  ['process.exit(7)', { code: 7, signal: null }],
  ['throw new Error()', { code: 1, signal: null }],
  [
    "process.kill(process.pid, 'SIGTERM')",
    isWindows ? { code: 1, signal: null } : { code: null, signal: 'SIGTERM' },
  ],
]) {
  test(`${ending} under load ends the process as usual`, async () => {
    const script = `const { FOREVER, spin } = require('./test/support/probes.js');
      const Nexus = require('nexus-parallel');
      Nexus.configure({ threads: 2 });
      spin(FOREVER);
      for (let n = 0; n < 50000; n++) Nexus.qrcode.toDataURL('a');
      setTimeout(() => { ${ending} }, 20);`;
    const { code, signal } = await execute(process.execPath, ['-e', script]);
    assert.deepEqual({ code, signal }, expected);
  });
}

test('the process survives workers that are terminated amid their tasks', async () => {
  assert.equal(await node([fixture('terminate-workers.js'), '60']), 'survived 60');
});
