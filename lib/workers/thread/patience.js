'use strict';

// How long a worker keeps itself free for a job whose code is loading. The time for which that job
// waits for our own answers does not count, since the app may be blocking the main thread.

const { clearTimeout, setTimeout } = require('../../timers.js');

/** Milliseconds after which loading counts as running, for its timeout and for other tasks' sake. */
const PATIENCE = 1000;

/** @type {NodeJS.Timeout | undefined} A worker keeps itself free for one job at a time. */
let timer;
let awaitedAnswers = 0;

/** @param {() => void} onExpiry */
function startPatience(onExpiry) {
  timer = setTimeout(() => awaitedAnswers === 0 && onExpiry(), PATIENCE).unref();
}

function stopPatience() {
  clearTimeout(timer);
  timer = undefined;
}

/**
 * Waits for an answer that the main thread gives as soon as it is free, and starts the time anew.
 * @template T
 * @param {T | PromiseLike<T>} answer
 */
async function awaitMainThread(answer) {
  awaitedAnswers++;
  try {
    return await answer;
  } finally {
    awaitedAnswers--;
    timer?.refresh();
  }
}

module.exports = { awaitMainThread, startPatience, stopPatience };
