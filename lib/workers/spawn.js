'use strict';

// Starts a worker thread that sees the process as the main thread does.

const fs = require('node:fs');
const { isatty } = require('node:tty');
const { pathToFileURL } = require('node:url');
const { SHARE_ENV, Worker } = require('node:worker_threads');
const { entryFiles } = require('../capture/files.js');
const { settings } = require('../config.js');
const { addon } = require('../native/addon.js');
const { threadCount } = require('../native/threads.js');

/** @import { PoolSettings } from '../config.js' */
/** @import { Preloads } from './preloads.js' */
/** @import { Setup, Terminal, Terminals } from './shared/protocol.js' */

/**
 * What a worker is started from.
 * @typedef {object} Spawn
 * @property {number} slot
 * @property {Int32Array} cells Its own, which lie in the memory of the whole pool's.
 * @property {SharedArrayBuffer} queue
 * @property {PoolSettings} settings
 * @property {Preloads} preloads
 * @property {number} attempt See `Preloads`.
 */

const ENTRY = require.resolve('./thread/main.js');

let hasStartedLibuv = false;

/**
 * libuv starts its threads at their first use, and they inherit the niceness of the thread that
 * uses them. They serve the whole process, so that has to be this thread and not a worker.
 */
function startLibuv() {
  if (!hasStartedLibuv) fs.access(__filename, () => {});
  hasStartedLibuv = true;
}

/** @returns {Terminals} */
function describeTerminals() {
  /** @type {(stream: NodeJS.WriteStream) => Terminal} */
  const describe = ({ isTTY, columns, rows }) => ({ isTTY, columns, rows });
  // Reading `process.stdin` would open it.
  const stdin = { isTTY: isatty(0), columns: 0, rows: 0 };
  return { stdin, stdout: describe(process.stdout), stderr: describe(process.stderr) };
}

/**
 * @param {Spawn} spawn
 * @param {Pick<Setup, 'outbox' | 'replySlot' | 'commands' | 'overflow'>} ends The worker's ends of its connection.
 */
function spawnWorker({ slot, cells, queue, settings: pool, preloads, attempt }, ends) {
  startLibuv();
  const { main } = require;
  /** @type {Setup} */
  const setup = {
    ...ends,
    slot,
    queue,
    cells: /** @type {SharedArrayBuffer} */ (cells.buffer),
    niceness: pool.priority,
    recycleAfter: pool.recycleAfter,
    preload: pool.preload,
    nodePreloads: preloads.modules(attempt),
    native: { threads: threadCount(), priority: settings().priority },
    maySpin: addon.availableCores() > 1,
    entryFiles: entryFiles(),
    argv: process.argv,
    mainModule: main && { filename: main.filename, path: main.path, paths: main.paths },
    terminals: describeTerminals(),
    isWatched: Boolean(process.env.WATCH_REPORT_DEPENDENCIES && process.send),
  };
  // Workers inherit Node's flags, and with this one they refuse to start from a file.
  const isEval = process.execArgv.some((flag) => flag.startsWith('--input-type'));
  const entry = isEval ? `import(${JSON.stringify(pathToFileURL(ENTRY))})` : ENTRY;
  return preloads.apply(
    attempt,
    (execArgv, env) =>
      new Worker(entry, {
        eval: isEval,
        name: 'nexus-parallel',
        env: env ?? SHARE_ENV,
        execArgv,
        resourceLimits: pool.resourceLimits ?? undefined,
        workerData: { nexusParallel: setup },
        transferList: [ends.commands, ends.overflow],
      }),
  );
}

module.exports = { describeTerminals, spawnWorker };
