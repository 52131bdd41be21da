'use strict';

// How the app's processes tell the command what they saw. Each appends lines of JSON to a file of
// its own, so nothing is lost however it ends. The files last for one run of one version.

const path = require('node:path');

/** The environment variable that holds the `Settings`, as JSON. */
const SETTINGS_VARIABLE = 'NEXUS_DOCTOR';

/** @typedef {{ folder: string, threshold: number, doctorPid: number }} Settings */

/**
 * One line. Its times are on the clock of `timers.now`, which all processes share.
 * @typedef {object} Entry
 * @property {number} at
 * @property {import('../monitor/observer.js').Observation[]} [holds]
 * @property {Record<string, number>} [requests] Those that ended since the last line, by route.
 * @property {number} [listeningAt] When the process's first server began to listen.
 * @property {string[]} [files] The app's own source files that are loaded.
 */

/**
 * @param {string} folder
 * @param {number} pid
 */
function filesOf(folder, pid) {
  return {
    log: path.join(folder, `${pid}.log`),
    /** An `Entry` for the block that is under way, in case it never ends. */
    unfinished: path.join(folder, `${pid}.unfinished`),
  };
}

module.exports = { SETTINGS_VARIABLE, filesOf };
