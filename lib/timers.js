'use strict';

// Taken at load, so that a test's fake timers cannot stop results from arriving.
const { clearTimeout, setImmediate, setTimeout } = require('node:timers');

const { hrtime } = process;

/** The longest delay that `setTimeout` honours. */
const MAX_DELAY = 2 ** 31 - 1;

/** Milliseconds on a clock that all threads share. */
function now() {
  const time = hrtime();
  return time[0] * 1e3 + time[1] / 1e6;
}

module.exports = { MAX_DELAY, clearTimeout, now, setImmediate, setTimeout };
