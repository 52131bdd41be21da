'use strict';

// The report of a block that has not ended is made in the midst of the app's own code.

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { appFolder } = require('../doctor/support.js');
const { ROOT, execute } = require('../support/child.js');
const { FETCH_ENV } = require('../support/platform.js');

const MAP = { version: 3, sourceRoot: 'src', sources: ['app.ts'], names: [], mappings: 'AAAA' };

const appOn = (express) => `
  require('nexus-parallel').monitor({ threshold: 20, stuckAfter: 50 });
  const express = require('${express}');
  const text = ('a1 b22 c333 ' + 'x'.repeat(600)).repeat(4);
  const swap = () => text.replace(/([a-c])(\\d+)|x+?y/g, '$2$1');
  const expected = swap();
  const router = express.Router();
  router.get('/swap/:id', (req, res) => {
    let wrong = 0;
    for (const end = Date.now() + 1200; Date.now() < end; ) wrong += swap() !== expected;
    res.json(wrong);
  });
  router.get('/last/:id', (req, res) => {
    /(q+)/.test('aqq');
    for (const end = Date.now() + 1200; Date.now() < end; );
    res.json(RegExp.$1);
  });
  const server = express().use('/shops/:shop', router).listen(0, '127.0.0.1', async () => {
    for (const name of ['last', 'swap']) {
      const url = 'http://127.0.0.1:' + server.address().port + '/shops/9/' + name + '/1';
      console.log(name, await (await fetch(url)).json());
    }
    process.exit();
  });
//# sourceMappingURL=app.js.map`;

for (const [express, command] of [
  ['express', []],
  ['express4', [path.join(ROOT, 'lib', 'cli', 'main.js'), 'doctor']],
]) {
  test(`${express}: the app's regular expressions give the same results`, async () => {
    const cwd = appFolder({ 'app.js': appOn(express), 'app.js.map': JSON.stringify(MAP) });
    const { stdout, stderr } = await execute(process.execPath, [...command, 'app.js'], {
      cwd,
      env: { ...FETCH_ENV, NO_COLOR: '1' },
    });
    assert.match(stdout, /^last qq\nswap 0\n/);
    assert.match(stderr, /in GET \/shops\/:shop\/last\/:id\n.*?app\.ts:1/s);
  });
}
