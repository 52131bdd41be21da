'use strict';

// What the main thread and the watchdog thread share. Times are on the clock of `timers.now`.

/** The index of the cell that says when the event loop was last seen to turn. */
const TURNED_AT = 0;
/** The index of the cell that says since when the running owner holds the loop. 0 if none does. */
const HELD_SINCE = 1;
const CELL_COUNT = 2;

/** The states of the watchdog. Only it leaves `CONNECTED`, and nobody leaves `STOPPED`. */
const STARTING = 0;
const WATCHING = 1;
const CONNECTED = 2;
const STOPPED = 3;

/** The most milliseconds for which an idle loop leaves `TURNED_AT` as it is. */
const HEARTBEAT = 250;

/**
 * The times are milliseconds.
 * @typedef {object} WatchdogData
 * @property {Float64Array} cells
 * @property {Int32Array} state One cell, with one of the states above.
 * @property {string} entry The key, for `Symbol.for`, of the global function that takes a sample.
 * @property {number} sampleAfter How long a hold lasts before its first sample.
 * @property {number} interval The least time between two samples.
 * @property {number} stuckAfter When to write to standard error of a block that has not ended.
 */

module.exports = {
  CELL_COUNT,
  CONNECTED,
  HEARTBEAT,
  HELD_SINCE,
  STARTING,
  STOPPED,
  TURNED_AT,
  WATCHING,
};
