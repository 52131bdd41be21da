'use strict';

// The rival pools, each with the documented settings that make it fastest.

const os = require('node:os');

const THREADS = os.availableParallelism();

/**
 * @param {string} filename
 * @param {object} [options]
 */
function tunedPiscina(filename, options) {
  const { Piscina, FixedQueue } = require('piscina');
  return new Piscina({
    filename,
    minThreads: THREADS,
    maxThreads: THREADS,
    taskQueue: new FixedQueue(),
    recordTiming: false,
    concurrentTasksPerWorker: 2,
    ...options,
  });
}

module.exports = { THREADS, tunedPiscina };
