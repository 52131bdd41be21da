'use strict';

// What calling a task gives. Whether it returns a generator shows only once it has run, so the one
// object serves both `await` and `for await`.

const { misuse } = require('../errors.js');

/** @type {WeakSet<object>} The iterators that stand for a task's generator. */
const streams = new WeakSet();

/** @param {Promise<any>} result */
async function streamOf(result) {
  const value = await result;
  if (streams.has(value)) return value;
  throw misuse('The task is not a generator. Await its result');
}

/**
 * @this {Promise<any>}
 * @param {unknown} [value]
 */
async function next(value) {
  return (await streamOf(this)).next(value);
}

/**
 * @this {Promise<any>}
 * @param {unknown} [value]
 */
async function stop(value) {
  return (await streamOf(this)).return(value);
}

/** @this {Promise<any>} */
function itself() {
  return this;
}

/** @param {any} promise */
function asResult(promise) {
  promise.next = next;
  promise.return = stop;
  promise[Symbol.asyncIterator] = itself;
  return promise;
}

/** @param {any} value */
function isGenerator(value) {
  if (typeof value !== 'object' || value === null) return false;
  const tag = value[Symbol.toStringTag];
  // What a transpiler makes of a generator has no tag. It is an iterator that can be thrown into.
  const isLookalike = typeof value.next === 'function' && typeof value.throw === 'function';
  return tag === 'Generator' || tag === 'AsyncGenerator' || isLookalike;
}

/** @param {unknown} value The argument of `next`. */
function refuseValue(value) {
  if (value === undefined) return;
  throw misuse("A task's generator runs ahead of its reader, so next() takes no value");
}

module.exports = { asResult, isGenerator, refuseValue, streams };
