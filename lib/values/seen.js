'use strict';

// The objects of a message, numbered in the order in which they were met.

/** Most messages repeat no object, and for those a Set's one look-up is cheaper than a Map's two. */
class Seen {
  /** @type {Set<object>} */
  #objects = new Set();
  /** @type {Map<object, number> | undefined} It takes over at the first repeat. */
  #numbers;

  get size() {
    return (this.#numbers ?? this.#objects).size;
  }

  /**
   * @param {object} object
   * @returns {number | undefined} Its number if it has been met before. Otherwise it gets the next.
   */
  meet(object) {
    if (!this.#numbers) {
      const { size } = this.#objects;
      if (this.#objects.add(object).size > size) return undefined;
      this.#numbers = new Map(Array.from(this.#objects, (each, index) => [each, index]));
    }
    const number = this.#numbers.get(object);
    if (number === undefined) this.#numbers.set(object, this.#numbers.size);
    return number;
  }

  /** @param {object} object The latest, which is not to be numbered after all. */
  forget(object) {
    (this.#numbers ?? this.#objects).delete(object);
  }

  /** @param {number} size Forgets all but so many. */
  truncate(size) {
    if (this.size > size)
      for (const each of [...(this.#numbers ?? this.#objects).keys()].slice(size))
        this.forget(each);
  }
}

module.exports = { Seen };
