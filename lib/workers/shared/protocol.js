'use strict';

// What the main thread and a worker say to each other. `../README.md` explains the design.

/** @import { MessagePort } from 'node:worker_threads' */
/** @typedef {import('../../values/tags.js').Portable} Portable */

/**
 * The Int32 cells that a worker and the main thread share. The main thread reads the first ones on
 * every call, so those that change with every task are in another cache line.
 */
const Cell = Object.freeze({
  /** A `State`. */
  STATE: 0,
  /** Set by the main thread: claim nothing more. */
  RETIRED: 1,
  /** Counts the commands sent, so that it can look for one without a system call. */
  MAIL: 2,
  /** Counts the pings that its event loop has answered. */
  PONGS: 3,
  /** Tasks that it has claimed and not finished. */
  ACTIVE: 16,
  /** Those of them that are generators under way. */
  STREAMING: 17,
  /** `POLLING`, `CLAIMING`, the tag of the task whose first synchronous stretch it runs, or 0. */
  CURRENT: 18,
  COUNT: 32,
});

const State = Object.freeze({
  /** No worker has this number. */
  VACANT: 0,
  STARTING: 1,
  /** It will look at the queue without being told. */
  AWAKE: 2,
  /** It needs a `wake` command. */
  ASLEEP: 3,
});

const POLLING = -2;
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
});

/** What a worker reports about a call, through its outbox. */
const Report = Object.freeze({
  STARTED: 0,
  RETURNED: 1,
  THREW: 2,
  /** It claimed an indirect entry. */
  NEEDS_PARCELS: 3,
  /** The function gave a generator. Items follow, and then the usual end. */
  STREAMING: 4,
  YIELDED: 5,
  STDOUT: 6,
  STDERR: 7,
  /** It is about to load a timed task's modules, which may never give the thread back. */
  LOADING: 8,
});

/** How many items a generator may run ahead of its reader. */
const STREAM_WINDOW = 16;

/**
 * What the main thread posts to a worker.
 * @typedef {{ type: 'wake', force: boolean }
 *   | { type: 'ping' }
 *   | { type: 'define', id: number, parcels: Portable[] }
 *   | { type: 'forget', id: number }
 *   | { type: 'parcels', id: number, parcels: Portable[] }
 *   | { type: 'credit', id: number, items: number }
 *   | { type: 'abort', id: number, reason: Portable }} Command
 */

/**
 * @typedef {object} Setup
 * @property {number} number Its place among the cells.
 * @property {number} threads
 * @property {number} niceness
 * @property {boolean} maySpin
 * @property {string[]} entryFiles
 * @property {SharedArrayBuffer} cells Those of all workers.
 * @property {SharedArrayBuffer} queue
 * @property {SharedArrayBuffer} outbox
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

module.exports = {
  CLAIMING,
  COMMAND,
  Cell,
  Flag,
  POLLING,
  Report,
  STREAM_WINDOW,
  State,
  portable,
  tagOf,
};
