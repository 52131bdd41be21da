'use strict';

// What this package's streams, devices and filters know of each other beyond the public interface.
// A user's object has none of it, and is driven through its public methods alone.

/** @import { Argument } from '../native/addon.js' */
/** @import { Result } from '../native/pipeline.js' */
/** @import { Turns } from './turns.js' */

/**
 * Something that a native pipeline borrows for the length of a run.
 * @typedef {object} Part
 * @property {Turns} turns Has to be idle, and is held during the run.
 * @property {() => Argument} handle A filter's handle, or an end as `native/binding/src/ends.rs` reads it.
 * @property {(result: Result) => void} settle Told how the run went, before the next turn.
 */

/**
 * One target of a native pipeline.
 * @typedef {{ stages: Part[], sink: Part, turns?: Turns }} Branch
 */

/** @typedef {{ stages: Part[], branches: Branch[] }} Route */
/** @typedef {(chunk: any) => unknown} Next Takes a chunk. A promise holds the next one back. */

/** Of a filter, `() => Part | undefined`. */
const PART = Symbol('part');
/** Of a filter, `process` as a generator, which gives the result in pieces of bounded size. */
const PIECES = Symbol('pieces');
/** Of a filter, `() => { width, start(chunk, index, signal) }`: it can take several chunks at once. */
const PARALLEL = Symbol('parallel');
/** Of a filter that holds data between chunks, `() => void`: forgets it. */
const RESET = Symbol('reset');
/** Of a target, `() => Branch | undefined`. */
const BRANCH = Symbol('branch');
/** Of a target, `write` for a chunk that nobody will change meanwhile, which spares a copy. */
const PUT = Symbol('put');
/** Of a target, `(error) => unknown`: the data that was flowing in will not be completed. */
const ABANDON = Symbol('abandon');
/** Of a source device, `() => Source | undefined`: see `pump.js`. */
const SOURCE = Symbol('source');
/** Of a push device, `(consumer) => Pump`: see `pump.js`. */
const ATTACH = Symbol('attach');
/** Of a push device, `(error) => unknown`: fails its flow, if there is one, at the user's wish. */
const ABORT = Symbol('abort');
/** Of a push device that has no more data, `() => void`: takes a paused flow to its end. */
const RUN_OUT = Symbol('run out');

/** @type {WeakSet<Function>} */
const stockMethods = new WeakSet();

/**
 * Marks the public methods that the shortcuts above stand in for.
 * @param {Function[]} methods
 */
function markStock(...methods) {
  for (const method of methods) stockMethods.add(method);
}

/**
 * Whether a shortcut may be taken. A subclass or a spy that replaces the method must see each call.
 * @param {Function} method
 */
function isStock(method) {
  return stockMethods.has(method);
}

module.exports = {
  ABANDON,
  ABORT,
  ATTACH,
  BRANCH,
  PARALLEL,
  PART,
  PIECES,
  PUT,
  RESET,
  RUN_OUT,
  SOURCE,
  isStock,
  markStock,
};
