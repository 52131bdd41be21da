'use strict';

const { deferred } = require('./deferred.js');
const { invalidState } = require('./errors.js');

/** Runs the calls on one object one at a time, in the order in which they were made. */
class Mutex {
  /** @type {{ done: Promise<void>, preempt: (() => void) | undefined } | undefined} */
  #last;

  get idle() {
    return this.#last === undefined;
  }

  /**
   * Starts the work at once if nothing is before it.
   * @template T
   * @param {() => T | PromiseLike<T>} work
   * @returns {Promise<T>}
   */
  async run(work) {
    const before = this.#last;
    const unlock = this.lock();
    try {
      before?.preempt?.();
      if (before) await before.done;
      return await work();
    } finally {
      unlock();
    }
  }

  /**
   * Takes the last place in the queue, and gives the function that leaves it.
   * @param {() => void} [preempt] For long work that can be cut short, when another call comes.
   */
  lock(preempt) {
    const { promise, resolve } = deferred();
    this.#last = { done: promise, preempt };
    return () => {
      if (this.#last?.done === promise) this.#last = undefined;
      resolve();
    };
  }

  /**
   * A synchronous call can neither wait for its turn nor jump the queue.
   * @param {string} name
   */
  requireIdle(name) {
    if (!this.idle) throw invalidState(`${name}() cannot overtake earlier calls. Await them first`);
  }
}

module.exports = { Mutex };
