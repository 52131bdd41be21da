'use strict';

const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const path = require('node:path');
const { PATIENCE, isWine } = require('./platform.js');

const ROOT = path.join(__dirname, '..', '..');

/** Runs a program to its end. One that hangs is killed, which shows as its `signal`. */
function execute(program, args, { env, ...options } = {}) {
  const settings = {
    cwd: ROOT,
    timeout: 120_000 * PATIENCE,
    killSignal: 'SIGKILL',
    maxBuffer: 2 ** 26,
    env: { ...process.env, NODE_TEST_CONTEXT: undefined, ...env },
    ...options,
  };
  return new Promise((resolve) => {
    const child = execFile(program, args, settings, (error, stdout, stderr) => {
      resolve({ code: error?.code ?? child.exitCode, signal: child.signalCode, stdout, stderr });
    });
  });
}

/** The output of a program that has to succeed. */
async function output(program, args, options) {
  const { code, signal, stdout, stderr } = await execute(program, args, options);
  assert.deepEqual({ code, signal }, { code: 0, signal: null }, `${stdout}\n${stderr}`);
  return stdout.trim();
}

function fixture(name) {
  return path.join(ROOT, 'test', 'fixtures', name);
}

/** Node's arguments for running a function, which gets `Nexus`, as a program of its own. */
function program(main) {
  const preface = isWine ? `require(${JSON.stringify(fixture('no-keep-alive.js'))});` : '';
  return ['-e', `${preface}(${main})(require('nexus-parallel'))`];
}

module.exports = { ROOT, execute, fixture, output, program };
