'use strict';

// Reading stack traces, for the frames that are the user's.

const path = require('node:path');

/** @typedef {{ stack?: string }} Trace V8 formats it only if it is read. */

/**
 * Lines and columns count from 0. A frame `isDirect` if neither this package nor an `await` lies
 * between it and the first.
 * @typedef {{ url: string, line: number, column: number, isDirect: boolean }} Frame
 */

const OUR_FOLDER = path.join(__dirname, path.sep);
const DEEP = 50;

/** @returns {Trace} */
function traceHere() {
  const trace = {};
  Error.captureStackTrace(trace, traceHere);
  return trace;
}

/** @param {string} line */
function isOurFrame(line) {
  return (
    /^\s+at /.test(line) && (line.includes(OUR_FOLDER) || /node:(internal\/)?async_/.test(line))
  );
}

/** @param {Trace | undefined} trace */
function userFrames(trace) {
  return String(trace?.stack ?? '')
    .split('\n')
    .slice(1)
    .filter((line) => !isOurFrame(line));
}

/** @param {NodeJS.CallSite[]} sites */
function framesIn(sites) {
  /** @type {Frame[]} */
  const frames = [];
  let isDirect = true;
  for (const site of sites) {
    const url = site.getFileName() ?? '';
    const isOurs = url.startsWith(OUR_FOLDER);
    if (frames.length > 0 && (isOurs || Reflect.get(site, 'isAsync').call(site))) isDirect = false;
    const [line, column] = [(site.getLineNumber() ?? 1) - 1, (site.getColumnNumber() ?? 1) - 1];
    if (url && !isOurs) frames.push({ url, line, column, isDirect });
  }
  return frames;
}

/** @type {WeakMap<Trace, Frame[]>} */
const framesRead = new WeakMap();

/**
 * A trace's frames as V8 has them, which neither a source map nor a formatter has touched. This
 * works only if the trace's text has not been read before.
 * @param {Trace | undefined} trace
 * @returns {Frame[]} The nearest first, less this package's own.
 */
function framesOf(trace) {
  if (!trace) return [];
  if (!framesRead.has(trace)) {
    const { prepareStackTrace } = Error;
    framesRead.set(trace, []);
    try {
      Error.prepareStackTrace = (_, sites) => {
        framesRead.set(trace, framesIn(sites));
        return '';
      };
      void trace.stack;
    } finally {
      Error.prepareStackTrace = prepareStackTrace;
    }
  }
  return framesRead.get(trace) ?? [];
}

/**
 * A trace that reaches the top of the module that is loading, whatever limit the app has set.
 * @returns {Trace}
 */
function deepTraceHere() {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = DEEP;
  try {
    return traceHere();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** @type {WeakMap<object, Trace>} Where a setting's list was given to `configure`. */
const sites = new WeakMap();

module.exports = { deepTraceHere, framesOf, isOurFrame, sites, traceHere, userFrames };
