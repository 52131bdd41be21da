'use strict';

// A module that `--require` or `--import` ran on this worker may fail a little later, when its port
// turns out to be taken or its connection is refused. That must not end the worker and its tasks.

const path = require('node:path');
const { parentScope } = require('../../calls/control.js');
const { now } = require('../../timers.js');
const { NO_LINKS, encode } = require('../../values/encoder.js');
const { Report } = require('../shared/protocol.js');
const { send, setup } = require('./parent.js');

/** For how many milliseconds after the start an uncaught error may be a preload's. */
const WINDOW = 10_000;

const OUR_FOLDER = path.join(__dirname, '..', '..');

/** What a worker loads runs in this scope, and its tasks in their own. Preloads come before both. */
const WORKER_SCOPE = Object.freeze({ signal: undefined });

/**
 * @template T
 * @param {() => T} action
 */
function inWorkerScope(action) {
  return parentScope.run(WORKER_SCOPE, action);
}

/**
 * Node can lose an error's async context, so the stack must not point to a task either.
 * @param {any} error
 */
function isFromPreload(error) {
  if (parentScope.getStore() !== undefined) return false;
  const frames = String(error?.stack)
    .split('\n')
    .filter((line) => /^\s+at .*:\d+:\d+\)?$/.test(line));
  // The package's own files lie in node_modules too, and Node's bootstrap ends a crashed worker.
  if (frames[0]?.includes(OUR_FOLDER) || frames[0]?.includes('node:internal/main')) return false;
  const names = setup.nodePreloads.map((module) => path.basename(module));
  return (
    frames.some((frame) => names.some((name) => frame.includes(name))) ||
    (frames.length > 0 && frames.every((frame) => /\bnode:|node_modules/.test(frame)))
  );
}

function containPreloadFailures() {
  if (setup.nodePreloads.length === 0) return;
  const deadline = now() + WINDOW;
  process.on('uncaughtExceptionMonitor', (error) => {
    if (now() > deadline || !isFromPreload(error)) return;
    process.once('uncaughtException', () => {});
    send(Report.PRELOAD_FAILED, 0, encode(error, 'error', NO_LINKS));
  });
  // A preload that gives up by exiting is made to throw instead, which the listener above contains.
  const { exit } = process;
  process.exit = function exitUnlessPreload(code) {
    const error = new Error(`It called process.exit(${code ?? ''})`);
    Error.captureStackTrace(error, exitUnlessPreload);
    if (now() > deadline || !isFromPreload(error)) return exit.call(process, code);
    throw error;
  };
}

module.exports = { containPreloadFailures, inWorkerScope };
