'use strict';

// The JavaScript end of the Rust pool. `native/binding/src/completion/README.md` has the protocol.

const { Call } = require('../calls/call.js');
const { Pool } = require('../calls/pool.js');
const { settings } = require('../config.js');
const { NexusError } = require('../errors.js');
const { setImmediate } = require('../timers.js');
const { addon } = require('./addon.js');
const { threadCount } = require('./threads.js');

/** @import { Control } from '../calls/control.js' */
/** @import { Settings } from '../config.js' */
/** @import { Arguments, Failure } from './addon.js' */

/** The most results that one turn of the event loop takes in. */
const BATCH = 256;
/** An event is the numbers `id, state, waited, ran`. */
const ROW = 4;
const STARTED = 0;
const SUCCEEDED = 1;

const rows = new Float64Array(BATCH * ROW);
const taskNames = addon.taskNames();

// Made at load: its callbacks keep the async context in which it is made, and that must not be
// some request's.
const dispatcher = new addon.Dispatcher(drain);

/** @type {{ settings: Settings, threads: number } | undefined} */
let started;

/** @type {Pool<Call>} */
const pool = new Pool({
  capacity: threadCount,
  load() {
    const [running, queued, longestWait] = dispatcher.load();
    return { threads: started?.threads ?? 0, running, queued, longestWait };
  },
  cancel: (call) => dispatcher.cancel(call.id),
  keepAlive: (alive) => dispatcher.keepAlive(alive),
  stop() {
    dispatcher.stop();
    started = undefined;
  },
});

/** @param {Failure} failure */
function toError([code, message]) {
  return new NexusError(code, message);
}

function drain() {
  const values = dispatcher.drain(rows);
  if (values.length === 0) return;
  // No wake-up comes until a drain finds nothing. Coming back by `setImmediate` lets sockets and
  // timers run between batches, however fast results arrive.
  setImmediate(drain);
  for (let index = 0, row = 0; index < values.length; index++, row += ROW) {
    const call = pool.calls.get(rows[row]);
    if (!call) continue;
    if (rows[row + 1] === STARTED) {
      call.started();
    } else {
      const succeeded = rows[row + 1] === SUCCEEDED;
      const outcome = succeeded ? values[index] : toError(values[index]);
      call.finished(succeeded, outcome, rows[row + 2], rows[row + 3]);
    }
  }
}

/** Starts the threads, or changes them after `configure`. */
function startThreads() {
  const wanted = { settings: settings(), threads: threadCount() };
  const failure = dispatcher.start(wanted.threads, wanted.settings.priority);
  if (!failure) started = wanted;
  return failure;
}

/**
 * A task from the table in `native/core/src/task/mod.rs`.
 * @template Result
 */
class NativeTask {
  #index;

  /** @param {string} name */
  constructor(name) {
    this.#index = taskNames.indexOf(name);
    if (this.#index < 0) {
      const message = `The addon has no task ${name}, so it is out of date. Run "npm run build"`;
      throw new NexusError('ERR_NEXUS_ADDON_LOAD', message);
    }
  }

  /**
   * Runs on the pool. The arguments are copied before this returns.
   * @param {Arguments} args
   * @param {number} bytes Their size, which counts towards `maxQueueBytes`.
   * @param {Control} control
   * @returns {Promise<Result>}
   */
  run(args, bytes, control) {
    return new Promise((resolve, reject) => {
      const call = new Call(pool, control, bytes, resolve, reject);
      const failure =
        (started?.settings === settings() ? null : startThreads()) ??
        dispatcher.submit(call.id, this.#index, args, call.timed);
      if (failure) call.settle(false, toError(failure));
    });
  }

  /**
   * Runs on the calling thread, for the calls that have to be synchronous.
   * @param {Arguments} args
   * @returns {Result}
   */
  runHere(args) {
    const [succeeded, outcome] = addon.runHere(this.#index, args);
    if (succeeded) return outcome;
    throw toError(outcome);
  }
}

module.exports = { NativeTask };
