'use strict';

const { Activity, Cell, SLOTS_IN_USE } = require('../shared/protocol.js');
const { cells, setup } = require('./parent.js');

const everyone = new Int32Array(setup.cells);

/**
 * Whether this worker already holds its share of the tasks. One that waits now may compute later,
 * so the first worker to look must not gather them all.
 * @param {number} waiting
 */
function isOverShare(waiting) {
  if (waiting === 0) return false;
  let workers = 0;
  let tasks = waiting;
  for (let at = Cell.COUNT; at <= everyone[SLOTS_IN_USE] * Cell.COUNT; at += Cell.COUNT) {
    if (everyone[at + Cell.ACTIVITY] === Activity.VACANT || everyone[at + Cell.RETIRED]) continue;
    workers++;
    tasks += everyone[at + Cell.ACTIVE] - everyone[at + Cell.DETACHED];
  }
  return cells[Cell.ACTIVE] - cells[Cell.DETACHED] >= Math.ceil(tasks / workers);
}

/** Whether a worker that ranks before this one is awake with nothing to do. One is enough to poll. */
function isAnotherPolling() {
  for (let at = Cell.COUNT; at <= setup.slot * Cell.COUNT; at += Cell.COUNT) {
    const isIdle = everyone[at + Cell.ACTIVE] === 0 && !everyone[at + Cell.RETIRED];
    if (isIdle && everyone[at + Cell.ACTIVITY] === Activity.AWAKE) return true;
  }
  return false;
}

module.exports = { isAnotherPolling, isOverShare };
