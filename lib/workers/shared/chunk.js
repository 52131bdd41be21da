'use strict';

const { now } = require('../../timers.js');

/** A chunk that turns out slow stops here, so that other workers can share the rest. */
const LONGEST_CHUNK = 50;

/**
 * Passing arguments this way keeps V8 from inlining the user's function into the loop below, where
 * a tight loop of its own ran at half speed.
 * @type {unknown[]}
 */
const args = [];

/**
 * Runs `Nexus.map`'s function over some items.
 * @param {Function} fn
 * @param {unknown[]} items
 * @param {number} first The index of the first.
 * @returns {Promise<[results: unknown[], milliseconds: number]>} At least one result.
 */
async function runChunk(fn, items, first) {
  const start = now();
  /** @type {unknown[]} */
  const results = [];
  let elapsed = 0;
  while (results.length < items.length && elapsed < LONGEST_CHUNK) {
    args[0] = items[results.length];
    args[1] = first + results.length;
    const result = Reflect.apply(fn, undefined, args);
    results.push(typeof result?.then === 'function' ? await result : result);
    elapsed = now() - start;
  }
  return [results, elapsed];
}

module.exports = { runChunk };
