'use strict';

// The tasks that `../warm.js` runs on each worker, or on the calling thread in `sameThread` mode.

const { isPoolWorker } = require('../pool.js');
const { loadFile } = require('../shared/load-file.js');

/** @param {string} file */
async function loadModule(file) {
  await (isPoolWorker ? require('./modules.js').loadOffloaded(file) : loadFile(file));
}

/** Calling this shows that the worker is up, and has V8 compile the code that every call passes. */
function nothing() {}

module.exports = { loadModule, nothing };
