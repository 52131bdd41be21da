'use strict';

/**
 * @template T
 * @typedef {{ promise: Promise<T>, resolve(value: T): void, reject(reason: unknown): void }} Deferred
 */

/** Takes an outcome that is reported some other way. */
function ignore() {}

/**
 * `Promise.withResolvers`, which Node 20 lacks.
 * @template [T=void]
 * @returns {Deferred<T>}
 */
function deferred() {
  /** @type {any} */
  const result = {};
  result.promise = new Promise((resolve, reject) => {
    result.resolve = resolve;
    result.reject = reject;
  });
  return result;
}

module.exports = { deferred, ignore };
