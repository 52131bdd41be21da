'use strict';

// Reads and writes the contents of any kind of object in one way, so that changes to a record, a Map
// or a Date can be found on one thread and repeated on the other.

const { types } = require('node:util');
const { setField } = require('./fields.js');
const { nameOf } = require('./packer.js');

/** @typedef {{ keys: any[], values: any[] }} Entries */

/** The only key of an object whose contents are one value. */
const CONTENTS = Symbol.for('nexus-parallel.contents');

/** @param {ArrayBufferView} view */
function bytesOf({ buffer, byteOffset, byteLength }) {
  return byteLength === 0 ? Buffer.alloc(0) : Buffer.from(buffer, byteOffset, byteLength);
}

/**
 * @param {any} object
 * @returns {unknown} Nothing for an object that has entries of its own.
 */
function contentsOf(object) {
  if (types.isDate(object)) return object.getTime();
  if (object instanceof URL || object instanceof URLSearchParams) return String(object);
  if (!ArrayBuffer.isView(object)) return undefined;
  return types.isSharedArrayBuffer(object.buffer) ? null : Buffer.from(bytesOf(object));
}

/**
 * @param {any} object
 * @returns {Entries}
 */
function entriesOf(object) {
  const prototype = Object.getPrototypeOf(object);
  if (prototype !== Object.prototype && prototype !== null && prototype !== Array.prototype) {
    if (types.isMap(object) || types.isSet(object))
      return { keys: [...object.keys()], values: [...object.values()] };
    const contents = contentsOf(object);
    if (contents !== undefined) return { keys: [CONTENTS], values: [contents] };
  }
  /** @type {any[]} */
  const keys = Object.keys(object);
  const values = Object.values(object);
  const others = Array.isArray(object) ? ['length'] : Object.getOwnPropertySymbols(object);
  for (const key of others) {
    keys.push(key);
    values.push(object[key]);
  }
  return { keys, values };
}

/**
 * @param {unknown} key
 * @param {any} before
 * @param {any} after
 */
function isSameEntry(key, before, after) {
  return (
    Object.is(before, after) ||
    (key === CONTENTS && Buffer.isBuffer(before) && before.equals(after))
  );
}

/**
 * @param {any} object
 * @param {any} key
 */
function getEntry(object, key) {
  return types.isMap(object) ? object.get(key) : object?.[key];
}

/**
 * @param {any} object
 * @param {any} key
 * @param {any} value
 */
function setEntry(object, key, value) {
  if (types.isMap(object)) object.set(key, value);
  else if (types.isSet(object)) object.add(value);
  else if (key !== CONTENTS) setField(object, key, value);
  else if (types.isDate(object)) object.setTime(value);
  else if (object instanceof URL) object.href = value;
  else if (ArrayBuffer.isView(object)) bytesOf(object).set(value);
  else {
    for (const name of [...object.keys()]) object.delete(name);
    for (const [name, text] of new URLSearchParams(value)) object.append(name, text);
  }
}

/**
 * @param {any} object
 * @param {any} key
 */
function deleteEntry(object, key) {
  if (types.isMap(object) || types.isSet(object)) object.delete(key);
  else delete object[key];
}

/** @param {any[]} path */
function pathName(path) {
  const [root, ...rest] = path.filter(
    (key, at) => key !== CONTENTS && !(at === 1 && path[0] === 'app' && key === 'own'),
  );
  return rest.reduce((name, key) => nameOf(name, Object(key) === key ? '…' : key), root);
}

/** @param {any[]} path Whether it leads to `req`, `res` or `res.locals`, which are one request's own. */
function isField(path) {
  return path.length === 1 || (path.length === 2 && path[0] === 'res' && path[1] === 'locals');
}

/**
 * As much of a value as two threads can compare, in little space.
 * @param {unknown} value
 */
function gistOf(value) {
  if (typeof value === 'string') return value.slice(0, 1000);
  return Object(value) === value || typeof value === 'symbol' ? 'an object' : value;
}

module.exports = {
  CONTENTS,
  deleteEntry,
  entriesOf,
  getEntry,
  gistOf,
  isField,
  isSameEntry,
  pathName,
  setEntry,
};
