'use strict';

// Runs the JavaScript tests: all, or those whose path contains an argument. The files are listed
// here because Node 20 takes no glob, and a bare `node --test` would run the fixtures too.

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { ROOT, fail, run } = require('./command.js');

const wanted = process.argv.slice(2);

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

const files = findTests('test').filter(
  (file) => wanted.length === 0 || wanted.some((part) => file.includes(path.normalize(part))),
);
if (files.length === 0) fail(`No test file matches ${wanted.join(', ')}`);
// Node's default leaves a core idle, and most of these files wait more than they compute.
const concurrency = `--test-concurrency=${os.availableParallelism() + 1}`;
run(process.execPath, ['--test', '--test-reporter=spec', concurrency, ...files]);
