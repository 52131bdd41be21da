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

/** A supplied descriptor, such as standard output, may be a non-blocking pipe that is full. */
const RETRY_DELAY = 2;

/** @param {any} error */
function wouldBlock(error) {
  return error?.code === 'EAGAIN';
}

/**
 * @param {FileCall} call
 * @returns {Promise<unknown>}
 */
function callAsync([name, ...args]) {
  return new Promise((resolve, reject) => {
    /** @type {(error?: unknown, value?: unknown) => void} */
    const done = (error, value) => {
      if (wouldBlock(error)) setTimeout(attempt, RETRY_DELAY);
      else if (error) reject(error);
      else resolve(value);
    };
    const attempt = () => Reflect.apply(fs[name], fs, [...args, done]);
    attempt();
  });
}

/** @param {FileCall} call */
function callSync([name, ...args]) {
  for (;;) {
    try {
      return Reflect.apply(fs[`${name}Sync`], fs, args);
    } catch (error) {
      if (!wouldBlock(error)) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_DELAY);
    }
  }
}

/**
 * @template T
 * @param {Steps<T>} steps
 * @returns {Promise<T>}
 */
async function runAsync(steps) {
  let step = steps.next();
  while (!step.done) {
    step = await callAsync(step.value).then(
      (value) => steps.next(value),
      (error) => steps.throw(error),
    );
  }
  return step.value;
}

/**
 * @template T
 * @param {Steps<T>} steps
 * @returns {T}
 */
function runSync(steps) {
  let step = steps.next();
  while (!step.done) {
    let value;
    try {
      value = callSync(step.value);
    } catch (error) {
      step = steps.throw(error);
      continue;
    }
    step = steps.next(value);
  }
  return step.value;
}

module.exports = { runAsync, runSync };
