'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { MONEY, Money } = require('../fixtures/remote/money.js');
const { settingFor } = require('../remote/setting.js');
const { fixture } = require('../support/child.js');
const { skip } = require('../support/redis.js');

const FILE = fixture('remote/money.js');

test("an offloaded module that configures a type gets its own class's instances", async () => {
  assert.equal((await Nexus.offload(FILE).double(new Money(2))).cents, 4);
});

test('a named type crosses through Redis, and an unknown name is refused', { skip }, async (t) => {
  const setting = await settingFor(t);
  await setting.worker('--module', `money=${FILE}`);
  const { double } = setting.connect().offload('money');
  assert.equal((await double(new Money(2))).cents, 4);
  Nexus.configure({ types: [{ ...MONEY, name: 'Cash' }] });
  await assert.rejects(double(new Money(2)), { code: 'ERR_NEXUS_FORMAT', message: /type "Cash"/ });
});
