'use strict';

// Taken at load, so that a test's fake timers cannot stop results from arriving.
const { clearTimeout, setImmediate, setTimeout } = require('node:timers');

const { uptime } = process;

/** Milliseconds on a clock that all threads share. */
function now() {
  return uptime() * 1000;
}

module.exports = { clearTimeout, now, setImmediate, setTimeout };
