'use strict';

// Calls on Rust's sockets. `native/core/src/net/calls.rs` lists them.

const { takeId } = require('../calls/call.js');
const { IdTable } = require('../id-table.js');
const { SUCCEEDED, dispatcher, receive } = require('./channel.js');
const { toError, unwrap } = require('./failure.js');

/** @import { Arguments } from './addon.js' */
/** @typedef {(error: Error | undefined, value?: any) => void} Listener It must not throw. */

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
 * @param {Arguments} args
 */
function call(name, args) {
  const outcome = dispatcher.network(name, args);
  return outcome ? unwrap(outcome) : undefined;
}

/**
 * Makes a call that answers any number of times. It does not keep the process alive.
 * @param {Listener} listener
 * @param {string} name
 * @param {Arguments} args
 * @returns {() => void} Stops listening.
 */
function subscribe(listener, name, args) {
  const subscription = { id: takeId(), listener };
  call(name, { id: subscription.id, ...args });
  subscriptions.add(subscription);
  return () => subscriptions.delete(subscription);
}

/**
 * Makes a call that answers once, later.
 * @param {string} name
 * @param {Arguments} args
 * @returns {Promise<any>}
 */
function start(name, args) {
  return new Promise((resolve, reject) => {
    /** @type {Listener} */
    const listener = (error, value) => {
      unsubscribe();
      if (error) reject(error);
      else resolve(value);
    };
    const unsubscribe = subscribe(listener, name, args);
  });
}

/**
 * @param {number} handle
 * @param {Uint8Array} bytes
 */
function tryWrite(handle, bytes) {
  return dispatcher.tryWrite(handle, bytes);
}

module.exports = { call, start, subscribe, tryWrite };
