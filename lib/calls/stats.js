'use strict';

const { pools, totals } = require('./ledger.js');

/** @type {typeof import('../../index.js').stats} */
function stats() {
  const loads = pools.map((pool) => pool.load());
  /** @param {'threads' | 'running' | 'queued'} key */
  const sum = (key) => loads.reduce((total, load) => total + load[key], 0);
  return {
    threads: sum('threads'),
    running: sum('running'),
    queued: sum('queued'),
    completed: totals.completed,
    failed: totals.failed,
    refused: totals.refused,
    wait: totals.wait.percentiles(),
    run: totals.run.percentiles(),
  };
}

/** How many milliseconds a call made now would wait for a thread, in the busiest pool. */
function expectedWait() {
  let longest = 0;
  for (const pool of pools) longest = Math.max(longest, pool.expectedWait());
  return longest;
}

module.exports = { expectedWait, stats };
