'use strict';

// The running end of a call: the function, its signal, and the generator that it may give. A
// subclass says where the reports go, which is to the main thread or to a caller on this thread.

const { AsyncResource } = require('node:async_hooks');
const { parentScope } = require('../../calls/control.js');
const { isGenerator } = require('../result.js');
const { withStores } = require('./arguments.js');
const { runChunk } = require('./chunk.js');
const { polledController } = require('./polled-signal.js');
const { Report, STREAM_WINDOW } = require('./protocol.js');

/** @import { Stores } from './arguments.js' */

const MANUAL = { requireManualDestroy: true };

/** It is the store of `parentScope` while its task runs. */
class Job {
  isAborted = false;
  isFinished = false;
  /** @type {unknown} */
  reason;
  /** @type {AbortController | undefined} Few tasks ask for it, and it costs more than a call. */
  #controller;
  /** @type {AbortController | undefined} */
  #notices;
  #credit = STREAM_WINDOW;
  /** @type {(() => void) | undefined} */
  #resume;

  /** The signal that cancels what the task starts. */
  get signal() {
    if (!this.#controller) {
      this.#controller = polledController(() => this.poll());
      if (this.isAborted) this.#controller.abort(this.reason);
    }
    return this.#controller.signal;
  }

  /** The signal that the task sees. It also fires for a notice, which cancels nothing. */
  get ownSignal() {
    return this.#notices?.signal ?? this.signal;
  }

  expectNotices() {
    this.#notices ??= polledController(() => this.poll());
    if (this.isAborted) this.#notices.abort(this.reason);
  }

  /** @param {unknown} reason */
  notify(reason) {
    this.#notices?.abort(reason);
  }

  /** @param {unknown} reason */
  abort(reason) {
    if (this.isAborted) return;
    this.isAborted = true;
    this.reason = reason;
    this.#controller?.abort(reason);
    this.notify(reason);
    this.#resume?.();
  }

  /** @param {number} items */
  addCredit(items) {
    this.#credit += items;
    this.#resume?.();
  }

  /**
   * Looks for an abort that has not been delivered yet.
   * @abstract
   */
  poll() {}

  /**
   * @abstract
   * @param {number} _kind `STREAMING` or `YIELDED`.
   * @param {unknown} [_value]
   */
  report(_kind, _value) {}

  /**
   * Reports how the task ended. It is called once.
   * @abstract
   * @param {boolean} _succeeded
   * @param {unknown} _outcome
   */
  conclude(_succeeded, _outcome) {}

  /**
   * @param {boolean} succeeded
   * @param {unknown} outcome
   */
  finish(succeeded, outcome) {
    if (this.isFinished) return;
    this.isFinished = true;
    this.conclude(succeeded, outcome);
  }

  /**
   * Runs the task as far as it goes without waiting.
   * @param {Function} fn
   * @param {{ args: any[], stores: Stores }} input
   * @param {boolean} isChunk See `Flag.CHUNK`.
   */
  invoke(fn, { args, stores }, isChunk) {
    const call = () => this.#follow(isChunk ? runChunk(fn, args[0], args[1]) : fn(...args));
    // A resource of its own keeps a task's `enterWith` from reaching the next task.
    const inResource = () =>
      new AsyncResource('NexusTask', MANUAL).runInAsyncScope(withStores, null, stores, call);
    try {
      parentScope.run(this, inResource);
    } catch (thrown) {
      this.finish(false, thrown);
    }
  }

  /** @param {any} result */
  #follow(result) {
    if (typeof result !== 'object' || result === null) return this.finish(true, result);
    let ending;
    if (isGenerator(result)) ending = this.#stream(result);
    else if (typeof result.then !== 'function') return this.finish(true, result);
    else
      ending = Promise.resolve(result).then((got) => (isGenerator(got) ? this.#stream(got) : got));
    ending.then(
      (value) => this.finish(true, value),
      (thrown) => this.finish(false, thrown),
    );
  }

  /** @param {AsyncGenerator | Generator} generator */
  async #stream(generator) {
    this.report(Report.STREAMING);
    try {
      for (this.poll(); !this.isAborted; this.poll()) {
        if (this.#credit === 0) {
          await new Promise((resolve) => {
            this.#resume = () => resolve(undefined);
          });
          continue;
        }
        const { done, value } = await generator.next();
        if (done) return await value;
        this.#credit--;
        this.report(Report.YIELDED, await value);
      }
    } catch (thrown) {
      // A generator that heeds its signal has only done as it was asked.
      if (!this.isAborted) throw thrown;
    } finally {
      await generator.return(undefined);
    }
  }
}

module.exports = { Job };
