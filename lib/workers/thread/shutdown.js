'use strict';

// A worker's orderly stop. It lets what tasks wrote reach its file or socket, and then exits, so
// that `exit` listeners run. The main thread terminates a worker that takes too long.

const { now, setTimeout } = require('../../timers.js');
const { Cell } = require('../shared/protocol.js');
const { cells, onCommand, setup } = require('./parent.js');
const { inWorkerScope } = require('./preload-failures.js');

/** The milliseconds between two looks at what is pending. */
const POLL = 5;
/** How long to wait for timers, in milliseconds. One may flush a log, but an interval never ends. */
const TIMER_GRACE = 1000;
/** Node's names for operations that end by themselves, as opposed to open sockets and the like. */
const OPERATION = /Req|WriteWrap|ConnectWrap|ShutdownWrap|SendWrap|Immediate/;

/** @type {(() => unknown)[]} */
const hooks = [];
let isStopping = false;

/** @param {() => unknown} hook It is awaited before the worker goes. Later hooks run first. */
function onStop(hook) {
  hooks.push(hook);
}

/** @param {boolean} waitsForTimers */
async function stop(waitsForTimers) {
  for (const hook of hooks.toReversed()) await hook();
  process.on('exit', () => {
    Atomics.store(cells, Cell.STOPPED, 1);
    Atomics.notify(cells, Cell.STOPPED);
  });
  // With nothing else open, the worker now ends as a process does, when its work is done.
  setup.commands.unref();
  const timersEnd = waitsForTimers ? now() + TIMER_GRACE : 0;
  let quietLooks = 0;
  const timer = setTimeout(() => {
    const resources = process.getActiveResourcesInfo();
    const isPending = resources.some(
      (name) => OPERATION.test(name) || (name === 'Timeout' && now() < timersEnd),
    );
    // Work on libuv's threads, such as compression, is not listed, but ends without our help.
    quietLooks = isPending || resources.length === 0 ? 0 : quietLooks + 1;
    if (quietLooks > 2) process.exit();
    timer.refresh();
  }, POLL).unref();
}

onCommand('stop', ({ waitsForTimers }) => {
  if (isStopping) return;
  isStopping = true;
  inWorkerScope(() => Promise.resolve(waitsForTimers).then(stop));
});

module.exports = { onStop };
