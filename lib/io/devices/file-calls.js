'use strict';

// File work is written once, as a generator that yields calls of `node:fs`, and then run either
// synchronously or on libuv's threads.

const fs = require('node:fs');
const { setTimeout } = require('../../timers.js');

/** @typedef {[name: 'open' | 'fstat' | 'read' | 'write', ...args: any[]]} FileCall */
/**
 * @template T
 * @typedef {Generator<FileCall, T, any>} Steps
 */
/** @typedef {[error: any, value?: unknown]} Outcome */

/** A supplied descriptor, such as standard output, may be a non-blocking pipe that is full. */
const RETRY_DELAY = 2;

/** @type {(call: FileCall) => Promise<Outcome>} */
function callAsync([name, ...args]) {
  return new Promise((resolve) => {
    Reflect.apply(fs[name], fs, [...args, (/** @type {Outcome} */ ...outcome) => resolve(outcome)]);
  });
}

/** @type {(call: FileCall) => Outcome} */
function callSync([name, ...args]) {
  try {
    return [null, Reflect.apply(fs[`${name}Sync`], fs, args)];
  } catch (error) {
    return [error];
  }
}

/** @type {<T>(steps: Steps<T>) => Promise<T>} */
async function runAsync(steps) {
  let step = steps.next();
  while (!step.done) {
    const [error, value] = await callAsync(step.value);
    if (error?.code !== 'EAGAIN') step = error ? steps.throw(error) : steps.next(value);
    else await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY));
  }
  return step.value;
}

/** @type {<T>(steps: Steps<T>) => T} */
function runSync(steps) {
  let step = steps.next();
  while (!step.done) {
    const [error, value] = callSync(step.value);
    if (error?.code !== 'EAGAIN') step = error ? steps.throw(error) : steps.next(value);
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_DELAY);
  }
  return step.value;
}

module.exports = { runAsync, runSync };
