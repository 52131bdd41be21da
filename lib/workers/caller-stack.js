'use strict';

// Joins a task's stack trace to its caller's.

const { isOurFrame, traceHere, userFrames } = require('../call-site.js');
const { isError } = require('../values/classes.js');

/** Taking a trace costs more than all the rest of a call, so in a flood calls go without. */
const TRACES_PER_MILLISECOND = 2;
const BURST = 500;
/** A flood's calls are charged too, up to this many, so that it pays for no trace at all. */
const MOST_DEBT = 10;

let allowance = BURST;
let lastCall = 0;

/**
 * @param {number} time
 * @returns {{ stack?: string } | undefined} V8 formats it only if it is read.
 */
function captureCaller(time) {
  allowance = Math.min(BURST, allowance + (time - lastCall) * TRACES_PER_MILLISECOND);
  lastCall = time;
  allowance = Math.max(allowance - 1, -MOST_DEBT);
  return allowance < 0 ? undefined : traceHere();
}

/**
 * @param {any} thrown
 * @param {{ stack?: string } | undefined} caller
 */
function joinStacks(thrown, caller) {
  if (Object(thrown) !== thrown || !isError(thrown) || typeof thrown.stack !== 'string') return;
  const own = thrown.stack.split('\n').filter((line) => !isOurFrame(line));
  const lines = [...own, '    at <call to a nexus-parallel worker>', ...userFrames(caller)];
  Reflect.set(thrown, 'stack', lines.join('\n'));
}

module.exports = { captureCaller, joinStacks };
