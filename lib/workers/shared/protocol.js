'use strict';

// What the main thread and a worker say to each other. `../README.md` explains the design.

/** @import { MessagePort } from 'node:worker_threads' */
/** @import { Anchor } from '../../values/handles.js' */
/** @typedef {import('../../values/tags.js').Portable} Portable */

/**
 * The Int32 cells that a worker and the main thread share. The main thread reads the first ones on
 * every call, so those that change with every task are in another cache line.
 */
const Cell = Object.freeze({
  /** An `Activity`. */
  ACTIVITY: 0,
  /** The main thread sets this to 1 when the worker is to claim nothing more. */
  RETIRED: 1,
  /** The main thread counts its commands here, so that the worker can poll without a system call. */
  MAIL: 2,
  /** The number of the latest ping that the worker's event loop has answered. */
  PONG: 3,
  /** It is 1 once the worker runs our code, which comes after Node's own preloads. */
  BOOTED: 4,
  /** It is 1 once the worker has finished an orderly stop. */
  STOPPED: 5,
  /** It is 1 while the worker keeps `CURRENT` up to date for the later stretches of its tasks too. */
  TRACKING: 6,
  /** A `Verdict`. */
  VERDICT: 7,
  /** How many tasks the worker has claimed and not finished. */
  ACTIVE: 16,
  /** How many of those mostly wait for a reader: generators, and calls that have detached. */
  DETACHED: 17,
  /** `CLAIMING`, the tag of the task whose first synchronous stretch it runs, or 0. */
  CURRENT: 18,
  COUNT: 32,
});

/** The cells of a pool start with a header of `Cell.COUNT`. Its first is the number of slots in use. */
const SLOTS_IN_USE = 0;

/**
 * @param {SharedArrayBuffer} memory The cells of a pool.
 * @param {number} slot
 */
function cellsOf(memory, slot) {
  return new Int32Array(memory, (slot + 1) * Cell.COUNT * 4, Cell.COUNT);
}

/** Whether a worker will see a new call. Its life as a whole is in `../lifecycle.js`. */
const Activity = Object.freeze({
  /** No worker has this slot. */
  VACANT: 0,
  STARTING: 1,
  /** It will look at the queue without being told. */
  AWAKE: 2,
  /** It needs a `wake` command. */
  ASLEEP: 3,
});

/** The steps of interrupting a worker. See `../interrupt.js`. */
const Verdict = Object.freeze({
  NONE: 0,
  /** The main thread asks whose code is running. */
  ASKED: 1,
  /** It asks the same, and wants to stop that code if nobody awaits it. */
  ASKED_TO_STOP: 2,
  /** The code belongs to a call that is awaited. */
  AWAITED: 3,
  /** The code belongs to a call that was aborted or has ended. */
  UNWANTED: 4,
  /** This is not a safe moment to stop it. */
  ASK_AGAIN: 5,
  /** The worker holds still, so that the main thread can stop just that code. */
  HOLDING: 6,
  STOPPING: 7,
  STOP_SENT: 8,
  /** The code belongs to no call, as a module's own timer does. */
  UNKNOWN: 9,
});

const CLAIMING = -1;

/**
 * A call's id, cut down to fit a cell.
 * @param {number} id
 */
function tagOf(id) {
  return (id % 2 ** 30) + 1;
}

/** The bits of a queue entry's flags. */
const Flag = Object.freeze({
  /** Report the start. */
  TIMED: 1,
  /** The arguments are `items, firstIndex`: call the function for each. */
  CHUNK: 2,
  /** The parcels did not fit the queue. Ask for them. */
  INDIRECT: 4,
  /** Load the task, and do not call it. */
  WARM_UP: 8,
});

/** What a worker reports through its outbox. The reports before `ONLINE` are about a call. */
const Report = Object.freeze({
  STARTED: 0,
  /** The figures of these two are the start, the run time, and the thread time. */
  RETURNED: 1,
  THREW: 2,
  /** It claimed an indirect entry. */
  NEEDS_PARCELS: 3,
  /** The function gave a generator. Items follow, and then the usual end. */
  STREAMING: 4,
  YIELDED: 5,
  /** It is about to load a timed task's modules, which may never give the thread back. */
  LOADING: 6,
  /** The figure is the time for which other tasks have kept this one from running, in all. */
  DELAYED: 7,
  CHANNEL_OPEN: 8,
  MESSAGE: 9,
  /** The worker has loaded its `preload` and takes calls. */
  ONLINE: 10,
  /** It has claimed `recycleAfter` calls, or a set-up has failed on it. */
  SPENT: 11,
  STDOUT: 12,
  STDERR: 13,
  /** The parcel is a message for the parent process of `node --watch`. */
  WATCH: 14,
  /** The parcel is an error that one of Node's preloads raised after the start. */
  PRELOAD_FAILED: 15,
  /**
   * A task calls a handle. The id is the task's call, or 0 once that has ended. The figures are the
   * number of the request, and how many of the task's parcels the worker has.
   */
  MAIN_CALL: 16,
  /** It answers `Reply.LAZY`. The figures are the number of the request, and 1 to await it. */
  MAIN_CONFIRM: 17,
  /** The worker has got, or has dropped, the handles with this id. */
  RETAIN: 18,
  RELEASE: 19,
});

/** How a call through a handle ended. */
const Reply = Object.freeze({
  RETURNED: 0,
  THREW: 1,
  /** The call succeeded, but its result cannot cross. The value is the error that says so. */
  UNSENDABLE: 2,
  /** The result is a thenable that may do its work only when awaited, as a query builder does. */
  LAZY: 3,
});

/** How many items a generator may run ahead of its reader. */
const STREAM_WINDOW = 16;

/** @type {readonly never[]} */
const NO_PARCELS = [];

/**
 * A value for a task that is under way. Its classes may have added to the task's table.
 * @typedef {object} Delivery
 * @property {Portable} parcel
 * @property {{ from: number, parcels: Portable[] }} [additions] The task's parcels from an index on.
 * @property {Anchor['id'][]} [retained] Handles that the worker has to release once it has read it.
 */

/** @typedef {{ isTTY: boolean, columns: number, rows: number }} Terminal */
/** @typedef {Record<'stdin' | 'stdout' | 'stderr', Terminal>} Terminals */

/**
 * What the main thread posts to a worker.
 * @typedef {{ type: 'wake', force: boolean }
 *   | { type: 'ping', number: number }
 *   | { type: 'renew' }
 *   | { type: 'stop', waitsForTimers: boolean }
 *   | { type: 'resize', terminals: Terminals }
 *   | { type: 'define', id: number, parcels: Portable[] }
 *   | { type: 'forget', id: number }
 *   | { type: 'setup', step: import('../thread/setups.js').Delivered }
 *   | { type: 'assign', id: number, task: number, needs: number, flags: number }
 *   | { type: 'parcels', id: number, parcels: Portable[] }
 *   | { type: 'credit', id: number, items: number }
 *   | { type: 'abort' | 'notify', id: number, reason: Portable }
 *   | { type: 'message', id: number, delivery: Delivery }
 *   | { type: 'reply', request: number, kind: number, delivery: Delivery }} Command
 */

/**
 * What a worker is started with.
 * @typedef {object} Setup
 * @property {number} slot Its place among the cells.
 * @property {number} niceness
 * @property {number} recycleAfter
 * @property {string | null} preload
 * @property {string[]} nodePreloads The modules that `--require` and `--import` load on it.
 * @property {{ threads: number, priority: number }} native The settings of the Rust pool.
 * @property {boolean} maySpin
 * @property {string[]} entryFiles
 * @property {Pick<NodeJS.Module, 'filename' | 'path' | 'paths'> | undefined} mainModule
 * @property {string[]} argv
 * @property {Terminals} terminals
 * @property {boolean} isWatched Whether the app runs under `node --watch`.
 * @property {SharedArrayBuffer} cells Those of all the pool's workers.
 * @property {SharedArrayBuffer} queue
 * @property {SharedArrayBuffer} outbox
 * @property {SharedArrayBuffer} replySlot
 * @property {MessagePort} commands Carries commands down, and the outbox's doorbell up.
 * @property {MessagePort} overflow Carries the parcels that do not fit the outbox.
 */

/**
 * A parcel fit for `postMessage`, which would otherwise copy all the memory around its bytes.
 * @param {Portable} parcel
 * @returns {Portable}
 */
function portable({ bytes, start, end, extras }) {
  return { bytes: new Uint8Array(bytes.subarray(start, end)), start: 0, end: end - start, extras };
}

/** The environment data that the `nexus` command sets. Its `preload` is a module for workers to load. */
const COMMAND = 'nexus-parallel/command';

/** The id of the handle through which workers reach `lib/setup/reporter.js`. */
const REPORTER = 'nexus-parallel/reporter';

/** The key, for `Symbol.for`, of the function on a worker's `process` that an interrupt calls. */
const ON_INTERRUPT = 'nexus-parallel.onInterrupt';

module.exports = {
  Activity,
  CLAIMING,
  COMMAND,
  Cell,
  Flag,
  NO_PARCELS,
  ON_INTERRUPT,
  REPORTER,
  Reply,
  Report,
  SLOTS_IN_USE,
  STREAM_WINDOW,
  Verdict,
  cellsOf,
  portable,
  tagOf,
};
