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

/**
 * Starts each rival on `jobs.js`.
 * @param {number[]} depths Values to try for the tasks that one worker is sent at a time. The best
 *   depends on the load.
 * @param {string[]} [only] The rivals to start.
 * @returns {Promise<Record<string, (name: string, input: unknown) => Promise<unknown>>>}
 */
async function startRivals(depths, only = ['Piscina', 'tinypool', 'workerpool']) {
  const filename = require.resolve('./jobs.js');
  const rivals = {};
  for (const concurrentTasksPerWorker of depths) {
    const suffix = depths.length > 1 ? `, ${concurrentTasksPerWorker} a worker` : '';
    if (only.includes('Piscina')) {
      const pool = tunedPiscina(filename, { concurrentTasksPerWorker });
      rivals[`Piscina${suffix}`] = (name, input) => pool.run(input, { name });
    }
    if (only.includes('tinypool')) {
      const { Tinypool } = await import('tinypool');
      const pool = new Tinypool({
        filename,
        minThreads: THREADS,
        maxThreads: THREADS,
        concurrentTasksPerWorker,
      });
      rivals[`tinypool${suffix}`] = (name, input) => pool.run(input, { name });
    }
  }
  if (only.includes('workerpool')) {
    const options = { minWorkers: THREADS, maxWorkers: THREADS, workerType: 'thread' };
    const pool = require('workerpool').pool(require.resolve('./workerpool-worker.js'), options);
    rivals.workerpool = (name, input) => pool.exec(name, [input]);
  }
  return rivals;
}

module.exports = { THREADS, startRivals, tunedPiscina };
