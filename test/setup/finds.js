'use strict';

// Searches a small app for lost set-up, without running it. The lines to find end with `// lost`.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { fileOf } = require('../../lib/capture/files.js');
const { reporter } = require('../../lib/setup/reporter.js');
const { survey } = require('../../lib/setup/survey.js');
const { writeApp } = require('./app.js');

/** @param {string[]} uses Each is a specifier and the members that the task reads. */
async function assertFinds(uses, files) {
  const main = writeApp(files);
  const task = {
    uses: uses.map((use) => ({
      from: main,
      specifier: use.split(' ')[0],
      path: use.split(' ').slice(1),
      isHeld: false,
    })),
    setups: [],
    functions: [],
    copies: [],
    patches: [],
    members: [],
  };
  const { lost } = await survey({ task, setups: [], preload: null }, [main], reporter, false);
  const expected = Object.keys(files).flatMap((name) => {
    const lines = fs.readFileSync(path.join(path.dirname(main), name), 'utf8').split('\n');
    return lines.flatMap((text, line) => (text.endsWith('// lost') ? [`${name}:${line}`] : []));
  });
  assert.deepEqual(
    lost.map(({ url, line }) => `${path.basename(fileOf(url))}:${line}`).sort(),
    expected.sort(),
  );
}

module.exports = { assertFinds };
