'use strict';

// Makes a clone ready to run: builds the addon, and installs the project's npm packages and those
// of each folder named as an argument. It is quick when nothing has changed.

const fs = require('node:fs');
const path = require('node:path');
const { ROOT, run } = require('./command.js');

/** @param {string} file */
function changedAt(file) {
  return fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

run(process.execPath, [path.join(__dirname, 'build.js')]);

for (const folder of ['.', ...process.argv.slice(2)]) {
  const cwd = path.join(ROOT, folder);
  const installedAt = changedAt(path.join(cwd, 'node_modules', '.package-lock.json'));
  if (installedAt < changedAt(path.join(cwd, 'package-lock.json'))) {
    run('npm', ['ci', '--include=dev', '--ignore-scripts'], { cwd });
  }
}
