'use strict';

const { MAX_THREADS, settings } = require('../config.js');
const { addon } = require('./addon.js');

/** @type {number | undefined} */
let cores;

/** The size of a pool. Rust counts the cores, since Node 20 overlooks a container's CPU quota. */
function threadCount() {
  cores ??= Math.min(addon.availableCores(), MAX_THREADS);
  return settings().threads ?? cores;
}

module.exports = { threadCount };
