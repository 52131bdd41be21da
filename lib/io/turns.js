'use strict';

const { invalidState } = require('./errors.js');

/** Runs the calls on one object one at a time, in the order in which they were made. */
class Turns {
  #unfinished = 0;
  /** @type {(() => void)[] | undefined} Lets each waiting call go, from `#next` on. */
  #waiting;
  #next = 0;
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
    const before = this.#unfinished++ > 0 && this.#wait();
    try {
      this.#recall?.();
      if (before) await before;
      return await work();
    } finally {
      this.#finish();
    }
  }

  /**
   * Takes the turn, which has to be free, for long work that can be cut short.
   * @param {() => void} recall Called when another call comes.
   * @returns {() => void} Ends the turn.
   */
  hold(recall) {
    this.#unfinished++;
    this.#recall = recall;
    return () => {
      this.#recall = undefined;
      this.#finish();
    };
  }

  /**
   * A synchronous call can neither wait for its turn nor jump the queue.
   * @param {string} name
   */
  requireIdle(name) {
    if (!this.idle) throw invalidState(`${name}() cannot overtake earlier calls. Await them first`);
  }

  /** @returns {Promise<void>} */
  #wait() {
    return new Promise((resolve) => {
      this.#waiting ??= [];
      this.#waiting.push(resolve);
    });
  }

  #finish() {
    const waiting = this.#waiting;
    if (--this.#unfinished === 0 || !waiting) return;
    waiting[this.#next++]();
    // `shift` would copy a long queue each time.
    if (2 * this.#next >= waiting.length) {
      waiting.splice(0, this.#next);
      this.#next = 0;
    }
  }
}

module.exports = { Turns };
