'use strict';

// Calls on Rust's sockets. `native/core/src/net/calls.rs` lists them.

const { takeId } = require('../calls/call.js');
const { IdTable } = require('../id-table.js');
const { addon } = require('./addon.js');
const { SUCCEEDED, dispatcher, receive } = require('./channel.js');
const { toError, unwrap } = require('./failure.js');

/** @import { Argument } from './addon.js' */
/** @typedef {(error: Error | undefined, value?: any) => void} Listener It must not throw. */

const INDEXES = Object.fromEntries(addon.networkCalls().map((name, index) => [name, index]));

/** @type {IdTable<{ id: number, listener: Listener }>} */
const subscriptions = new IdTable();

receive((id, state, value) => {
  const listener = subscriptions.get(id)?.listener;
  if (state === SUCCEEDED) listener?.(undefined, value);
  else listener?.(toError(value));
  return listener !== undefined;
});

/**
 * Makes a call that answers at once.
 * @param {string} name
 * @param {Argument[]} args
 */
function call(name, ...args) {
  const outcome = dispatcher.network(INDEXES[name], args);
  return outcome ? unwrap(outcome) : undefined;
}

/**
 * Makes a call that answers any number of times. It does not keep the process alive.
 * @param {Listener} listener
 * @param {string} name
 * @param {Argument[]} args
 * @returns {() => void} Stops listening.
 */
function subscribe(listener, name, ...args) {
  const subscription = { id: takeId(), listener };
  call(name, subscription.id, ...args);
  subscriptions.add(subscription);
  return () => subscriptions.delete(subscription);
}

/**
 * Makes a call that answers once, later.
 * @param {string} name
 * @param {Argument[]} args
 * @returns {Promise<any>}
 */
function start(name, ...args) {
  return new Promise((resolve, reject) => {
    /** @type {Listener} */
    const listener = (error, value) => {
      unsubscribe();
      if (error) reject(error);
      else resolve(value);
    };
    const unsubscribe = subscribe(listener, name, ...args);
  });
}

/**
 * @param {number} end
 * @param {Uint8Array} bytes
 */
function tryWrite(end, bytes) {
  return dispatcher.tryWrite(end, bytes);
}

module.exports = { call, start, subscribe, tryWrite };
