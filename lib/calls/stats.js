'use strict';

const { defaultLedger, rootLedger, totals } = require('./ledger.js');

/** @import { Stats } from '../../index.js' */
/** @import { Ledger, Totals } from './ledger.js' */

/**
 * @param {Ledger} ledger
 * @param {Totals} counts
 * @returns {Stats}
 */
function statsOf(ledger, { completed, failed, refused, wait, run }) {
  const now = { threads: 0, running: 0, queued: 0 };
  for (const executor of ledger.executors) {
    const { threads, running, queued } = executor.load();
    now.threads += threads;
    now.running += running;
    now.queued += queued + executor.held;
  }
  return { ...now, completed, failed, refused, wait: wait.percentiles(), run: run.percentiles() };
}

/** @type {typeof import('../../index.js').stats} */
function stats() {
  return statsOf(rootLedger, totals);
}

/** How many milliseconds a call made now would wait for a thread, where that is longest. */
function expectedWait(ledger = defaultLedger) {
  let longest = 0;
  for (const executor of ledger.executors) longest = Math.max(longest, executor.expectedWait());
  return longest;
}

module.exports = { expectedWait, stats, statsOf };
