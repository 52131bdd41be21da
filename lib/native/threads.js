'use strict';

// How many threads a pool gets when its settings name no number.

const { MAX_THREADS, configure, settings } = require('../config.js');
const { addon } = require('./addon.js');

/** @typedef {{ readonly threads: number | undefined }} Sized */

/** @type {{ cores: number, quota: number | null } | undefined} */
let machine;
/** @type {Map<object, () => Sized>} The pools that have been used, when there is a quota. */
const sharers = new Map();
/** @type {number | undefined} */
let share;

/** Rust counts the cores, since Node 20 overlooks a container's CPU quota. */
function measure() {
  machine ??= { cores: Math.min(addon.availableCores(), MAX_THREADS), quota: addon.cpuQuota() };
  return machine;
}

/**
 * A quota stops the whole process once its threads together have used it up, whatever their
 * niceness. So the pools leave one core's worth to the event loop, and divide the rest.
 * @param {number} quota
 * @param {readonly Sized[]} pools
 */
function shareOf(quota, pools) {
  const fixed = pools.reduce((sum, { threads = 0 }) => sum + threads, 0);
  const flexible = pools.filter(({ threads }) => threads === undefined).length;
  return Math.max(1, Math.floor((quota - 1 - fixed) / Math.max(flexible, 1)));
}

/**
 * Counts a pool among those that divide a CPU quota, if there is one.
 * @param {object} pool
 * @param {() => Sized} settingsOf
 */
function shareQuota(pool, settingsOf) {
  const { quota } = measure();
  if (quota === null || sharers.has(pool)) return;
  sharers.set(pool, settingsOf);
  divideQuota(quota);
}

/** @param {object} pool One that has closed. */
function leaveQuota(pool) {
  if (sharers.delete(pool)) divideQuota(Number(measure().quota));
}

/** @param {number} quota */
function divideQuota(quota) {
  const pools = [...sharers.values()].map((settingsOf) => settingsOf());
  share = Math.min(shareOf(quota, pools), MAX_THREADS);
  // New settings make the Rust pool look at its size again.
  configure({});
}

/** @param {Sized} [pool] The default is the settings of the Rust pool and the default pool. */
function threadCount(pool = settings()) {
  if (pool.threads !== undefined) return pool.threads;
  const { cores, quota } = measure();
  return quota === null ? cores : (share ?? Math.min(shareOf(quota, []), MAX_THREADS));
}

module.exports = { leaveQuota, shareOf, shareQuota, threadCount };
