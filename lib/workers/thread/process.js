'use strict';

// Makes a worker's `process` show what the main thread's does.

const { Module } = require('node:module');
const { NO_LINKS, encode } = require('../../values/encoder.js');
const { Report } = require('../shared/protocol.js');
const { onCommand, send, setup } = require('./parent.js');

/** @import { Terminals } from '../shared/protocol.js' */

const TERMINAL_METHODS = /** @type {const} */ ([
  'clearLine',
  'clearScreenDown',
  'cursorTo',
  'getColorDepth',
  'getWindowSize',
  'hasColors',
  'moveCursor',
]);

/**
 * Node forwards a worker's output in its own time. Through the outbox, it comes before the result.
 * @param {NodeJS.WriteStream} stream
 * @param {number} report
 */
function forward(stream, report) {
  stream._writev = (chunks, done) => {
    for (const { chunk, encoding } of chunks) {
      const isEncoded = typeof chunk === 'string' && !/^utf-?8$/i.test(encoding);
      send(report, 0, encode(isEncoded ? Buffer.from(chunk, encoding) : chunk, 'output', NO_LINKS));
    }
    done();
  };
}

/** @param {Terminals} terminals */
function mirrorTerminals(terminals) {
  if (terminals.stdin.isTTY) process.stdin.isTTY = true;
  for (const name of /** @type {const} */ (['stdout', 'stderr'])) {
    if (!terminals[name].isTTY) continue;
    const { prototype } = require('node:tty').WriteStream;
    const methods = Object.fromEntries(TERMINAL_METHODS.map((key) => [key, prototype[key]]));
    Object.assign(process[name], methods, terminals[name]);
  }
}

/**
 * Node 20 tells `node --watch` of a loaded file through `process.send`, which a worker lacks.
 * @param {any} message
 */
function reportToWatcher(message) {
  const isForWatcher = Boolean(message?.['watch:require'] ?? message?.['watch:import']);
  if (isForWatcher) send(Report.WATCH, 0, encode(message, 'message', NO_LINKS));
  return isForWatcher;
}

/**
 * Apps find their root folder through `require.main`, which here would be a file of this package.
 * No module that a worker loads is the stand-in, so code under `require.main === module` stays off.
 */
function mirrorMainModule() {
  const { mainModule } = setup;
  const standIn = mainModule && Object.assign(new Module('.'), mainModule, { loaded: true });
  Reflect.set(process, 'mainModule', standIn);
}

function mirrorProcess() {
  forward(process.stdout, Report.STDOUT);
  forward(process.stderr, Report.STDERR);
  mirrorTerminals(setup.terminals);
  onCommand('resize', ({ terminals }) => mirrorTerminals(terminals));
  process.argv = setup.argv;
  mirrorMainModule();
  if (setup.isWatched) process.send = reportToWatcher;
}

const { env } = process;
let timeZone = env.TZ;

/** V8 keeps the time zone for each thread, and Node resets it only on a thread that sets `TZ`. */
function followTimeZone() {
  const { TZ } = env;
  if (TZ === timeZone) return;
  timeZone = TZ;
  if (TZ === undefined) delete env.TZ;
  else env.TZ = TZ;
}

module.exports = { followTimeZone, mirrorProcess };
