'use strict';

// Code that V8 terminates runs no `finally` block, and Node keeps its own books in those. This file
// holds all that we know of those books. `test/workers/runaway.test.js` tries each repair.

const { executionAsyncId, executionAsyncResource } = require('node:async_hooks');
const { clearTimeout, setImmediate, setTimeout } = require('../../timers.js');

const nothing = () => {};

/**
 * Whether Node is in the midst of entering or leaving an async context.
 * @param {Function} interrupt The function that the inspector called on top of the running code.
 */
function isSwitchingContext(interrupt) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    // The first frame is the inspector's expression.
    Error.stackTraceLimit = 3;
    Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFileName());
    /** @type {any} */
    const trace = {};
    Error.captureStackTrace(trace, interrupt);
    return trace.stack.includes('node:internal/async_hooks');
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/**
 * Node takes all due immediates off its queue at once, and would lose those after the running one.
 * They are put back, and the running one is made harmless, since Node may come back to it.
 */
function saveImmediates() {
  /** @type {any} */
  const running = executionAsyncResource();
  if (typeof running._onImmediate !== 'function') return;
  /** @type {any[]} */
  const [before, dropped, after] = [nothing, nothing, nothing].map((fn) => setImmediate(fn));
  // This one stays counted though it is unlinked, which makes up for counting the running one twice.
  dropped.unref();
  let last = before;
  for (let next = running._idleNext; next; next = next._idleNext) {
    last._idleNext = next;
    next._idlePrev = last;
    last = next;
  }
  last._idleNext = after;
  after._idlePrev = last;
  Object.assign(running, { _destroyed: false, _onImmediate: nothing, _idleNext: null });
}

/** Node aborts the process over an async context that was never left. Its error handler leaves all. */
function leaveAsyncContexts() {
  const event = 'uncaughtExceptionMonitor';
  const monitors = process.rawListeners(event);
  process.removeAllListeners(event);
  process.setUncaughtExceptionCaptureCallback(nothing);
  Reflect.get(process, '_fatalException')(new Error('A task is being stopped'));
  process.setUncaughtExceptionCaptureCallback(null);
  for (const monitor of monitors) process.on(event, /** @type {any} */ (monitor));
}

/** Whether `beforeTermination` can work. The `domain` module takes the hook that it needs. */
function canTerminate() {
  return !process.hasUncaughtExceptionCaptureCallback() && '_fatalException' in process;
}

/** @returns {boolean} Whether the running code can now be terminated without harm to the process. */
function beforeTermination() {
  saveImmediates();
  leaveAsyncContexts();
  return executionAsyncId() === 0;
}

/** If the code ran in a timer, Node has not scheduled the next one. Adding a timer makes it. */
function afterTermination() {
  clearTimeout(setTimeout(nothing, 1));
}

module.exports = { afterTermination, beforeTermination, canTerminate, isSwitchingContext };
