'use strict';

const { IdTable } = require('../id-table.js');
const { setTimeout } = require('../timers.js');

const YOUNG_MILLISECONDS = 1000;

/**
 * Closes what a program has dropped without `close()`. A FinalizationRegistry keeps its objects out of
 * the cheap collections, so only those that are still open after a second go into one.
 */
class Finalizer {
  /** @type {IdTable<{ id: number, owner: object }>} */
  #young = new IdTable();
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
    this.#young.add({ id: number, owner });
    if (this.#scheduled) return;
    this.#scheduled = true;
    setTimeout(() => this.#age(), YOUNG_MILLISECONDS).unref();
  }

  /**
   * @param {object} owner
   * @param {number} number
   */
  delete(owner, number) {
    const entry = this.#young.get(number);
    if (entry) this.#young.delete(entry);
    else this.#registry.unregister(owner);
  }

  #age() {
    for (const { id, owner } of this.#young.values()) this.#registry.register(owner, id, owner);
    this.#young = new IdTable();
    this.#scheduled = false;
  }
}

module.exports = { Finalizer };
