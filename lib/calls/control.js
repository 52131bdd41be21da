'use strict';

// The `signal` and `timeout` of a call, and the signal that it inherits from its request or task.

const { AsyncLocalStorage } = require('node:async_hooks');
const { checkDuration } = require('../checks.js');
const { NexusError, invalidArgument } = require('../errors.js');

/** @import { CallOptions } from '../../index.js' */
/** @import { Call } from './call.js' */

/**
 * @typedef {object} Control
 * @property {readonly AbortSignal[]} signals
 * @property {number} timeout
 * @property {Call | undefined} [caller] The unsettled call on whose behalf this one is made.
 * @property {boolean | undefined} [isPaced] The call is one of a series that `Ledger#holdOpen`
 *   covers, and whose maker tries again if there is no room.
 */

/**
 * @typedef {object} Scope
 * @property {AbortSignal | undefined} signal It cancels the tasks that are started in the scope.
 * @property {AbortSignal} [ownSignal] What `Nexus.current.signal` gives, if that is another one.
 * @property {Call | undefined} [call] The call of this thread's on whose behalf the code runs.
 */

/** @type {Control} */
const UNCONTROLLED = { signals: [], timeout: Infinity };

/**
 * The request or the task on whose behalf code runs. Costs nothing until its first `run`.
 * @type {AsyncLocalStorage<Scope>}
 */
const parentScope = new AsyncLocalStorage();

/**
 * @param {CallOptions} options
 * @returns {Control}
 */
function readControl({ signal, timeout }) {
  const scope = parentScope.getStore();
  if (signal == null && timeout == null && !scope) return UNCONTROLLED;
  const inherited = signal === null ? undefined : scope?.signal;

  const signals = inherited && inherited !== signal ? [inherited] : [];
  if (signal != null) {
    if (typeof signal.aborted !== 'boolean' || typeof signal.addEventListener !== 'function') {
      throw invalidArgument('signal', 'an AbortSignal or null', signal);
    }
    signals.push(signal);
  }
  const caller = scope?.call?.settled ? undefined : scope?.call;
  // As elsewhere in Node, a timeout of 0 means none.
  return { signals, timeout: checkDuration('timeout', timeout ?? 0) || Infinity, caller };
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
