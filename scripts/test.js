'use strict';

// Runs the JavaScript tests: all, or those whose path contains an argument.

const os = require('node:os');
const { run } = require('./command.js');
const { testFiles } = require('./test-files.js');

const files = testFiles(process.argv.slice(2));
// Node's default leaves a core idle, and most of these files wait more than they compute.
const concurrency = `--test-concurrency=${os.availableParallelism() + 1}`;
run(process.execPath, ['--test', '--test-reporter=spec', concurrency, ...files]);
