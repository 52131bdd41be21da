'use strict';

const { mergeRows } = require('../calls/series.js');

/** @import { Percentiles } from '../../index.js' */
/** @import { Reading as TaskReading } from '../express/reading.js' */

/** @typedef {TaskReading & { connections: number, requests: number }} Reading */
/** @typedef {{ total: Reading, instances: number, restarts: number }} Overview */

/** @type {Percentiles} */
const NO_SAMPLES = { p50: 0, p95: 0, p99: 0, max: 0 };

/**
 * Counts add up. Percentiles do not, so the highest stands for all.
 * @param {Reading[]} readings
 * @returns {Reading}
 */
function combine(readings) {
  /** @param {(reading: Reading) => number} pick */
  const sum = (pick) => readings.reduce((total, reading) => total + pick(reading), 0);
  /** @param {(reading: Reading) => number} pick */
  const most = (pick) => Math.max(0, ...readings.map(pick));
  /** @param {(reading: Reading) => Percentiles} pick */
  const highest = (pick) => ({
    p50: most((reading) => pick(reading).p50),
    p95: most((reading) => pick(reading).p95),
    p99: most((reading) => pick(reading).p99),
    max: most((reading) => pick(reading).max),
  });
  return {
    stats: {
      threads: sum(({ stats }) => stats.threads),
      running: sum(({ stats }) => stats.running),
      queued: sum(({ stats }) => stats.queued),
      completed: sum(({ stats }) => stats.completed),
      failed: sum(({ stats }) => stats.failed),
      refused: sum(({ stats }) => stats.refused),
      wait: highest(({ stats }) => stats.wait),
      run: highest(({ stats }) => stats.run),
    },
    waited: { sum: sum(({ waited }) => waited.sum), count: sum(({ waited }) => waited.count) },
    ran: { sum: sum(({ ran }) => ran.sum), count: sum(({ ran }) => ran.count) },
    expectedWait: most(({ expectedWait }) => expectedWait),
    delay: highest(({ delay }) => delay),
    // The app may use an older copy of this package, whose readings lack these.
    delayed: {
      sum: sum(({ delayed }) => delayed?.sum ?? 0),
      count: sum(({ delayed }) => delayed?.count ?? 0),
    },
    pools: mergeRows(readings.flatMap(({ pools }) => pools ?? [])),
    calls: mergeRows(readings.flatMap(({ calls }) => calls ?? [])),
    blocks: mergeRows(readings.flatMap(({ blocks }) => blocks ?? [])),
    connections: sum(({ connections }) => connections),
    requests: sum(({ requests }) => requests),
  };
}

/**
 * What still counts of an instance that has ended, so that no counter ever goes down.
 * @param {Reading} reading
 * @returns {Reading}
 */
function countersOf({ stats, waited, ran, delayed, calls, blocks, requests }) {
  return {
    stats: { ...stats, threads: 0, running: 0, queued: 0, wait: NO_SAMPLES, run: NO_SAMPLES },
    waited,
    ran,
    expectedWait: 0,
    delay: NO_SAMPLES,
    delayed,
    pools: [],
    calls,
    blocks,
    connections: 0,
    requests,
  };
}

/**
 * The public form of a reading.
 * @param {Reading} reading
 */
function statsOf({ stats, connections, requests }) {
  return { ...stats, connections, requests };
}

module.exports = { NO_SAMPLES, combine, countersOf, statsOf };
