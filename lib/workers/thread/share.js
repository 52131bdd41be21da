'use strict';

const { Cell, State } = require('../shared/protocol.js');
const { cells, setup } = require('./line.js');

const everyone = new Int32Array(setup.cells);

/**
 * Whether this worker already holds its share of the tasks. One that waits now may compute later,
 * so the first worker to look must not gather them all.
 * @param {number} waiting
 */
function isOverShare(waiting) {
  let workers = 0;
  let tasks = waiting;
  for (let at = 0; at < everyone.length; at += Cell.COUNT) {
    if (everyone[at + Cell.STATE] === State.VACANT || everyone[at + Cell.RETIRED]) continue;
    workers++;
    tasks += everyone[at + Cell.ACTIVE] - everyone[at + Cell.STREAMING];
  }
  return waiting > 0 && cells[Cell.ACTIVE] - cells[Cell.STREAMING] >= Math.ceil(tasks / workers);
}

module.exports = { isOverShare };
