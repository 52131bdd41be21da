'use strict';

// What all pools share: the admission of calls, their counts, and shutting down.

const { settings } = require('../config.js');
const { NexusError } = require('../errors.js');
const { finishWithin, readCloseTimeout } = require('./closing.js');
const { Durations } = require('./durations.js');

/** @import { Pool } from './pool.js' */

/** @type {Pool<any>[]} */
const pools = [];

const totals = { completed: 0, failed: 0, refused: 0, wait: new Durations(), run: new Durations() };

let pendingCalls = 0;
let pendingBytes = 0;

/** @type {{ done: Promise<void>, onIdle: () => void } | undefined} */
let closing;

/**
 * @param {import('../../index.js').ErrorCode} code
 * @param {string} message
 */
function refusal(code, message) {
  totals.refused++;
  return new NexusError(code, message);
}

function refuseIfClosing() {
  if (closing) throw refusal('ERR_NEXUS_CLOSED', 'Nexus is closing and takes no new task');
}

/**
 * Makes `close` wait for work that comes as a series of calls.
 * @template T
 * @param {() => Promise<T>} work It has to end when its calls are aborted.
 */
async function holdOpen(work) {
  refuseIfClosing();
  pendingCalls++;
  try {
    return await work();
  } finally {
    if (--pendingCalls === 0) closing?.onIdle();
  }
}

/**
 * Books a call, or throws the reason why there is no room for it.
 * @param {Pool<any>} pool
 * @param {number} bytes The size of its input.
 * @param {boolean} [isFollowUp] Whether it carries on work that `holdOpen` covers.
 */
function admit(pool, bytes, isFollowUp) {
  const { maxQueue, maxQueueBytes } = settings();
  if (!isFollowUp) refuseIfClosing();
  if (bytes > maxQueueBytes) {
    const message = `The input has ${bytes} bytes, and maxQueueBytes is ${maxQueueBytes}`;
    throw refusal('ERR_NEXUS_TOO_LARGE', message);
  }
  if (pendingBytes + bytes > maxQueueBytes) {
    const message = `The queue is full: its inputs would pass maxQueueBytes, ${maxQueueBytes}`;
    throw refusal('ERR_NEXUS_OVERLOADED', message);
  }
  if (pendingCalls >= maxQueue && pool.backlog() >= 0) {
    const waiting = pools.reduce((sum, each) => sum + Math.max(0, each.backlog()), 0);
    if (waiting >= maxQueue) {
      throw refusal('ERR_NEXUS_OVERLOADED', `The queue is full: maxQueue is ${maxQueue}`);
    }
  }
  pendingCalls++;
  pendingBytes += bytes;
}

/**
 * Books the end of an admitted call.
 * @param {number} bytes
 * @param {boolean} succeeded
 */
function release(bytes, succeeded) {
  if (succeeded) totals.completed++;
  else totals.failed++;
  pendingBytes -= bytes;
  if (--pendingCalls === 0) closing?.onIdle();
}

function beginClosing() {
  let onIdle = () => {};
  const idle = new Promise((resolve) => {
    onIdle = () => resolve(undefined);
  });
  if (pendingCalls === 0) onIdle();
  const done = idle
    .then(() => Promise.all(pools.map((pool) => pool.stop())))
    .then(() => {
      closing = undefined;
    });
  return { done, onIdle };
}

/** @type {typeof import('../../index.js').close} */
async function close(options) {
  const timeout = readCloseTimeout(options);
  closing ??= beginClosing();
  await finishWithin(closing.done, timeout, (reason) => {
    for (const pool of pools) pool.abortAll(reason);
  });
}

module.exports = { admit, close, holdOpen, pools, refusal, release, totals };
