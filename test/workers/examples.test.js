'use strict';

const assert = require('node:assert/strict');
const { createHash } = require('node:crypto');
const { test } = require('node:test');
const { output } = require('../support/child.js');
const { startScript } = require('../support/http.js');
const { until } = require('../support/probes.js');

test('the task service renders, reports progress, and stops when its client leaves', async (t) => {
  const url = await startScript(t, require.resolve('../../examples/task-service/server.js'));
  const rendered = await fetch(`${url}/render`, { method: 'POST', body: '# Héllo' });
  assert.deepEqual(await rendered.json(), { html: '<h1>Héllo</h1>\n' });
  assert.match(
    await (await fetch(`${url}/primes?below=1000`)).text(),
    /"percent":5,.*"percent":100,"primes":168.*event: done/s,
  );

  const running = async () => (await (await fetch(`${url}/stats`)).json()).running;
  const client = new AbortController();
  await fetch(`${url}/primes?below=1000000000`, { signal: client.signal });
  await until(async () => (await running()) === 1);
  client.abort();
  await until(async () => (await running()) === 0);
});

test('the parallel emitter prints each finding', async () => {
  const digest = createHash('sha256').update(Buffer.alloc(10_000_000, 'nexus')).digest('hex');
  const printed = await output(process.execPath, ['examples/parallel-emitter/main.js']);
  assert.match(
    printed,
    new RegExp(`^sha256 ${digest}\nsha512 \\w{128}\ngzip \\d+ of 10000000 bytes$`),
  );
});
