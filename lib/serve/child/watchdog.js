'use strict';

// An instance exits when its channel to the parent closes, but only if its event loop turns. A
// thread of its own ends one that is stuck.

const { Worker, isMainThread, workerData } = require('node:worker_threads');

const INTERVAL = 500;

/** @param {number} parent Its process id. */
function watchParent(parent) {
  // No flags and no environment, so that the app's preloads do not run on the thread.
  const options = { workerData: parent, execArgv: [], env: {}, name: 'nexus-watchdog' };
  new Worker(__filename, options)
    .on('error', (error) => process.emitWarning(`nexus: no watchdog: ${error.message}`))
    .unref();
}

if (!isMainThread) {
  const cell = new Int32Array(new SharedArrayBuffer(4));
  while (process.ppid === workerData) Atomics.wait(cell, 0, 0, INTERVAL);
  // Time for a healthy instance to run its `exit` listeners.
  Atomics.wait(cell, 0, 0, INTERVAL);
  process.kill(process.pid, 'SIGKILL');
}

module.exports = { watchParent };
