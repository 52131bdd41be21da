'use strict';

// Where a worker starts.

const { Cell, Report } = require('../shared/protocol.js');
const { cells, command, send, setup } = require('./parent.js');

Atomics.store(cells, Cell.BOOTED, 1);

const { configure } = require('../../config.js');
const { addon } = require('../../native/addon.js');
const { containPreloadFailures, inWorkerScope } = require('./preload-failures.js');
const { mirrorProcess } = require('./process.js');
const { startRunning } = require('./runner.js');
require('./interrupt.js');
require('./on-main.js');
require('./shutdown.js');

async function start() {
  if (command) require(command.preload);
  if (setup.preload) await require('./modules.js').loadOffloaded(setup.preload);
  send(Report.ONLINE, 0);
  startRunning();
}

containPreloadFailures();
mirrorProcess();
// The same settings make built-in tasks share the main thread's Rust threads.
configure(setup.native);
addon.lowerPriority(setup.niceness);
inWorkerScope(start).catch((error) => {
  // An uncaught error ends the worker whatever `--unhandled-rejections` says.
  inWorkerScope(() =>
    process.nextTick(() => {
      throw error;
    }),
  );
});
