'use strict';

// `Promise.all` and its kin, with functions run on the workers.

const { types } = require('node:util');
const { checkOptions } = require('../checks.js');
const { invalidArgument } = require('../errors.js');
const { requestFor } = require('../workers/index.js');
const { inGroup } = require('./group.js');

/** @import { CallOptions } from '../../index.js' */
/** @import { Pool } from '../workers/pool.js' */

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
    const outcome = await inGroup(checkOptions(options, ['signal', 'timeout']), (launch) =>
      combine(
        values.map((value) =>
          typeof value === 'function' ? launch(requestFor(value, pool), []) : value,
        ),
      ),
    );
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
