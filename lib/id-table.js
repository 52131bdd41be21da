'use strict';

const SMALLEST = 1024;

/**
 * Short-lived objects by their ids, which count upwards.
 *
 * A `Map` with this much turnover keeps making new hash tables, and each old one points to the
 * next. Once one is in V8's old generation, every later entry and all that it holds are dragged there too.
 * @template {{ id: number }} Entry
 */
class IdTable {
  size = 0;
  /** @type {(Entry | undefined)[]} An entry is at its id modulo the length, a power of two. */
  #slots = new Array(SMALLEST).fill(undefined);
  /** @type {Map<number, Entry>} Slow entries, whose slots later ones have taken. */
  #displaced = new Map();

  /** @param {number} id */
  get(id) {
    const entry = this.#slots[id & (this.#slots.length - 1)];
    return entry?.id === id ? entry : this.#displaced.get(id);
  }

  /** @param {Entry} entry */
  add(entry) {
    if (++this.size > this.#slots.length / 2) this.#resize(this.#slots.length * 4);
    this.#place(entry);
  }

  /** @param {Entry} entry One that is in the table. */
  delete(entry) {
    const slot = entry.id & (this.#slots.length - 1);
    if (this.#slots[slot] === entry) this.#slots[slot] = undefined;
    else this.#displaced.delete(entry.id);
    if (--this.size < this.#slots.length / 64 && this.#slots.length > SMALLEST)
      this.#resize(this.#slots.length / 4);
  }

  /** Oldest first. */
  values() {
    const entries = [
      ...this.#displaced.values(),
      ...this.#slots.filter((entry) => entry !== undefined),
    ];
    return entries.sort((a, b) => a.id - b.id);
  }

  /** @param {Entry} entry */
  #place(entry) {
    const slot = entry.id & (this.#slots.length - 1);
    const occupant = this.#slots[slot];
    if (occupant) this.#displaced.set(occupant.id, occupant);
    this.#slots[slot] = entry;
  }

  /** @param {number} length */
  #resize(length) {
    const old = this.#slots;
    this.#slots = new Array(length).fill(undefined);
    for (const entry of old) if (entry) this.#place(entry);
  }
}

module.exports = { IdTable };
