'use strict';

// Joins a task's stack trace to its caller's.

const path = require('node:path');
const { isError } = require('../values/classes.js');

/** Taking a trace costs more than all the rest of a call, so in a flood most calls go without. */
const TRACES_PER_MILLISECOND = 8;
const OUR_FOLDER = path.join(__dirname, '..', path.sep);

let millisecond = 0;
let taken = 0;

/**
 * @param {number} time
 * @returns {{ stack?: string } | undefined} V8 formats it only if it is read.
 */
function captureCaller(time) {
  if (time - millisecond >= 1) {
    millisecond = time;
    taken = 0;
  }
  if (++taken > TRACES_PER_MILLISECOND) return undefined;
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
