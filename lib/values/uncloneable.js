'use strict';

const { NexusError } = require('../errors.js');

const LONGEST_PATH = 12;

/** @param {unknown} value */
function isInstance(value) {
  const prototype = typeof value === 'object' && value !== null && Object.getPrototypeOf(value);
  return (
    Boolean(prototype) && !['Object', 'Array', 'Map', 'Set'].includes(prototype.constructor?.name)
  );
}

/** Thrown at the troublesome part of a value. On its way out it gathers the path there. */
class Uncloneable {
  /** @type {string[]} Innermost first. */
  #steps = [];
  /** @type {unknown[]} The troublesome value, then each object around it. */
  holders = [];
  /** Whether it is about a class that has no members, which a plain object can do without. */
  isHarmless = false;

  /**
   * @param {string} what Follows "is".
   * @param {'ERR_NEXUS_UNCLONEABLE' | 'ERR_NEXUS_TOO_LARGE'} [code]
   */
  constructor(what, code = 'ERR_NEXUS_UNCLONEABLE') {
    this.what = what;
    this.code = code;
  }

  /**
   * Adds a step to the path if `thrown` is one of these, and gives it back.
   * @param {unknown} thrown
   * @param {PropertyKey} key
   * @param {unknown} value What is under the key.
   */
  static within(thrown, key, value) {
    if (thrown instanceof Uncloneable) {
      thrown.holders.push(value);
      const isName = typeof key === 'string' && /^[A-Za-z_$][\w$]*$/.test(key);
      const shown =
        typeof key === 'string' && !/^\d+$/.test(key) ? JSON.stringify(key) : String(key);
      thrown.#steps.push(isName ? `.${key}` : `[${shown}]`);
    }
    return thrown;
  }

  /** @param {string} root The name of the whole value. */
  describe(root) {
    const steps = this.#steps.toReversed();
    const path = steps.slice(0, LONGEST_PATH).join('') + (steps.length > LONGEST_PATH ? '…' : '');
    return `${root}${path} is ${this.what}`;
  }

  /** @param {string} root */
  toError(root) {
    const other =
      this.what.startsWith('an instance') || this.holders.slice(1).some(isInstance)
        ? ', or say how it crosses with Nexus.configure({ types: [{ class, encode, decode }] })'
        : '';
    const message = `${this.describe(root)}, which cannot cross between threads. Send plain data in its place${other}`;
    return new NexusError(this.code, message);
  }
}

module.exports = { Uncloneable };
