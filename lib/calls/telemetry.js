'use strict';

// What calls show of themselves: counts by pool and task, and events on diagnostics channels.

const { channel } = require('node:diagnostics_channel');
const { MAX_ROWS, Table, histogram } = require('./series.js');

/** @typedef {{ pool: string, task: string }} Names */
/** @typedef {ReturnType<typeof calls.row>} CallRow */

const channels = {
  start: channel('nexus-parallel:call:start'),
  end: channel('nexus-parallel:call:end'),
  refuse: channel('nexus-parallel:call:refuse'),
};

/**
 * `nexus-parallel/otel` fills these in. A span has to exist before a call's arguments are encoded,
 * which is before the call is admitted, so the channels alone will not do.
 */
const tracing = {
  /** @type {((names: Names, submit: () => Promise<unknown>) => Promise<unknown>) | undefined} */
  around: undefined,
  /**
   * It crosses with the call that is being submitted. The task then runs inside the `run(value,
   * fn, ...args)` that the file exports.
   * @type {{ file: string, value: unknown } | undefined}
   */
  carrier: undefined,
};

const calls = new Table(() => ({
  completed: 0,
  failed: 0,
  refused: 0,
  wait: histogram(),
  run: histogram(),
}));

/** The rows of the tasks that have called lately. `Table#row` is too slow for every call. */
class RowCache {
  /** @type {Map<string, CallRow>} */
  #rows = new Map();
  #pool = '';
  /** @type {Names | undefined} */
  #latest;
  /** @type {CallRow | undefined} */
  #latestRow;

  /** @param {Names} names */
  get(names) {
    if (names !== this.#latest) this.#latestRow = this.#find(names);
    this.#latest = names;
    return this.#latestRow;
  }

  /** @param {Names} names */
  #find({ pool, task }) {
    if (pool !== this.#pool || this.#rows.size > MAX_ROWS) this.#rows.clear();
    this.#pool = pool;
    let row = this.#rows.get(task);
    if (!row) {
      row = calls.row([pool, task]);
      this.#rows.set(task, row);
    }
    return row;
  }
}

module.exports = { RowCache, calls, channels, tracing };
