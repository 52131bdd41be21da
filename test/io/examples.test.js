'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { gunzipSync } = require('node:zlib');
const { output } = require('../support/child.js');
const { startScript } = require('../support/http.js');
const { file, sampleText } = require('../support/streams.js');

test('the conversion example writes four files and a full bar', async () => {
  const text = sampleText(1000);
  const input = file(text);
  assert.match(await output(process.execPath, ['examples/convert/convert.js', input]), /#\] 100%/);
  for (const n of [0, 1, 2, 3])
    assert.equal(fs.readFileSync(`${input}.${n}.utf16`, 'utf16le'), text);
});

test('the upload example takes text as people save it, and names what is wrong', async (t) => {
  const url = await startScript(t, require.resolve('../../examples/upload/server.js'));
  const post = (charset, body) => fetch(`${url}/mask?charset=${charset}`, { method: 'POST', body });
  const [row, masked] = ['Zoë,zoe@example.com', 'Zoë,***@example.com'];
  for (const [charset, body, expected] of [
    ['windows-1252', Buffer.from(`${row}\r\n${row}`, 'latin1'), `${masked}\r\n${masked}`],
    ['utf-16', Buffer.from(`\ufeff${row}\n`, 'utf16le'), `${masked}\n`],
    ['utf-8', `\ufeff${`${row}\n`.repeat(50_000)}`, `${masked}\n`.repeat(50_000)],
    ['utf-8', '', ''],
  ]) {
    const response = await post(charset, body);
    assert(String(gunzipSync(await response.arrayBuffer())) === expected, charset);
  }
  for (const [charset, message] of [
    ['utf-8', /At byte 2/],
    ['klingon', /no encoding/],
  ]) {
    const response = await post(charset, Buffer.from(row, 'latin1'));
    assert.equal(response.status, 400);
    assert.match((await response.json()).error, message);
  }
});
