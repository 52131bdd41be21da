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

/**
 * Keeps a rejection from counting as unhandled. Whoever awaits the promise still gets it.
 * @template T
 * @param {Promise<T>} promise
 */
function handled(promise) {
  promise.catch(ignore);
  return promise;
}

/**
 * Waits for the promises among falsy values. It makes no promise of its own for fewer than two.
 * @param {any[]} values
 * @returns {Promise<unknown> | undefined}
 */
function all(values) {
  const promises = values.filter(Boolean);
  return promises.length > 1 ? Promise.all(promises) : promises[0];
}

module.exports = { all, deferred, handled, ignore };
