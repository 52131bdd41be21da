'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { once } = require('node:events');
const { test } = require('node:test');
const express = require('express');
const Nexus = require('nexus-parallel');
const reports = require('../fixtures/modules/reports.js');
const { execute, output, program } = require('../support/child.js');
const { listen } = require('../support/http.js');
const { resetAfterEach } = require('../support/settings.js');

resetAfterEach({ threads: 2 });

const echo = Nexus.task((value) => value);
const offloaded = Nexus.offload(require.resolve('../fixtures/modules/reports.js'));

test('Buffers stay Buffers, bring only their own bytes and stay usable', async () => {
  const small = Buffer.from('hi');
  const [result, held] = await Nexus.run(
    ({ data }) => [{ data: data.reverse() }, data.buffer.byteLength],
    { data: small },
  );
  assert.deepEqual([result, held, small], [{ data: Buffer.from('ih') }, 2, Buffer.from('hi')]);
});

test('values of every size cross, in any mix', async () => {
  const sizes = Array.from({ length: 600 }, (_, n) => (n * 7919) % (n % 10 ? 3000 : 200_000));
  const values = sizes.map(
    (size, n) => [Buffer.alloc(size, n), 'é'.repeat(size), new Array(size >> 1).fill(n)][n % 3],
  );
  assert.deepEqual(await Promise.all(values.map((value) => echo(value))), values);
});

test('arguments are copied at the call', async () => {
  const value = { small: [1], large: Buffer.alloc(1_000_000, 1) };
  const pending = echo(value);
  value.small.push(2);
  value.large.fill(2);
  assert.deepEqual(await pending, { small: [1], large: Buffer.alloc(1_000_000, 1) });
});

test('transfer moves buffers and ports, but not when the call is refused', async () => {
  const [large, small] = [Buffer.alloc(1_000_000, 7), Buffer.from('pooled')];
  const sizes = Nexus.task((a, b) => [a.length, a[0], String(b)]).with({
    transfer: [large.buffer, small],
  });
  Nexus.configure({ maxQueueBytes: 999_999 });
  await assert.rejects(sizes(large, small), { status: 413 });
  Nexus.configure({ maxQueueBytes: 2_000_000 });
  const pending = sizes(large, small);
  assert.deepEqual([large.length, String(small)], [0, 'pooled']);
  assert.deepEqual(await pending, [1_000_000, 7, 'pooled']);

  const { port1, port2 } = new MessageChannel();
  await Nexus.task((port) => port.postMessage('hello')).with({ transfer: [port2] })(port2);
  assert.deepEqual(await once(port1, 'message'), ['hello']);
  port1.close();
});

test('a large result of a built-in task can be transferred', async () => {
  const png = await Nexus.qrcode.toBuffer('a', { width: 2000, rendererOpts: { deflateLevel: 0 } });
  const expected = Buffer.from(png);
  assert.deepEqual(await echo.with({ transfer: [png] })(png), expected);
});

test('an error keeps its class, fields, cause and both stacks, and Express answers its status', async (t) => {
  class HttpError extends Error {
    name = 'HttpError';
    status = 422;
    details = { fields: [{ name: 'email' }] };
  }
  const validate = Nexus.task(function checkTheForm() {
    throw new HttpError('Bad form', { cause: new RangeError('too long') });
  });
  const error = await (function theCaller() {
    return validate().catch((thrown) => thrown);
  })();
  assert(error instanceof HttpError && error.cause instanceof RangeError);
  assert.deepEqual(
    { ...error, message: error.message },
    {
      name: 'HttpError',
      message: 'Bad form',
      status: 422,
      details: { fields: [{ name: 'email' }] },
    },
  );
  const line =
    require('node:fs')
      .readFileSync(__filename, 'utf8')
      .split('\n')
      .findIndex((text) => text.includes("'Bad form', {")) + 1;
  assert.match(
    error.stack,
    new RegExp(`at checkTheForm \\(task:.*values.test.js:${line}:11\\).*at theCaller`, 's'),
  );

  const app = express()
    .set('env', 'test')
    .get('/', () => validate());
  assert.equal((await fetch(await listen(t, app))).status, 422);
});

test('instanceof holds for classes of captured modules, and for configured ones', async () => {
  await assert.rejects(
    Nexus.run(() => reports.refuse(409)),
    reports.HttpError,
  );
  const plain = await offloaded.refuse(409).catch((error) => error);
  assert.deepEqual(
    [plain instanceof reports.HttpError, plain.name, plain.status],
    [false, 'HttpError', 409],
  );
  Nexus.configure({ errors: [reports.HttpError] });
  await assert.rejects(offloaded.refuse(409), reports.HttpError);
});

test('anything may be thrown', async () => {
  const fail = Nexus.task((value) => {
    throw value;
  });
  for (const value of [null, undefined, 0, 'text', { code: 1 }]) {
    assert.deepEqual(await Promise.allSettled([fail(value)]), [
      { status: 'rejected', reason: value },
    ]);
  }
});

test('what cannot cross is located', async () => {
  const code = 'ERR_NEXUS_UNCLONEABLE';
  await assert.rejects(
    Nexus.run(() => ({ rows: [0, { save() {} }] })),
    { code, message: /^result\.rows\[1\]\.save is a function/ },
  );
  await assert.rejects(echo({ done: () => {} }), {
    code,
    message: /^arguments\[0\]\.done is a function/,
  });
  await assert.rejects(offloaded.price(1), { code, message: /^result is an instance of Money/ });
});

test('each task sees the stores of its own call, and no other', async () => {
  const local = new AsyncLocalStorage();
  Nexus.configure({ context: [local, reports.requests] });
  const read = Nexus.task(async () => {
    await new Promise((resolve) => setTimeout(resolve, 1));
    return [local.getStore(), reports.requestId()];
  });
  const ids = Array.from({ length: 60 }, (_, id) => (id % 3 ? id : undefined));
  const both = async () => [...(await read()), await offloaded.requestId(), local.getStore()];
  const calls = ids.map((id) =>
    id ? local.run(id, () => reports.requests.run({ id }, both)) : both(),
  );
  assert.deepEqual(
    await Promise.all(calls),
    ids.map((id) => [id, id, id, id]),
  );

  const leak = Nexus.task(() => [local.getStore(), local.enterWith('left behind')][0]);
  assert.deepEqual(new Set(await Promise.all(ids.map(() => leak()))), new Set([undefined]));
  await assert.rejects(
    local.run({ log() {} }, read),
    /context\[0\]\.getStore\(\)\.log is a function/,
  );
});

test('console output comes before the promise settles, however much', async () => {
  const { stdout, stderr } = await execute(
    process.execPath,
    program(async (Nexus) => {
      await Nexus.run(() => {
        for (let line = 0; line < 20_000; line++) console.log('é', line);
        console.error('warning');
      });
      console.log('settled');
    }),
  );
  assert.equal(
    stdout,
    `${Array.from({ length: 20_000 }, (_, line) => `é ${line}\n`).join('')}settled\n`,
  );
  assert.equal(stderr, 'warning\n');
});

test('a timer that a task leaves behind still fires', async () => {
  const printed = await output(
    process.execPath,
    program(async (Nexus) => {
      const fired = Nexus.atomic();
      await Nexus.run(() => void setTimeout(() => fired.add(), 20));
      await require('./test/support/probes.js').until(() => fired.value === 1);
      console.log('fired');
    }),
  );
  assert.equal(printed, 'fired');
});
