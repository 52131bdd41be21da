'use strict';

// What kind of object something is. Nothing here relies on `instanceof` for the language's own
// classes, since under Jest they exist twice.

const { types } = require('node:util');

const { toString: sourceOf } = Function.prototype;

/**
 * Node's objects that `postMessage` carries whole. The name says which test is worth loading a
 * module for, and proves nothing: many an app has a `File` of its own.
 * @type {Record<string, (value: object) => boolean>}
 */
const HOST_CLONED = {
  Blob: (value) => value instanceof require('node:buffer').Blob,
  File: (value) => value instanceof require('node:buffer').Blob,
  CryptoKey: types.isCryptoKey,
  X509Certificate: (value) => value instanceof require('node:crypto').X509Certificate,
  BlockList: (value) => value instanceof require('node:net').BlockList,
  SocketAddress: (value) => value instanceof require('node:net').SocketAddress,
};

/** The language's classes that are common in data, by prototype, each with the test of an instance. */
const COMMON = new Map(
  /** @type {[object, (value: object) => boolean][]} */ ([
    [Date.prototype, types.isDate],
    [Map.prototype, types.isMap],
    [Set.prototype, types.isSet],
  ]),
);

/** @type {WeakMap<Function, boolean>} Each instance in a list asks about the same classes. */
const nativeness = new WeakMap();

/** @param {Function} fn */
function isNative(fn) {
  let verdict = nativeness.get(fn);
  if (verdict === undefined) {
    verdict = /\{\s*\[native code\]\s*\}$/.test(sourceOf.call(fn).slice(-40));
    nativeness.set(fn, verdict);
  }
  return verdict;
}

/** @param {object} value */
function isError(value) {
  return types.isNativeError(value) || value instanceof Error || value instanceof DOMException;
}

/**
 * Whether an object is a Date, Map or Set of this realm and of no subclass. Its class then needs no
 * examination, which would cost several times as much as the copy.
 * @param {object} value
 * @param {object} prototype
 */
function isCommon(value, prototype) {
  return COMMON.get(prototype)?.(value) === true;
}

/** @param {any} value */
function isHostCloned(value) {
  const tag = String(value[Symbol.toStringTag]);
  const isWasm = tag === 'WebAssembly.Module' || tag === 'WebAssembly.Memory';
  const name = String(value.constructor?.name);
  const isNodes = Object.hasOwn(HOST_CLONED, name) && HOST_CLONED[name](value);
  return isWasm || isNodes || types.isKeyObject(value);
}

/**
 * The class whose prototype this is, if it has one.
 * @param {object} prototype
 * @returns {Function | undefined}
 */
function classOf(prototype) {
  // A package that freezes its prototype's methods, as Axios does, makes this an accessor.
  const { value, get } = Object.getOwnPropertyDescriptor(prototype, 'constructor') ?? {};
  const candidate = get && !isNative(get) ? prototype.constructor : value;
  return typeof candidate === 'function' && candidate.prototype === prototype
    ? candidate
    : undefined;
}

/**
 * An object's class. Decimal.js and Big.js share one prototype among several constructors, and so
 * keep `constructor` on each instance.
 * @param {object} value
 * @returns {Function | undefined}
 */
function classOfInstance(value) {
  const prototype = Object.getPrototypeOf(value);
  const own = Object.getOwnPropertyDescriptor(value, 'constructor')?.value;
  return typeof own === 'function' && own.prototype === prototype ? own : classOf(prototype);
}

/**
 * An object's classes, nearest first.
 * @param {object} value
 */
function classChain(value) {
  /** @type {Function[]} */
  const chain = [];
  const prototype = Object.getPrototypeOf(value);
  for (let above = prototype; above; above = Object.getPrototypeOf(above)) {
    const found = above === prototype ? classOfInstance(value) : classOf(above);
    if (found) chain.push(found);
  }
  return chain;
}

/**
 * Whether a class is one of the language's own.
 * @param {Function} type
 */
function isStandard(type) {
  return type.name in globalThis && isNative(type);
}

/**
 * Whether anything but its name would be lost if an instance arrived as a plain object.
 * @param {Function} type
 */
function hasMembers(type) {
  return !isStandard(type) && Reflect.ownKeys(type.prototype).length > 1;
}

/** @type {WeakMap<Function, Map<unknown, string>>} */
const constants = new WeakMap();

/**
 * The instances that a class keeps as static members, each with its key. A lone one is left out: it
 * is a singleton, which the app may have changed since.
 * @param {Function} type
 */
function constantsOf(type) {
  let found = constants.get(type);
  if (!found) {
    found = new Map();
    for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(type))) {
      const isObject = Object(value) === value && !types.isProxy(value);
      if (isObject && !found.has(value) && Object.getPrototypeOf(value) === type.prototype)
        found.set(value, key);
    }
    if (found.size < 2) found.clear();
    constants.set(type, found);
  }
  return found;
}

module.exports = {
  classChain,
  classOfInstance,
  constantsOf,
  classOf,
  hasMembers,
  isCommon,
  isError,
  isHostCloned,
  isNative,
  isStandard,
  sourceOf,
};
