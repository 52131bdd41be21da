'use strict';

const { rootLedger, totals } = require('../calls/ledger.js');
const { Table } = require('../calls/series.js');
const { expectedWait, stats } = require('../calls/stats.js');
const { calls } = require('../calls/telemetry.js');
const { blocks } = require('../monitor/counts.js');

/** @import { Percentiles } from '../../index.js' */
/** @typedef {{ sum: number, count: number }} Series */
/** @typedef {ReturnType<typeof read>} Reading */

function poolLoads() {
  const table = new Table(() => ({ threads: 0, running: 0, queued: 0 }));
  for (const executor of rootLedger.executors) {
    if (executor.poolName === undefined) continue;
    const { threads, running, queued } = executor.load();
    const row = table.row([executor.poolName]);
    row.threads += threads;
    row.running += running;
    row.queued += queued + executor.held;
  }
  return table.rows();
}

/**
 * Everything that the metrics show of this thread, as plain data.
 * @param {Percentiles} delay Of the event loop.
 * @param {Series} [delayed] All its samples so far.
 */
function read(delay, delayed = { sum: 0, count: 0 }) {
  const { wait, run } = totals;
  return {
    stats: stats(),
    waited: { sum: wait.sum, count: wait.count },
    ran: { sum: run.sum, count: run.count },
    expectedWait: expectedWait(),
    delay,
    delayed,
    pools: poolLoads(),
    calls: calls.rows(),
    blocks: blocks.rows(),
  };
}

module.exports = { read };
