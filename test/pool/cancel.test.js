'use strict';

const assert = require('node:assert/strict');
const { getEventListeners } = require('node:events');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { FOREVER, echo, spin, until } = require('../support/probes.js');
const { resetAfterEach } = require('../support/settings.js');

resetAfterEach({ threads: 1 });

const TIMEOUT = { name: 'NexusError', code: 'ERR_NEXUS_TIMEOUT', status: 503 };
const CLOSED = { name: 'NexusError', code: 'ERR_NEXUS_CLOSED', status: 503 };

test('an aborted signal rejects with its reason, and starts nothing', async () => {
  const reason = { any: 'value' };
  const signal = AbortSignal.abort(reason);
  await assert.rejects(Nexus.qrcode.toDataURL('a', { signal }), (error) => error === reason);
  assert.equal(Nexus.stats().threads, 0);
});

test('an abort drops a queued task and stops a running one', async () => {
  const [running, queued] = [new AbortController(), new AbortController()];
  const first = spin(FOREVER, { signal: running.signal });
  const second = Nexus.qrcode.toDataURL('a', { signal: queued.signal });
  await until(() => Nexus.stats().running === 1);
  queued.abort(new Error('second'));
  await assert.rejects(second, /second/);
  assert.equal(Nexus.stats().queued, 0);
  running.abort();
  await assert.rejects(first, { name: 'AbortError' });
  assert.equal(await echo('free'), 'free');
});

test('many calls share one listener on a signal, and leave none', async () => {
  const controller = new AbortController();
  const { signal } = controller;
  const calls = Array.from({ length: 1000 }, (_, n) => echo(n, { signal }));
  assert.equal(getEventListeners(signal, 'abort').length, 1);
  await Promise.all(calls);
  assert.equal(getEventListeners(signal, 'abort').length, 0);

  const doomed = Array.from({ length: 10_000 }, () => spin(FOREVER, { signal }));
  controller.abort('stop');
  assert((await Promise.allSettled(doomed)).every(({ reason }) => reason === 'stop'));
  assert.equal(await echo('free'), 'free');
});

test('timeout stops a running task', async () => {
  await assert.rejects(spin(FOREVER, { timeout: 20 }), { ...TIMEOUT, message: /20 ms/ });
  await assert.rejects(
    Nexus.qrcode.toBuffer('a', { width: 16384, rendererOpts: { colorType: 6 }, timeout: 1 }),
    TIMEOUT,
  );
  assert.equal(await echo('free', { timeout: 0 }), 'free');
});

test('timeout counts run time alone, even when the event loop is late', async () => {
  const calls = [spin(30, { timeout: 10 }), spin(600), echo('waited', { timeout: 500 })];
  while (Nexus.stats().queued > 0);
  const [slow, , patient] = await Promise.allSettled(calls);
  assert.deepEqual([slow.reason.code, patient.value], [TIMEOUT.code, 'waited']);
});

test('close lets admitted tasks finish, refuses new ones, and can be followed by more', async () => {
  const admitted = [spin(30), echo(1)];
  const closing = [Nexus.close(), Nexus.close()];
  await assert.rejects(echo(2), CLOSED);
  await Promise.all(closing);
  assert.equal(Nexus.stats().threads, 0);
  assert.deepEqual(await Promise.all(admitted), [undefined, 1]);
  assert.equal(await echo(3), 3);
});

test('close rejects what outlasts its timeout', async () => {
  const rejected = [spin(FOREVER), echo(1)].map((call) => assert.rejects(call, CLOSED));
  await Nexus.close({ timeout: 20 });
  await Promise.all(rejected);
  await assert.rejects(Nexus.close({ timeout: 'soon' }), { status: 400 });
});

test('results arrive under fake timers', async (t) => {
  t.mock.timers.enable();
  assert.deepEqual([await echo(1), await echo(2)], [1, 2]);
});
