'use strict';

// The lists of keys that a message has written, so that rows need not repeat theirs.

/** An object with more keys is a dictionary, whose keys seldom come again. */
const MAX_KEYS = 200;
/** The most shapes that are compared with an object. */
const MAX_ALIKE = 8;

/**
 * @param {readonly unknown[]} a
 * @param {readonly unknown[]} b
 */
function isSame(a, b) {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

class Shapes {
  /** @type {(readonly unknown[])[]} */
  #all = [];
  /** @type {Map<unknown, number[]>} The numbers of the shapes, by their last key. */
  #byLastKey = new Map();
  #latest = 0;

  get size() {
    return this.#all.length;
  }

  /**
   * @param {readonly unknown[]} keys
   * @returns {number} The number of their shape, or -1.
   */
  numberOf(keys) {
    const all = this.#all;
    if (this.#latest < all.length && isSame(all[this.#latest], keys)) return this.#latest;
    for (const number of this.#byLastKey.get(keys.at(-1)) ?? []) {
      if (!isSame(all[number], keys)) continue;
      this.#latest = number;
      return number;
    }
    return -1;
  }

  /**
   * @param {readonly PropertyKey[]} keys
   * @returns {boolean} Whether they became a shape.
   */
  add(keys) {
    const alike = this.#byLastKey.get(keys.at(-1)) ?? [];
    if (keys.length > MAX_KEYS || alike.length >= MAX_ALIKE) return false;
    // The decoder assigns these keys, which for an inherited one could reach a setter.
    if (keys.some((key) => typeof key !== 'string' || key in Object.prototype)) return false;
    this.#latest = this.#all.push(keys) - 1;
    this.#byLastKey.set(keys.at(-1), [...alike, this.#latest]);
    return true;
  }

  /** @param {number} size Forgets the shapes after so many, whose bytes were taken back. */
  truncate(size) {
    for (const keys of this.#all.splice(size)) this.#byLastKey.get(keys.at(-1))?.pop();
  }
}

module.exports = { Shapes };
