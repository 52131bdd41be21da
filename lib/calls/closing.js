'use strict';

// What the `close` of the pools, of a connection and of a server have in common.

const { checkDuration, checkOptions } = require('../checks.js');
const { NexusError } = require('../errors.js');
const { clearTimeout, setTimeout } = require('../timers.js');

/** @param {{ timeout?: number | undefined } | undefined} options */
function readCloseTimeout(options, otherwise = 10_000) {
  return checkDuration('timeout', checkOptions(options, ['timeout']).timeout ?? otherwise);
}

/**
 * Waits for tasks to finish, and has those aborted that take too long.
 * @param {Promise<void>} finished
 * @param {number} timeout
 * @param {(reason: NexusError) => void} abortAll
 */
async function finishWithin(finished, timeout, abortAll) {
  const giveUp = () => {
    const message = `The task did not finish within the ${timeout} ms that close() allowed`;
    abortAll(new NexusError('ERR_NEXUS_CLOSED', message));
  };
  const timer = timeout === Infinity ? undefined : setTimeout(giveUp, timeout);
  await finished;
  clearTimeout(timer);
}

module.exports = { finishWithin, readCloseTimeout };
