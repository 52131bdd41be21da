'use strict';

// The `signal` and `timeout` of a call, and the signal that it inherits from its request or task.

const { AsyncLocalStorage } = require('node:async_hooks');
const { checkDuration } = require('../checks.js');
const { NexusError, invalidArgument } = require('../errors.js');

/** @import { CallOptions } from '../../index.js' */
/** @typedef {{ readonly signals: readonly AbortSignal[], readonly timeout: number, isFollowUp?: boolean | undefined }} Control */

/** @type {Control} */
const UNCONTROLLED = { signals: [], timeout: Infinity };

/**
 * The request or the task on whose behalf code runs. Costs nothing until its first `run`.
 * @type {AsyncLocalStorage<{ readonly signal: AbortSignal }>}
 */
const parentScope = new AsyncLocalStorage();

/**
 * @param {CallOptions} options
 * @returns {Control}
 */
function readControl({ signal, timeout }) {
  const inherited = signal === null ? undefined : parentScope.getStore()?.signal;
  if (signal == null && timeout == null && !inherited) return UNCONTROLLED;

  const signals = inherited && inherited !== signal ? [inherited] : [];
  if (signal != null) {
    if (typeof signal.aborted !== 'boolean' || typeof signal.addEventListener !== 'function') {
      throw invalidArgument('signal', 'an AbortSignal or null', signal);
    }
    signals.push(signal);
  }
  // As elsewhere in Node, a timeout of 0 means none.
  return { signals, timeout: checkDuration('timeout', timeout ?? 0) || Infinity };
}

/** @param {number} timeout */
function timeoutError(timeout) {
  return new NexusError(
    'ERR_NEXUS_TIMEOUT',
    `The task ran longer than its timeout of ${timeout} ms`,
  );
}

/** @param {Control} control */
function throwIfAborted({ signals }) {
  for (const signal of signals) {
    if (signal.aborted) throw signal.reason;
  }
}

module.exports = { parentScope, readControl, throwIfAborted, timeoutError };
