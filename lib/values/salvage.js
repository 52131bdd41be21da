'use strict';

// Keeps what can cross of an error's field, such as the status and data of an HTTP client's response.

const { EventEmitter } = require('node:events');
const { inspect, types } = require('node:util');

/** The most objects that are looked into for one field, and how deep. */
const MAX_OBJECTS = 100_000;
const MAX_DEPTH = 100;

/** @param {unknown} value */
function describe(value) {
  return inspect(value, { depth: -1, customInspect: false });
}

/**
 * An object's data properties. It runs no getter. By custom, an emitter's or a stream's properties
 * with a leading underscore are its workings.
 * @param {object} value
 * @returns {[unknown, unknown][]}
 */
function partsOf(value) {
  if (types.isMap(value)) return [...Map.prototype.entries.call(value)];
  if (types.isSet(value)) return [...Set.prototype.values.call(value)].map((item) => [0, item]);
  const isEmitter = value instanceof EventEmitter;
  return Object.keys(value).flatMap((key) => {
    const descriptor = Object.getOwnPropertyDescriptor(value, key) ?? {};
    return 'value' in descriptor && !(isEmitter && key.startsWith('_'))
      ? [[key, descriptor.value]]
      : [];
  });
}

/**
 * @param {object} value
 * @returns {[copy: object, put: (key: any, part: unknown) => unknown]}
 */
function emptyCopy(value) {
  if (types.isMap(value)) {
    const map = new Map();
    return [map, (key, part) => map.set(key, part)];
  }
  if (types.isSet(value)) {
    const set = new Set();
    return [set, (_, part) => set.add(part)];
  }
  const copy = Array.isArray(value) ? [] : {};
  const attributes = { enumerable: true, writable: true, configurable: true };
  return [copy, (key, part) => Object.defineProperty(copy, key, { ...attributes, value: part })];
}

/**
 * A copy of a value in which each part that cannot cross is a short description.
 * @param {unknown} field
 * @param {(part: unknown) => boolean} canCross
 * @param {number} room How many levels of nesting are left.
 */
function salvage(field, canCross, room) {
  /** @type {Map<unknown, unknown>} */
  const copies = new Map();
  /**
   * @param {any} value
   * @param {number} depth
   * @param {boolean} isInEmitter Emitters lead to sockets, and those to every other connection.
   * @returns {unknown} Nothing of a value that has no part that crosses.
   */
  function copyOf(value, depth, isInEmitter) {
    if (Object(value) !== value && typeof value !== 'symbol') return value;
    if (copies.has(value)) return copies.get(value);
    // Only half of the room is the copy's, so that the parts at its ends still fit.
    if (depth > Math.min(MAX_DEPTH, room / 2) || copies.size > MAX_OBJECTS) return undefined;
    if (canCross(value)) return value;
    if (typeof value !== 'object' || types.isProxy(value)) return undefined;
    const isEmitter = value instanceof EventEmitter;
    if (isEmitter && isInEmitter) return undefined;

    const [copy, put] = emptyCopy(value);
    copies.set(value, copy);
    let hasData = false;
    for (const [key, part] of partsOf(value)) {
      const kept = copyOf(part, depth + 1, isInEmitter || isEmitter);
      hasData ||= kept !== undefined;
      const shownKey = copyOf(key, depth + 1, true) ?? describe(key);
      put(shownKey, kept === undefined && part !== undefined ? describe(part) : kept);
    }
    copies.set(value, hasData ? copy : undefined);
    return copies.get(value);
  }
  return copyOf(field, 0, false) ?? describe(field);
}

module.exports = { salvage };
