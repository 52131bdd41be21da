'use strict';

// Short texts that are the same for equal values, so that two threads can compare theirs. A digest
// keeps a secret out of the messages between them. Making one runs none of the app's code.

const { KeyObject, createHash } = require('node:crypto');
const { types } = require('node:util');
const {
  canInspect,
  inOneSession,
  inspectFunction,
  privateFieldsOf,
  variablesIn,
} = require('../capture/internals.js');
const { classOf, sourceOf } = require('../values/classes.js');

/** A deep digest covers so many values, the nearest first. */
const MAX_VALUES = 2000;
/** Of a text or a buffer, it covers so long a start. */
const MAX_BYTES = 4096;
/** An object with more keys has no digest, since just to list them would hold the main thread. */
const MAX_KEYS = 20_000;
/** The inspector is asked about so many of them, since it is slow. */
const MAX_INSPECTIONS = 10;

/**
 * @param {any} value
 * @param {number} [limit] How much to take of a text or a buffer.
 * @returns {string | Uint8Array | undefined} Nothing for an object, but for a date, bytes or a key.
 */
function contentOf(value, limit = Infinity) {
  if (Object(value) !== value)
    return typeof value === 'symbol'
      ? undefined
      : `${typeof value} ${String(value).slice(0, limit)}`;
  if (types.isDate(value)) return String(Date.prototype.getTime.call(value));
  if (ArrayBuffer.isView(value))
    return new Uint8Array(value.buffer, value.byteOffset, Math.min(value.byteLength, limit));
  const key = types.isCryptoKey(value) && value.extractable ? KeyObject.from(value) : value;
  if (!types.isKeyObject(key)) return undefined;
  return key.type === 'secret'
    ? key.export()
    : key.export({ format: 'der', type: key.type === 'public' ? 'spki' : 'pkcs8' });
}

/** @param {unknown} value */
function digestOf(value) {
  const content = contentOf(value);
  return content && createHash('sha256').update(content).digest('base64');
}

/**
 * @param {any} object
 * @returns {Generator<unknown>} What it holds in the open.
 */
function* partsOf(object) {
  if (types.isMap(object)) yield* Map.prototype.entries.call(object);
  if (types.isSet(object)) yield* Set.prototype.values.call(object);
  const keys = Array.isArray(object) ? Array.prototype.keys.call(object) : Object.keys(object);
  if (Array.isArray(keys) && keys.length > MAX_KEYS) throw new RangeError('It has too many keys');
  for (const key of keys) yield Object.getOwnPropertyDescriptor(object, key)?.value;
}

/**
 * @param {any} object
 * @returns {unknown[] | undefined} Its private fields, or the variables of the call that made a
 *   function. Nothing if it can have neither.
 */
function hiddenPartsOf(object) {
  const isFunction = typeof object === 'function';
  const code = isFunction ? object : classOf(Object.getPrototypeOf(object) ?? {});
  const text = code ? sourceOf.call(code) : '';
  if (!isFunction) return text.includes('#') ? privateFieldsOf(object) : undefined;
  const variables = variablesIn(inspectFunction(object).scopes.slice(0, 1));
  return [
    ...variables.flatMap(([name, value]) => (text.includes(name) ? [value] : [])),
    ...(text.includes('#') ? privateFieldsOf(object) : []),
  ];
}

/** @param {object} object */
function isData(object) {
  const isCollection = Array.isArray(object) || types.isMap(object) || types.isSet(object);
  return isCollection || [null, Object.prototype].includes(Object.getPrototypeOf(object));
}

/**
 * @param {unknown} root
 * @param {boolean} isDataOnly Whether to stay out of functions and instances.
 */
function deepDigestOf(root, isDataOnly) {
  const hash = createHash('sha256');
  const values = [root];
  const seen = new Set();
  let inspections = !isDataOnly && canInspect() ? MAX_INSPECTIONS : 0;
  inOneSession(() => {
    for (const value of values) {
      const content = contentOf(value, MAX_BYTES);
      hash.update(content ?? typeof value).update('\n');
      if (content || Object(value) !== value || types.isProxy(value) || seen.has(value)) continue;
      seen.add(value);
      if (isDataOnly && !isData(Object(value))) continue;
      const hidden = inspections > 0 ? hiddenPartsOf(value) : undefined;
      if (hidden) inspections--;
      values.push(...(hidden ?? []));
      for (const part of partsOf(value)) if (values.push(part) > MAX_VALUES) break;
      values.length = Math.min(values.length, MAX_VALUES);
    }
  });
  return hash.digest('base64');
}

module.exports = { deepDigestOf, digestOf };
