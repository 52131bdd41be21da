'use strict';

// Estimates how much work it is to copy a value, in about the bytes of its JSON.

const { isProxy } = require('node:util').types;

const PER_VALUE = 12;
/** From this weight on, copying a value holds the event loop for about a millisecond. */
const HEAVY = 256 * 1024;
/** Anything deeper may be a cycle, which the packer's slower walk deals with. */
const SHALLOW = 32;

/**
 * Whether an object is a plain record or array.
 * @param {object} value
 */
function isPlain(value) {
  if (isProxy(value)) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || prototype === Array.prototype;
}

/**
 * The weight of a value that is plain data throughout, and `NaN` for any other.
 * @param {any} value
 * @returns {number}
 */
function weighPlain(value, depth = 0) {
  if (typeof value === 'string') return PER_VALUE + value.length;
  if (typeof value === 'function' || typeof value === 'symbol') return NaN;
  if (typeof value !== 'object' || value === null) return PER_VALUE;
  if (depth > SHALLOW || !isPlain(value)) return NaN;
  let weight = PER_VALUE;
  if (Array.isArray(value)) {
    for (const item of value) {
      weight += weighPlain(item, depth + 1);
      if (Number.isNaN(weight)) break;
    }
    return weight;
  }
  let hidden = Reflect.ownKeys(value).length;
  for (const key in value) {
    hidden--;
    weight += weighPlain(value[key], depth + 1);
    if (Number.isNaN(weight)) break;
  }
  return hidden === 0 ? weight : NaN;
}

/**
 * Whether any value weighs more than a limit. It stops looking once it knows.
 * @param {unknown} root
 * @param {number} limit
 * @param {(value: object) => boolean} isFree Objects that the other thread has already.
 */
function isHeavierThan(root, limit, isFree) {
  const seen = new Set();
  let weight = 0;
  for (const pending = [root]; pending.length > 0 && weight <= limit; ) {
    /** @type {any} */
    const value = pending.pop();
    if (typeof value === 'string') weight += value.length;
    if (typeof value !== 'object' || value === null || seen.has(value)) continue;
    seen.add(value);
    if (isFree(value) || isProxy(value)) continue;
    if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) {
      weight += value.byteLength;
      continue;
    }
    const isCollection = value instanceof Map || value instanceof Set;
    const members = Array.isArray(value) ? value : isCollection ? [...value] : Object.values(value);
    weight += members.length * PER_VALUE;
    if (weight <= limit) pending.push(...members);
  }
  return weight > limit;
}

module.exports = { HEAVY, PER_VALUE, isHeavierThan, isPlain, weighPlain };
