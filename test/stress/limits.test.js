'use strict';

const assert = require('node:assert/strict');
const { MAX_STRING_LENGTH } = require('node:buffer').constants;
const { test } = require('node:test');
const { base64 } = require('nexus-parallel');
const { effort } = require('./support.js');

const MOST = Math.floor(MAX_STRING_LENGTH / 4) * 3;

test('base64 refuses one byte more than the longest string holds', async () => {
  await assert.rejects(base64.encode(new ArrayBuffer(MOST + 1)), { code: 'ERR_NEXUS_TOO_LARGE' });
});

test('base64 fills the longest string', { skip: effort('takes 2 GiB', false) }, async () => {
  const text = await base64.encode(new Uint8Array(MOST).fill(255, -3));
  assert.deepEqual([text.length, text.slice(-5)], [(MOST / 3) * 4, 'A////']);
});
