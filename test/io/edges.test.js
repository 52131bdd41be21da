'use strict';

// Where an encoding differs from what its name suggests.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { transcode } = require('nexus-parallel');

test('Shift_JIS is the form that Windows uses', async () => {
  const text = await transcode(Uint8Array.of(0x5c, 0x81, 0x60), 'Shift_JIS', 'utf-8');
  assert.equal(String(text), '\\\uff5e');
});
