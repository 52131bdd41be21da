'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { image, qrcode } = require('../../lib/index.js');
const { skip } = require('../support/redis.js');
const { settingFor } = require('./setting.js');

test('remote images are the local ones', { skip }, async (t) => {
  const setting = await settingFor(t);
  await setting.worker();
  const remote = setting.connect().image;
  const png = await qrcode.toBuffer('hello');
  const options = { width: 40, height: 20, format: 'jpeg', timeout: 60_000 };
  const small = await remote.resize(png, options);
  assert.deepEqual(small, await image.resize(png, options));
  assert.deepEqual(await remote.metadata(small), await image.metadata(small));
  const junk = Buffer.from('not an image');
  const expected = await image.resize(junk).catch((error) => error);
  await assert.rejects(remote.resize(junk), expected);
});
