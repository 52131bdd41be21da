'use strict';

const { connect } = require('../../lib/remote/index.js');
const { startWorker } = require('../../test/support/redis.js');

/** The benchmarks' tasks, run by a worker process that has these arguments. */
async function startTasks(url, args = []) {
  await startWorker([
    '--redis',
    url,
    '--module',
    `tasks=${require.resolve('./tasks.js')}`,
    ...args,
  ]);
  return connect({ connection: url }).offload('tasks');
}

module.exports = { startTasks };
