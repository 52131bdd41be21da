'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { ROOT, run } = require('./command.js');

/** @param {string} file */
function changedAt(file) {
  return fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/**
 * Installs the npm packages of each folder, unless they are newer than its lock file.
 * @param {string[]} folders
 */
function installPackages(folders) {
  for (const folder of folders) {
    const cwd = path.join(ROOT, folder);
    const installedAt = changedAt(path.join(cwd, 'node_modules', '.package-lock.json'));
    if (installedAt < changedAt(path.join(cwd, 'package-lock.json'))) {
      run('npm', ['ci', '--include=dev', '--ignore-scripts'], { cwd });
    }
  }
}

module.exports = { installPackages };
