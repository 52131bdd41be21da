'use strict';

const { deferred } = require('./deferred.js');
const { invalidState } = require('./errors.js');

/** Runs the calls on one object one at a time, in the order in which they were made. */
class Turns {
  #unfinished = 0;
  #last = Promise.resolve();
  /** @type {(() => void) | undefined} */
  #recall;

  get idle() {
    return this.#unfinished === 0;
  }

  /**
   * Starts the work at once if nothing is before it.
   * @template T
   * @param {() => T | PromiseLike<T>} work
   * @returns {Promise<T>}
   */
  async run(work) {
    const before = this.idle ? undefined : this.#last;
    const finish = this.#enter();
    try {
      this.#recall?.();
      if (before) await before;
      return await work();
    } finally {
      finish();
    }
  }

  /**
   * Takes the turn, which has to be free, for long work that can be cut short.
   * @param {() => void} recall Called when another call comes.
   * @returns {() => void} Ends the turn.
   */
  hold(recall) {
    const finish = this.#enter();
    this.#recall = recall;
    return () => {
      this.#recall = undefined;
      finish();
    };
  }

  /**
   * A synchronous call can neither wait for its turn nor jump the queue.
   * @param {string} name
   */
  requireIdle(name) {
    if (!this.idle) throw invalidState(`${name}() cannot overtake earlier calls. Await them first`);
  }

  #enter() {
    const { promise, resolve } = deferred();
    this.#unfinished++;
    this.#last = promise;
    return () => {
      this.#unfinished--;
      resolve();
    };
  }
}

module.exports = { Turns };
