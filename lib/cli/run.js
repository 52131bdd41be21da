'use strict';

// Runs a program in this process, so that its exit code, signals and input are simply its own.

const { errorMonitor } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { setEnvironmentData } = require('node:worker_threads');
const { checkInteger, fromText } = require('../checks.js');
const { MAX_THREADS, configure } = require('../config.js');
const { NexusError, invalidArgument } = require('../errors.js');
const { COMMAND } = require('../workers/shared/protocol.js');
const { cacheFolder } = require('./loader/cache.js');
const { findModule } = require('./loader/files.js');

/**
 * What each thread of a program is told.
 * @typedef {object} Program
 * @property {string} preload The module that prepares a thread.
 * @property {string} entry
 * @property {string} lockFile
 * @property {boolean} isFrozen
 * @property {string} cacheFolder
 */

/** Node's exit code for a top-level `await` that nothing is left to settle. */
const UNSETTLED = 13;
const STRAY_FAILURES = [
  ['unhandledRejection', 'unhandled rejection'],
  ['uncaughtException', 'uncaught error'],
];

/** `module.register` came with Node 20.6, and `import.meta.filename` with 20.11. */
function checkNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major > 20 || minor >= 11) return;
  const message = `Running a program takes Node 20.11 or later, but this is ${process.version}`;
  throw new NexusError('ERR_NEXUS_INVALID_STATE', message);
}

/** @param {string} file */
function findEntry(file) {
  const found = findModule(path.resolve(file));
  if (found) return fs.realpathSync(found);
  const message = /^https?:\/\//i.test(file)
    ? `The program must be a file. Write one that imports ${file}`
    : `There is no program at ${path.resolve(file)}`;
  throw new NexusError('ERR_NEXUS_IMPORT', message);
}

/** @param {string} message */
function stop(message) {
  console.error(`nexus: ${message}`);
  process.exit(1);
}

/** Prints a stray failure and carries on, unless the program listens for such failures itself. */
function warnOfFailures() {
  // With its output gone, as under `nexus file | head`, a program would run and warn without end.
  const outputErrors = new WeakSet();
  /** @type {NodeJS.EventEmitter[]} */
  const outputs = [process.stdout, process.stderr];
  for (const output of outputs) output.on(errorMonitor, (error) => outputErrors.add(error));

  for (const [event, title] of STRAY_FAILURES) {
    // Ahead of the program's listeners, so that one added with `once` is still counted.
    process.on(event, (error) => {
      if (process.listenerCount(event) > 1) return;
      if (outputErrors.has(error)) stop(`Cannot write the program's output: ${error.message}`);
      console.error(`Warning: ${title}:`, error);
    });
  }
}

/**
 * Ends the process for an entry module that failed.
 * @param {any} error
 */
function crash(error) {
  if (['ERR_NEXUS_IMPORT', 'ERR_NEXUS_INTEGRITY', 'ERR_MODULE_NOT_FOUND'].includes(error?.code))
    stop(error.message);
  // Only Node's own report of a fatal error shows the line of a syntax error.
  for (const [event] of STRAY_FAILURES) process.removeAllListeners(event);
  process.exitCode = 1;
  throw error;
}

/** @param {string} entry */
function start(entry) {
  let isSettled = false;
  process.once('beforeExit', () => {
    process.once('exit', (code) => {
      if (isSettled || code !== 0) return;
      console.error(`nexus: ${entry} ended while a top-level await was still waiting`);
      process.exitCode = UNSETTLED;
    });
  });
  import(pathToFileURL(entry).href)
    .finally(() => {
      isSettled = true;
    })
    .catch(crash);
}

/**
 * @param {string} file
 * @param {{ args: string[], concurrency?: string, lock?: string, frozen?: boolean }} options
 */
function run(file, { args, concurrency, lock, frozen = false }) {
  checkNode();
  if (concurrency !== undefined) {
    configure({ threads: checkInteger('--concurrency', fromText(concurrency), 1, MAX_THREADS) });
  }
  if (lock === '') throw invalidArgument('--lock', 'a path', lock);
  const entry = findEntry(file);
  process.argv.splice(1, Infinity, entry, ...args);

  /** @type {Program} */
  const program = {
    preload: require.resolve('./preload.js'),
    entry,
    lockFile: path.resolve(lock ?? path.join(path.dirname(entry), 'nexus-lock.json')),
    isFrozen: frozen,
    cacheFolder: cacheFolder(),
  };
  setEnvironmentData(COMMAND, program);
  require('./preload.js');
  warnOfFailures();
  start(entry);
}

module.exports = { run };
