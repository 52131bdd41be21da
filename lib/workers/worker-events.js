'use strict';

// What the app is told of a worker's life: diagnostics events, and the words for its death.

const { channel } = require('node:diagnostics_channel');

/** @import { WorkerHandle } from './worker-handle.js' */

const CHANNELS = {
  start: channel('nexus-parallel:worker:start'),
  online: channel('nexus-parallel:worker:online'),
  retire: channel('nexus-parallel:worker:retire'),
  exit: channel('nexus-parallel:worker:exit'),
};

/**
 * @param {keyof CHANNELS} event
 * @param {WorkerHandle} worker
 * @param {object} [details]
 */
function publish(event, { settings, threadId }, details) {
  if (CHANNELS[event].hasSubscribers)
    CHANNELS[event].publish({ pool: settings.name, threadId, ...details });
}

/**
 * @param {number} code
 * @param {any} failure
 * @returns {string} Words that follow "The worker".
 */
function describeDeath(code, failure) {
  if (failure?.code === 'ERR_WORKER_OUT_OF_MEMORY')
    return "ran out of memory. The pool's resourceLimits option sets the size of its heap";
  return failure ? `crashed: ${failure.message ?? failure}` : `exited with code ${code}`;
}

/**
 * @param {string} why
 * @param {any} failure
 */
function warnOfDeath(why, failure) {
  const options = { code: 'ERR_NEXUS_WORKER_EXIT', detail: failure.stack };
  process.emitWarning(`A nexus-parallel worker ${why}`, options);
}

module.exports = { describeDeath, publish, warnOfDeath };
