'use strict';

// Ways for a task to take its time. Tasks capture these, so workers load this module too.

const { setTimeout: sleep } = require('node:timers/promises');

/** Holds the thread until an atomic reaches a value. */
function blockUntil(counter, value) {
  const pause = new Int32Array(new SharedArrayBuffer(4));
  while (counter.value < value) Atomics.wait(pause, 0, 0, 1);
}

/** Returns only once `count` tasks are inside it at the same time, on as many threads. */
function meet(counter, count) {
  counter.add();
  blockUntil(counter, count);
}

module.exports = { blockUntil, meet, sleep };
