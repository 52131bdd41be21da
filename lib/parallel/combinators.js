'use strict';

// `Promise.all` and its kin, with functions run on the workers.

const { types } = require('node:util');
const { checkOptions } = require('../checks.js');
const { invalidArgument } = require('../errors.js');
const { now } = require('../timers.js');
const { requestFor, requests } = require('../workers/index.js');
const { inGroup } = require('./group.js');

/** @import { CallOptions } from '../../index.js' */
/** @import { Pool } from '../workers/pool.js' */

/** So many closures, which hold the event loop for so many milliseconds, earn a warning. */
const MANY = 200;
const LONG_STALL = 25;

let hasWarned = false;

/**
 * Each closure has to be read at the call, since its variables may change right after.
 * @param {unknown[]} values
 * @param {number} duration
 */
function warnIfSlow(values, duration) {
  if (hasWarned || duration < LONG_STALL) return;
  const { length } = values.filter((value) => typeof value === 'function' && !requests.has(value));
  if (length < MANY) return;
  hasWarned = true;
  process.emitWarning(
    `Reading the variables of ${length} functions held the event loop for ${Math.round(duration)} ms. ` +
      'Nexus.map(items, fn) reads those of one function, and sends the items as data',
    { code: 'NEXUS_MANY_CLOSURES' },
  );
}

/**
 * @param {any} items
 * @returns {{ values: unknown[], keys?: string[] }}
 */
function readItems(items) {
  // Its items would be pairs, and the functions in them would never run.
  if (types.isMap(items))
    throw invalidArgument('items', "a Map's values() or a plain object", items);
  if (typeof items?.[Symbol.iterator] === 'function') return { values: [...items] };
  // Anything else, such as a promise of an array, would pass for an object with no items.
  if (
    Object.prototype.toString.call(items) !== '[object Object]' ||
    Symbol.asyncIterator in items
  ) {
    throw invalidArgument('items', 'an iterable or a plain object', items);
  }
  return { values: Object.values(items), keys: Object.keys(items) };
}

/**
 * @param {(promises: unknown[]) => Promise<any>} combine
 * @param {boolean} keepsShape Whether an object of items gives an object of results.
 * @param {Pool} [pool]
 * @returns {(items: unknown, options?: CallOptions) => Promise<any>}
 */
function combinator(combine, keepsShape, pool) {
  return async (items, options) => {
    const { values, keys } = readItems(items);
    // If the call fails before it waits for them, their rejections must still count as handled.
    for (const value of values) if (value instanceof Promise) value.catch(() => {});
    const outcome = await inGroup(checkOptions(options, ['signal', 'timeout']), (launch) => {
      const started = now();
      const promises = values.map((value) =>
        typeof value === 'function' ? launch(requestFor(value, pool), []) : value,
      );
      if (values.length >= MANY) warnIfSlow(values, now() - started);
      return combine(promises);
    });
    return keys && keepsShape
      ? Object.fromEntries(keys.map((key, index) => [key, outcome[index]]))
      : outcome;
  };
}

/** @param {Pool} [pool] */
function allOn(pool) {
  return combinator((promises) => Promise.all(promises), true, pool);
}

/** @type {typeof import('../../index.js').Promise} */
const ParallelPromise = Object.freeze({
  all: allOn(),
  allSettled: combinator((promises) => Promise.allSettled(promises), true),
  any: combinator((promises) => Promise.any(promises), false),
  race: combinator((promises) => Promise.race(promises), false),
});

module.exports = { ParallelPromise, allOn };
