'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const sharp = require('sharp');
const { startScript } = require('../support/http.js');
const { photo } = require('./photo.js');

test('the avatar example gives a thumbnail and an ETag, and explains a refusal', async (t) => {
  const url = `${await startScript(t, require.resolve('../../examples/avatar/server.js'))}/avatars/me`;
  const put = (body) => fetch(url, { method: 'PUT', body });
  assert.equal((await fetch(url)).status, 404);

  const { etag } = await (await put(await (await photo(600, 400))().jpeg().toBuffer())).json();
  const avatar = await fetch(url);
  assert.equal(avatar.headers.get('etag'), etag);
  const { format, width, height } = await sharp(await avatar.arrayBuffer()).metadata();
  assert.deepEqual([format, width, height], ['webp', 200, 200]);
  const headers = { 'If-None-Match': etag, 'Cache-Control': 'max-age=0' };
  assert.equal((await fetch(url, { headers })).status, 304);

  for (const [body, message] of [
    ['<svg/>', /is SVG/],
    [undefined, /is empty/],
  ]) {
    const refusal = await put(body);
    assert.equal(refusal.status, 400);
    assert.match((await refusal.json()).error, message);
  }
});
