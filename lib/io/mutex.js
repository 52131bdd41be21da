'use strict';

const { invalidState } = require('./errors.js');

/** @typedef {{ resolve?: (value: void) => void, next?: Waiter }} Waiter */

/** Runs the calls on one object one at a time, in the order in which they were made. */
class Mutex {
  #unfinished = 0;
  /** @type {Waiter} The call that was let go last, at the head of those that wait. */
  #first = {};
  #last = this.#first;
  /** @type {(() => void) | undefined} */
  #preempt;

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
      this.#preempt?.();
      if (before) await before;
      return await work();
    } finally {
      this.unlock();
    }
  }

  /**
   * Locks an idle mutex for long work that can be cut short.
   * @param {() => void} preempt Called when another call comes.
   */
  lock(preempt) {
    this.#unfinished++;
    this.#preempt = preempt;
  }

  unlock() {
    this.#preempt = undefined;
    this.#unfinished--;
    if (!this.#first.next) return;
    this.#first = this.#first.next;
    this.#first.resolve?.();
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
      this.#last.next = { resolve };
      this.#last = this.#last.next;
    });
  }
}

module.exports = { Mutex };
