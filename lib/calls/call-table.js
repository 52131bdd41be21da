'use strict';

const SMALLEST = 1024;

/**
 * Calls by their ids, which count upwards.
 *
 * A `Map` with this much turnover keeps making new hash tables, and each old one points to the
 * next. Once one is in V8's old generation, every later call and its result are dragged there too.
 * @template {{ id: number }} C
 */
class CallTable {
  size = 0;
  /** @type {(C | undefined)[]} A call is at its id modulo the length, a power of two. */
  #slots = new Array(SMALLEST).fill(undefined);
  /** @type {Map<number, C>} Slow calls, whose slots later ones have taken. */
  #displaced = new Map();

  /** @param {number} id */
  get(id) {
    const call = this.#slots[id & (this.#slots.length - 1)];
    return call?.id === id ? call : this.#displaced.get(id);
  }

  /** @param {C} call */
  add(call) {
    if (++this.size > this.#slots.length / 2) this.#resize(this.#slots.length * 4);
    this.#place(call);
  }

  /** @param {C} call One that is in the table. */
  delete(call) {
    const slot = call.id & (this.#slots.length - 1);
    if (this.#slots[slot] === call) this.#slots[slot] = undefined;
    else this.#displaced.delete(call.id);
    if (--this.size < this.#slots.length / 64 && this.#slots.length > SMALLEST)
      this.#resize(this.#slots.length / 4);
  }

  /** Oldest first. */
  values() {
    const calls = [
      ...this.#displaced.values(),
      ...this.#slots.filter((call) => call !== undefined),
    ];
    return calls.sort((a, b) => a.id - b.id);
  }

  /** @param {C} call */
  #place(call) {
    const slot = call.id & (this.#slots.length - 1);
    const occupant = this.#slots[slot];
    if (occupant) this.#displaced.set(occupant.id, occupant);
    this.#slots[slot] = call;
  }

  /** @param {number} length */
  #resize(length) {
    const old = this.#slots;
    this.#slots = new Array(length).fill(undefined);
    for (const call of old) if (call) this.#place(call);
  }
}

module.exports = { CallTable };
