'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { startScript } = require('../support/http.js');
const { readPng, scan } = require('../support/images.js');

test('the example service answers codes, errors, its page, health and metrics', async (t) => {
  const url = await startScript(t, require.resolve('../../examples/qr-service/server.js'));
  const text = 'héllo & <b> 😀';
  const { result } = await (await fetch(`${url}/?${new URLSearchParams({ text })}`)).json();
  assert.equal((await scan(readPng(result))).text, text);

  for (const [query, status] of [
    ['text=', 400],
    ['text=a&text=b', 400],
    [`text=${'a'.repeat(3000)}`, 413],
  ]) {
    const response = await fetch(`${url}/?${query}`);
    assert.deepEqual([response.status, typeof (await response.json()).error], [status, 'string']);
  }
  assert.match(await (await fetch(url)).text(), /<textarea/);
  assert.deepEqual(await (await fetch(`${url}/health`)).json(), { status: 'ok' });
  assert.match(await (await fetch(`${url}/metrics`)).text(), /^nexus_tasks_completed_total 1$/m);
});
