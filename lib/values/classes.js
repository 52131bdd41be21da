'use strict';

// What kind of object something is. Nothing here relies on `instanceof` for the language's own
// classes, since under Jest they exist twice.

const { EventEmitter } = require('node:events');
const { types } = require('node:util');

const { toString: sourceOf } = Function.prototype;

/** Private fields, what transpilers make of them, and their forerunner, a WeakMap keyed by `this`. */
const PRIVATE_STATE = /\.#[\p{ID_Start}_$]|_(class)?private\w*\)?\(this\b|\.(get|set)\(this[,)]/iu;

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

/** @param {Function} fn */
function isNative(fn) {
  return /\{\s*\[native code\]\s*\}$/.test(sourceOf.call(fn).slice(-40));
}

/** @param {object} value */
function isError(value) {
  return types.isNativeError(value) || value instanceof Error || value instanceof DOMException;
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
  const candidate = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
  return typeof candidate === 'function' && candidate.prototype === prototype
    ? candidate
    : undefined;
}

/**
 * An object's classes, nearest first.
 * @param {object} value
 */
function classChain(value) {
  /** @type {Function[]} */
  const chain = [];
  for (let above = Object.getPrototypeOf(value); above; above = Object.getPrototypeOf(above)) {
    const found = classOf(above);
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
 * Whether instances of a class keep state that cannot be read from outside.
 * @param {Function} type
 */
function hidesState(type) {
  if (!verdicts.has(type)) verdicts.set(type, examine(type));
  return verdicts.get(type);
}

/** @type {WeakMap<Function, boolean>} */
const verdicts = new WeakMap();

/** @param {Function} type */
function examine(type) {
  if (isNative(type))
    return !['Object', 'Array', 'Map', 'Set', 'Date', 'RegExp'].includes(type.name);
  return type === EventEmitter || PRIVATE_STATE.test(sourceOf.call(type));
}

/**
 * Whether anything but its name would be lost if an instance arrived as a plain object.
 * @param {Function} type
 */
function hasMembers(type) {
  return !isStandard(type) && Reflect.ownKeys(type.prototype).length > 1;
}

module.exports = {
  classChain,
  classOf,
  hasMembers,
  hidesState,
  isError,
  isHostCloned,
  isNative,
  isStandard,
  sourceOf,
};
