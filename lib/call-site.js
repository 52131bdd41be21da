'use strict';

// Reading stack traces, for the frames that are the user's.

const path = require('node:path');
const { pathToFileURL } = require('node:url');

/** @typedef {{ stack?: string }} Trace V8 formats it only if it is read. */

const OUR_FOLDER = path.join(__dirname, path.sep);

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

/**
 * Whether the nearest code of the user's is in a file.
 * @param {Trace | undefined} trace
 * @param {string} file
 */
function comesFrom(trace, file) {
  const frame = userFrames(trace).find((line) => /:\d+:\d+\)?$/.test(line)) ?? '';
  return frame.includes(`${file}:`) || frame.includes(`${pathToFileURL(file)}:`);
}

module.exports = { comesFrom, isOurFrame, traceHere, userFrames };
