'use strict';

// The test files are listed here because Node 20 takes no glob, and a bare `node --test` would run
// the fixtures too.

const fs = require('node:fs');
const path = require('node:path');
const { ROOT, fail } = require('./command.js');

/**
 * @param {string} folder
 * @returns {string[]}
 */
function findTests(folder) {
  return fs.readdirSync(path.join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory())
      return ['fixtures', 'node_modules'].includes(entry.name) ? [] : findTests(file);
    return /\.test\.m?js$/.test(file) ? [file] : [];
  });
}

/**
 * @param {string[]} wanted Parts of paths. None means every file.
 * @returns {string[]} Paths from the project's folder, in the order of the parts that they match.
 */
function testFiles(wanted) {
  const all = findTests('test');
  if (wanted.length === 0) return all;
  const files = wanted.flatMap((part) => all.filter((file) => file.includes(path.normalize(part))));
  if (files.length === 0) fail(`No test file matches ${wanted.join(', ')}`);
  return [...new Set(files)];
}

module.exports = { testFiles };
