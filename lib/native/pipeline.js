'use strict';

// The JavaScript end of a pipeline that runs in Rust.

const { Call } = require('../calls/call.js');
const { readControl } = require('../calls/control.js');
const { Executor } = require('../calls/executor.js');
const { defaultLedger } = require('../calls/ledger.js');
const { settings } = require('../config.js');
const { IdTable } = require('../id-table.js');
const {
  PROGRESSED,
  SUCCEEDED,
  dispatcher,
  keepAlive,
  receive,
  startThreads,
} = require('./channel.js');
const { toError } = require('./failure.js');

/** @import { Arguments } from './addon.js' */
/** @typedef {{ ended: boolean, bytes: number } | { error: unknown }} Result */

/** @type {IdTable<Run>} */
const runs = new IdTable();

/**
 * A pipeline takes no thread of the pool for itself. It is a call so that `stats` counts it and
 * `close` waits for it.
 * @type {Executor<Call>}
 */
const pool = new Executor(defaultLedger, {
  capacity: () => Infinity,
  load: () => ({ threads: 0, running: runs.size, queued: 0, longestWait: 0 }),
  cancel: (call, reason) => runs.get(call.id)?.abort(reason),
});

receive((id, state, value) => {
  const run = runs.get(id);
  run?.receive(state, value);
  return run !== undefined;
});

/** It is the stream that heeds a signal. */
const UNCONTROLLED = readControl({ signal: null });
const LABELS = { pool: 'native', task: 'pipeline' };
const ignore = () => {};

class Run {
  /** @type {{ error: unknown } | undefined} */
  #aborted;
  /** @type {Result | undefined} Set once the run is over, which may be in the constructor. */
  result;
  /** @type {(result: Result) => void} */
  #resolve = ignore;
  /** @type {(bytes: number) => void} */
  #onProgress = ignore;
  #call;

  /**
   * Starts the run, or throws if the call is not admitted.
   * @param {Arguments} layout A `Layout` of `native/core/src/pipeline/mod.rs`.
   */
  constructor(layout) {
    this.#call = new Call(pool, UNCONTROLLED, 0, ignore, ignore, LABELS);
    this.id = this.#call.id;
    const failure = startThreads();
    /** @type {import('./failure.js').Outcome | null} */
    const outcome = failure
      ? [false, failure]
      : dispatcher.runPipeline(this.id, layout, settings().priority);
    if (outcome) {
      this.#finish(outcome[0], outcome[1]);
      return;
    }
    runs.add(this);
    keepAlive(true);
  }

  /**
   * Resolves once Rust has let go of every part, also after an abort. Until then a read or a write
   * may still move a file's position.
   * @param {(bytes: number) => void} onProgress It must not throw.
   * @returns {Promise<Result>}
   */
  watch(onProgress) {
    this.#onProgress = onProgress;
    return new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  /** Reads no more, but writes what has been read. */
  stop() {
    dispatcher.stopPipeline(this.id, false);
  }

  /** @param {unknown} error */
  abort(error) {
    this.#aborted ??= { error };
    dispatcher.stopPipeline(this.id, true);
  }

  /**
   * @param {number} state
   * @param {any} value
   */
  receive(state, value) {
    if (state === PROGRESSED) {
      this.#onProgress(value);
      return;
    }
    runs.delete(this);
    keepAlive(false);
    this.#finish(state === SUCCEEDED, value);
  }

  /**
   * @param {boolean} succeeded
   * @param {any} value
   */
  #finish(succeeded, value) {
    const result = this.#aborted ?? (succeeded ? value : { error: toError(value) });
    this.result = result;
    this.#resolve(result);
    this.#call.settle(!('error' in result), undefined);
  }
}

module.exports = { Run };
