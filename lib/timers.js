'use strict';

// Taken at load, so that a test's fake timers cannot stop results from arriving.
const { clearTimeout, setImmediate, setTimeout } = require('node:timers');

module.exports = { clearTimeout, setImmediate, setTimeout };
