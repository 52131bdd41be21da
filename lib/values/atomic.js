'use strict';

const { invalidArgument } = require('../errors.js');

/** @import * as Public from '../../index.js' */

/**
 * @param {string} name
 * @param {number} value
 */
function toCell(name, value) {
  if (!Number.isSafeInteger(value)) throw invalidArgument(name, 'a safe integer', value);
  return BigInt(value);
}

/** @type {(atomic: Atomic) => SharedArrayBuffer} */
let memoryOf;

/** @implements {Public.Atomic} */
class Atomic {
  #cell;

  static {
    memoryOf = (atomic) => atomic.#cell.buffer;
  }

  /** @param {SharedArrayBuffer} memory */
  constructor(memory) {
    this.#cell = new BigInt64Array(memory);
  }

  get value() {
    return Number(Atomics.load(this.#cell, 0));
  }

  // `value++` would read and write in two steps, and lose counts. In sloppy code, a missing setter
  // would lose them without a word.
  set value(_) {
    throw new TypeError('The value of an atomic is read-only: use add() or store()');
  }

  add(amount = 1) {
    toCell('amount', amount);
    // Adding first and taking it back would let other threads see a value past the limit.
    for (let seen = Atomics.load(this.#cell, 0); ; ) {
      const sum = Number(seen) + amount;
      const found = Atomics.compareExchange(this.#cell, 0, seen, toCell('The sum', sum));
      if (found === seen) return sum;
      seen = found;
    }
  }

  /** @param {number} value */
  store(value) {
    Atomics.store(this.#cell, 0, toCell('value', value));
  }

  /**
   * @param {number} expected
   * @param {number} value
   */
  compareExchange(expected, value) {
    const [from, to] = [toCell('expected', expected), toCell('value', value)];
    return Number(Atomics.compareExchange(this.#cell, 0, from, to));
  }

  toJSON() {
    return this.value;
  }

  [Symbol.for('nodejs.util.inspect.custom')]() {
    return `Atomic(${this.value})`;
  }
}

/** @type {typeof Public.atomic} */
function atomic(value = 0) {
  const counter = new Atomic(new SharedArrayBuffer(8));
  counter.store(value);
  return counter;
}

module.exports = { Atomic, atomic, memoryOf };
