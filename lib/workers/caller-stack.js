'use strict';

// Joins a task's stack trace to its caller's.

const path = require('node:path');
const { isError } = require('../values/classes.js');

/** Taking a trace costs more than all the rest of a call, so in a flood most calls go without. */
const TRACES_PER_MILLISECOND = 2;
const BURST = 500;
const OUR_FOLDER = path.join(__dirname, '..', path.sep);

let allowance = BURST;
let lastCall = 0;

/**
 * @param {number} time
 * @returns {{ stack?: string } | undefined} V8 formats it only if it is read.
 */
function captureCaller(time) {
  allowance = Math.min(BURST, allowance + (time - lastCall) * TRACES_PER_MILLISECOND);
  lastCall = time;
  if (allowance < 1) return undefined;
  allowance--;
  const holder = {};
  Error.captureStackTrace(holder, captureCaller);
  return holder;
}

/** @param {string} line */
function isOurs(line) {
  return (
    /^\s+at /.test(line) && (line.includes(OUR_FOLDER) || /node:(internal\/)?async_/.test(line))
  );
}

/**
 * @param {any} thrown
 * @param {{ stack?: string } | undefined} caller
 */
function joinStacks(thrown, caller) {
  if (Object(thrown) !== thrown || !isError(thrown) || typeof thrown.stack !== 'string') return;
  const callers = String(caller?.stack ?? '')
    .split('\n')
    .slice(1);
  const lines = [
    ...thrown.stack.split('\n'),
    '    at <call to a nexus-parallel worker>',
    ...callers,
  ];
  Reflect.set(thrown, 'stack', lines.filter((line) => !isOurs(line)).join('\n'));
}

module.exports = { captureCaller, joinStacks };
