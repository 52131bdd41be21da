'use strict';

const { ignore } = require('../deferred.js');

/**
 * @typedef {object} Parallel
 * @property {number} width How many chunks may be under way.
 * @property {(chunk: unknown, index: number, signal: AbortSignal) => Promise<unknown>} start
 */

/** Keeps several chunks in a filter at once, and passes each result on as soon as its turn comes. */
class Window {
  #controller = new AbortController();
  /** @type {Promise<unknown>[]} */
  #passing = [];
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();
  #index = 0;
  #filter;
  #next;
  #onFailure;

  /**
   * @param {Parallel} filter
   * @param {(result: unknown) => unknown} next
   * @param {(error: unknown) => void} onFailure Hears of it even while no chunk is coming.
   */
  constructor(filter, next, onFailure) {
    this.#filter = filter;
    this.#next = next;
    this.#onFailure = onFailure;
  }

  /**
   * Resolves when there is room for another chunk.
   * @param {unknown} chunk
   */
  async push(chunk) {
    const result = this.#filter.start(chunk, this.#index++, this.#controller.signal);
    result.catch(ignore);
    this.#last = this.#last.then(() => result).then(this.#next);
    this.#last.catch(this.#onFailure);
    if (this.#passing.push(this.#last) >= this.#filter.width) await this.#passing.shift();
  }

  /** Resolves when every result has been passed on. */
  async drain() {
    await this.#last;
  }

  /** @param {unknown} reason */
  abort(reason) {
    this.#controller.abort(reason);
  }
}

module.exports = { Window };
