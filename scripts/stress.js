'use strict';

// Runs the long forms of the tests in `test/stress/`: all, or those whose name contains an argument.
// Each run takes a new seed, unless STRESS_SEED repeats one.

const { randomInt } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, fail, run } = require('./command.js');

const FOLDER = path.join(ROOT, 'test', 'stress');
/** For each file. Only a hang comes near it. */
const TIME_LIMIT = 20 * 60_000;

const wanted = process.argv.slice(2);
const files = fs
  .readdirSync(FOLDER)
  .filter((name) => name.endsWith('.test.js'))
  .filter((name) => wanted.length === 0 || wanted.some((part) => name.includes(part)));
if (files.length === 0) fail(`No stress test matches ${wanted.join(', ')}`);

const seed = process.env.STRESS_SEED ?? String(randomInt(2 ** 31));
console.log(`STRESS_SEED=${seed}`);
for (const file of files) {
  run(process.execPath, ['--test-reporter=spec', path.join(FOLDER, file)], {
    env: { ...process.env, STRESS_LONG: '1', STRESS_SEED: seed },
    timeout: TIME_LIMIT,
  });
}
