'use strict';

// What workers have to hear of the process: that its terminal was resized, and that it is ending.

const { now } = require('../timers.js');
const { Cell } = require('./shared/protocol.js');
const { describeTerminals } = require('./spawn.js');

/** @import { WorkerSet } from './worker-set.js' */

/** The milliseconds that workers get to flush when the process ends by itself, or is told to. */
const NATURAL_GRACE = 5000;
const FORCED_GRACE = 200;

/** @type {Set<WorkerSet>} Those that have workers. */
const sets = new Set();
let hasRunOut = false;

function onBeforeExit() {
  hasRunOut = true;
}

function onResize() {
  for (const set of sets) set.broadcast({ type: 'resize', terminals: describeTerminals() });
}

/**
 * Node terminates workers when the process exits, which would lose the writes that their tasks have
 * begun. Doing this in `beforeExit` would make that event fire twice, so it blocks here instead.
 */
function onExit() {
  const workers = [...sets].flatMap(({ all }) => all);
  let pending = workers.filter(({ hasClaimed, state }) => hasClaimed && state !== 'terminating');
  for (const worker of pending) worker.send({ type: 'stop', waitsForTimers: hasRunOut });
  const started = now();
  const pings = new Map(pending.map((worker) => [worker, worker.ping()]));
  while (pending.length > 0) {
    Atomics.wait(pending[0].cells, Cell.STOPPED, 0, 1);
    const waited = now() - started;
    pending = pending.filter((worker) => {
      const hasStopped = Atomics.load(worker.cells, Cell.STOPPED) === 1;
      worker.catchUp();
      // A worker that does not even answer may be in a loop that a task left behind.
      const isAwake = worker.hasAnswered(pings.get(worker) ?? 0) || waited < NATURAL_GRACE / 5;
      return !hasStopped && isAwake && waited < (hasRunOut ? NATURAL_GRACE : FORCED_GRACE);
    });
  }
}

/** @param {'on' | 'off'} method */
function listen(method) {
  process[method]('beforeExit', onBeforeExit);
  process[method]('exit', onExit);
  if (process.stdout.isTTY) process.stdout[method]('resize', onResize);
}

/** @param {WorkerSet} set */
function followProcess(set) {
  if (sets.size === 0) listen('on');
  sets.add(set);
}

/** @param {WorkerSet} set */
function unfollowProcess(set) {
  if (sets.delete(set) && sets.size === 0) listen('off');
}

module.exports = { followProcess, unfollowProcess };
