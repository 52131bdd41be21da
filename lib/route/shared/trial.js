'use strict';

// Finds out which objects cross whole, as a task's arguments would, by trying to encode them.

const { recycle } = require('../../values/bytes.js');
const { Encoder } = require('../../values/encoder.js');
const { PER_VALUE } = require('./weigh.js');

/** @import { Linker } from '../../values/encoder.js' */

const MOST_SYMBOLS = 1000;

class Trial {
  /** @type {Map<symbol, boolean>} Looking for a symbol's module is slow. */
  #symbols = new Map();
  /** @type {WeakSet<object>} Prototypes whose class could not be captured. */
  #unlinkable = new WeakSet();
  /** @type {Linker} Captures no class, so that no worker loads one for a value that stays anyway. */
  #rehearsal = {
    link: () => [0],
    isOpaque: (type, instance) => Boolean(this.linker.isOpaque?.(type, instance)),
  };

  /** @param {Linker} linker */
  constructor(linker) {
    this.linker = linker;
  }

  /** @param {unknown} key Whether it means the same on the other thread. */
  isShared(key) {
    if (typeof key !== 'symbol' || Symbol.keyFor(key) !== undefined) return true;
    if (this.#symbols.size >= MOST_SYMBOLS) this.#symbols.clear();
    if (!this.#symbols.has(key))
      this.#symbols.set(key, !Number.isNaN(encodedSize(key, this.linker)));
    return Boolean(this.#symbols.get(key));
  }

  /**
   * @param {object} value
   * @returns {number} Its encoded size, or `NaN` if it cannot cross.
   */
  sizeOf(value) {
    // Bytes are quick to copy, and too large to copy only to see whether that works.
    if (Buffer.isBuffer(value)) return PER_VALUE;
    const prototype = Object.getPrototypeOf(value);
    if (this.#unlinkable.has(prototype) || Number.isNaN(encodedSize(value, this.#rehearsal)))
      return NaN;
    const size = encodedSize(value, this.linker);
    const isCollection = value instanceof Map || value instanceof Set;
    if (Number.isNaN(size) && !isCollection) this.#unlinkable.add(prototype);
    return size;
  }
}

/**
 * @param {unknown} value
 * @param {Linker} linker
 */
function encodedSize(value, linker) {
  const encoder = new Encoder(linker);
  let isWhole = true;
  try {
    encoder.write(value);
  } catch {
    isWhole = false;
  }
  const parcel = encoder.finish();
  recycle(parcel);
  return isWhole ? parcel.size : NaN;
}

/** @type {WeakMap<Linker, Trial>} */
const trials = new WeakMap();

/** @param {Linker} linker */
function trialFor(linker) {
  const trial = trials.get(linker) ?? new Trial(linker);
  trials.set(linker, trial);
  return trial;
}

module.exports = { trialFor };
