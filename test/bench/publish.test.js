'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { withResults } = require('../../bench/harness/publish.js');
const { ROOT } = require('../support/child.js');

const PAGE = 'On Box.\n\n| **`a`** One |\n| old |\n| older |\n| **`a-b`** Two |\n| kept |\n\nEnd\n';
const TABLE = {
  title: 'Seconds',
  samples: { 'nexus-parallel': [1, 2, 4], slow: [3], slower: [9] },
  targets: [{ label: 'Times', value: 1.5, atLeast: 2, rival: 'slow', threads: '2 against 1' }],
  alsoShown: ['slower'],
};

test("writing replaces one benchmark's rows, and shows a miss and unequal threads", () => {
  const rows = `| Seconds | 2 (1–4) | slow: 3. Threads: 2 against 1 | Times: **1.5** | at least 2, **missed** |
| | | slower: 9 | | |`;
  const page = withResults(PAGE, 'a', [TABLE], 'Box');
  assert.equal(page, PAGE.replace('| old |\n| older |', rows));
  assert.equal(withResults(page, 'a', [TABLE], 'Box'), page);
  assert.match(withResults(PAGE, 'a-b', [TABLE], 'Laptop'), /Measured on Laptop.*\n\nEnd/);
});

test('the manual has a row for each benchmark, and shows each chart', () => {
  const page = fs.readFileSync(path.join(ROOT, 'docs', 'performance.md'), 'utf8');
  const named = (pattern) => [...page.matchAll(pattern)].map(([, name]) => name).sort();
  const files = (folder) =>
    fs
      .readdirSync(path.join(ROOT, folder))
      .map((file) => path.parse(file).name)
      .sort();
  assert.deepEqual(named(/^\| \*\*`([\w-]+)`/gm), files('bench/claims'));
  assert.deepEqual(named(/\(charts\/([\w-]+)\.svg\)/g), files('docs/charts'));
});
