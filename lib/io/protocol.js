'use strict';

// What this package's streams, devices and filters know of each other beyond the public interface.
// A user's object has none of it, and is driven through its public methods alone.

/**
 * What a flow reads from.
 * @typedef {object} Source
 * @property {(size: number) => Promise<unknown>} [read] Gives `null` at the end. Without it, chunks are pushed.
 * @property {() => Part | undefined} [part] Gives the source for Rust to read, if it can now.
 * @property {() => number | undefined} [remaining] Gives the bytes left, if they are known.
 * @property {(chunk: any) => unknown[]} [details] Gives what `data` listeners get after the chunk.
 * @property {(failed: boolean) => unknown} [release] Called when the flow will read no more.
 * @property {(failed: boolean) => void} [settled] Called when everybody has heard the outcome.
 * @property {() => Error | undefined} [hangUp] Gives the error that follows the end of a socket.
 * @property {() => Promise<unknown>} [rewind]
 * @property {() => unknown} [close]
 * @property {boolean} [graceful] Closing it ends its data, as for a socket, and is no failure.
 * @property {boolean} [endless] A pause resolves `resume()`.
 */

/**
 * A source, a filter or a sink that a native pipeline borrows for the length of a run.
 * @typedef {object} Part
 * @property {import('./mutex.js').Mutex} mutex It has to be idle, and is locked during the run.
 * @property {() => unknown} describe Gives a filter's stage, or an `Endpoint` of the Rust core.
 * @property {(result: import('../native/pipeline.js').Result) => void} settle Called before the unlock.
 */

/**
 * One target of a native pipeline, with the WritableStream around it if there is one.
 * @typedef {{ stages: Part[], sink: Part, stream?: Omit<Part, 'describe'> }} Branch
 */

/**
 * One stream's chunks in a filter that takes several at once.
 * @typedef {object} Window
 * @property {(chunk: unknown) => Promise<void>} push Resolves when there is room for another.
 * @property {() => Promise<unknown>} drain Resolves when every result has been passed on.
 * @property {(reason: unknown) => void} abort
 */

/** A filter's `() => Part | undefined`. */
const PART = Symbol('part');
/** A filter's `process` as a generator, which gives the result in pieces of bounded size. */
const PIECES = Symbol('pieces');
/** A filter's `(next, onFailure) => Window`, if it can take several chunks at once. */
const WINDOW = Symbol('window');
/** A filter's `() => void`, which forgets the data that it holds between chunks. */
const RESET = Symbol('reset');
/** A target's `() => Branch | undefined`. */
const BRANCH = Symbol('branch');
/** A target's `write` for a chunk that nobody will change meanwhile, which spares a copy. */
const PUT = Symbol('put');
/** A target's `(error) => unknown`, which says that the data flowing in will not be completed. */
const ABANDON = Symbol('abandon');
/** A target's flag that it has had its end, as from a native run, so that `null` would do nothing. */
const COMPLETE = Symbol('complete');
/** A pull device's `() => Source | undefined`. */
const SOURCE = Symbol('source');
/** A push device's `Flow`. */
const FLOW = Symbol('flow');

/** @type {WeakSet<Function>} */
const builtIn = new WeakSet();
/** Marks a public method that the shortcuts above stand in for. */
const markBuiltIn = builtIn.add.bind(builtIn);
/** Whether a shortcut may be taken. A subclass or a spy that replaces the method must see each call. */
const isBuiltIn = builtIn.has.bind(builtIn);

module.exports = {
  ABANDON,
  BRANCH,
  COMPLETE,
  FLOW,
  PART,
  PIECES,
  PUT,
  RESET,
  SOURCE,
  WINDOW,
  isBuiltIn,
  markBuiltIn,
};
