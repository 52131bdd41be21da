'use strict';

// Any number of calls may share a signal. It gets one listener, since Node warns past ten and
// takes quadratic time to add thousands.

/** @typedef {{ abort(reason: unknown): void }} Abortable */

/** @type {WeakMap<AbortSignal, { watchers: Set<Abortable>, listener: () => void }>} */
const watched = new WeakMap();

/**
 * @param {AbortSignal} signal
 * @param {Abortable} watcher
 */
function watch(signal, watcher) {
  let entry = watched.get(signal);
  if (!entry) {
    /** @type {Set<Abortable>} */
    const watchers = new Set();
    // Newest first: stopping a running call first would hand its thread to the next doomed one.
    const listener = () => {
      for (const each of [...watchers].reverse()) each.abort(signal.reason);
    };
    entry = { watchers, listener };
    watched.set(signal, entry);
    signal.addEventListener('abort', listener);
  }
  entry.watchers.add(watcher);
}

/**
 * @param {AbortSignal} signal
 * @param {Abortable} watcher
 */
function unwatch(signal, watcher) {
  const entry = watched.get(signal);
  if (entry?.watchers.delete(watcher) && entry.watchers.size === 0) {
    watched.delete(signal);
    signal.removeEventListener('abort', entry.listener);
  }
}

module.exports = { unwatch, watch };
