'use strict';

const { setTimeout } = require('../timers.js');

const YOUTH = 1000;

/**
 * Closes what a program has dropped without `close()`. A FinalizationRegistry keeps its objects out of
 * the cheap collections, so only those that are still open after a second go into one.
 */
class Leftovers {
  /** @type {Map<object, number>} */
  #young = new Map();
  #scheduled = false;
  #registry;

  /** @param {(number: number) => void} close */
  constructor(close) {
    this.#registry = new FinalizationRegistry(close);
  }

  /**
   * @param {object} owner
   * @param {number} number What to close when the owner is collected.
   */
  add(owner, number) {
    this.#young.set(owner, number);
    if (this.#scheduled) return;
    this.#scheduled = true;
    setTimeout(() => this.#age(), YOUTH).unref();
  }

  /** @param {object} owner */
  delete(owner) {
    if (!this.#young.delete(owner)) this.#registry.unregister(owner);
  }

  #age() {
    for (const [owner, number] of this.#young) this.#registry.register(owner, number, owner);
    this.#young.clear();
    this.#scheduled = false;
  }
}

module.exports = { Leftovers };
