'use strict';

// The manual's examples that need the command, and so cannot run with the others.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { readLock } = require('../../lib/cli/loader/lock-file.js');
const { ROOT } = require('../support/child.js');
const { project } = require('./support.js');

const page = fs.readFileSync(path.join(ROOT, 'docs', 'command.md'), 'utf8');

test('the first program prints what the manual says', async () => {
  const [, code, printed] = /^```javascript\n(.*?)\/\/ → ([^\n]*)/ms.exec(page);
  assert.deepEqual(await project({ 'hello.js': code }).lines('hello.js'), [printed]);
});

test('the manual’s lock file can be read', () => {
  const [, json] = /^```json\n(.*?)^```/ms.exec(page);
  const { redirects, modules } = readLock(project({ 'lock.json': json }).at('lock.json'));
  assert.deepEqual([...redirects.values()], [...modules.keys()]);
  assert.equal(modules.size, 1);
});
