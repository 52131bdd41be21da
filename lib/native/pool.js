'use strict';

// The JavaScript end of the Rust pool.

const { Call } = require('../calls/call.js');
const { Executor } = require('../calls/executor.js');
const { defaultLedger } = require('../calls/ledger.js');
const { addon } = require('./addon.js');
const {
  STARTED,
  SUCCEEDED,
  dispatcher,
  keepAlive,
  receive,
  startThreads,
  startedThreads,
  stopThreads,
} = require('./channel.js');
const { toError, unwrap } = require('./failure.js');
const { threadCount } = require('./threads.js');

/** @import { Control } from '../calls/control.js' */
/** @import { Arguments } from './addon.js' */

/** @type {Executor<Call>} */
const pool = new Executor(defaultLedger, {
  capacity: threadCount,
  load() {
    const [running, queued, longestWait] = dispatcher.load();
    return { threads: startedThreads(), running, queued, longestWait };
  },
  cancel: (call) => dispatcher.cancel(call.id),
  keepAlive,
  stop: stopThreads,
});

receive((id, state, value, waited, ran) => {
  const call = pool.calls.get(id);
  if (!call) return false;
  if (state === STARTED) call.started();
  else if (state === SUCCEEDED) call.finished(true, value, waited, ran);
  else call.finished(false, toError(value), waited, ran);
  return true;
});

/**
 * A task from the table in `native/core/src/task/mod.rs`.
 * @template Result
 */
class NativeTask {
  #name;
  #labels;

  /** @param {string} name */
  constructor(name) {
    this.#name = name;
    this.#labels = { pool: 'native', task: name };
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
      const call = new Call(pool, control, bytes, resolve, reject, this.#labels);
      const failure = startThreads() ?? dispatcher.submit(call.id, this.#name, args, call.timed);
      if (failure) call.settle(false, toError(failure));
    });
  }

  /**
   * Runs on the calling thread, for the calls that have to be synchronous.
   * @param {Arguments} args
   * @returns {Result}
   */
  runHere(args) {
    return unwrap(addon.runHere(this.#name, args));
  }
}

module.exports = { NativeTask };
