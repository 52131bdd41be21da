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
  run?.hear(state, value);
  return run !== undefined;
});

const ignore = () => {};

class Run {
  /** @type {{ error: unknown } | undefined} */
  #aborted;
  /** @type {(result: Result) => void} */
  #resolve = ignore;
  #call;
  #onProgress;

  /**
   * Resolves once Rust has let go of every part, also after an abort. Until then a read or a write
   * may still move a file's position.
   * @type {Promise<Result>}
   */
  result = new Promise((resolve) => {
    this.#resolve = resolve;
  });

  /**
   * Starts it, or throws.
   * @param {Arguments} layout As `Pipeline::read` takes it.
   * @param {(bytes: number) => void} onProgress It must not throw.
   */
  constructor(layout, onProgress) {
    this.#onProgress = onProgress;
    this.#call = new Call(pool, readControl({ signal: null }), 0, ignore, ignore);
    this.id = this.#call.id;
    const failure = startThreads() ?? dispatcher.runPipeline(this.id, layout, settings().priority);
    if (failure) {
      this.#call.settle(false, undefined);
      throw toError(failure);
    }
    runs.add(this);
    keepAlive(true);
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
  hear(state, value) {
    if (state === PROGRESSED) {
      this.#onProgress(value);
      return;
    }
    runs.delete(this);
    keepAlive(false);
    const result =
      this.#aborted ??
      (state === SUCCEEDED ? { ended: value[0], bytes: value[1] } : { error: toError(value) });
    this.#resolve(result);
    this.#call.settle(!('error' in result), undefined);
  }
}

module.exports = { Run };
