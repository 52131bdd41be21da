'use strict';

// Takes an error apart and puts it together. Its own properties travel like any object's.

const { NexusError } = require('../errors.js');
const { classChain, isStandard } = require('./classes.js');

/** @type {Record<string, Function>} */
const BUILT_IN = {
  Error,
  AggregateError,
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
  NexusError,
};

/** @type {WeakMap<Error, any>} Errors that their trait class has yet to initialise. */
const uninitialised = new WeakMap();

/**
 * Whether a class is one of Zod's traits. Their instances do not inherit from them, but get their
 * members and their answer to `instanceof` from the class's `init`.
 * @param {any} type
 */
function isTrait(type) {
  return typeof type?.init === 'function' && Object.hasOwn(type, Symbol.hasInstance);
}

/**
 * An error's classes, nearest first.
 * @param {any} error
 */
function errorClasses(error) {
  const trait = Object.getOwnPropertyDescriptor(error, '_zod')?.value?.constr;
  const chain = classChain(error);
  return isTrait(trait) ? [trait, ...chain.filter(isStandard)] : chain;
}

/**
 * An error's own properties, less the methods that its class makes anew or has as well.
 * @param {any} error
 * @returns {[key: string, value: unknown][]}
 */
function ownFields(error) {
  const prototype = Object.getPrototypeOf(error);
  return Object.getOwnPropertyNames(error).flatMap((key) => {
    try {
      const value = error[key];
      return typeof value === 'function' && key in prototype ? [] : [[key, value]];
    } catch {
      return []; // A getter that fails shows nothing.
    }
  });
}

/**
 * What an error shows through its prototypes: often its `name`, `status` and `code`.
 * @param {any} error
 * @returns {[key: string, value: unknown][]}
 */
function inheritedFields(error) {
  const keys = new Set(['name', 'message', 'stack']);
  if (error instanceof DOMException) keys.add('code');
  else {
    for (let above = Object.getPrototypeOf(error); above; above = Object.getPrototypeOf(above)) {
      if (isStandard(above.constructor ?? Object)) break;
      for (const key of Object.getOwnPropertyNames(above)) keys.add(key);
    }
  }
  return [...keys].flatMap((key) => {
    try {
      return Object.hasOwn(error, key) || typeof error[key] === 'function'
        ? []
        : [[key, error[key]]];
    } catch {
      return []; // A getter that fails shows nothing.
    }
  });
}

/**
 * An error without own properties, of the nearest class that this thread knows.
 * @param {[name: string, linked: Function | undefined][]} chain The original's classes.
 * @param {readonly Function[]} registered
 * @param {string} name
 * @returns {any}
 */
function blankError(chain, registered, name) {
  const known = chain.map(
    ([className, linked]) =>
      linked ??
      registered.find((type) => type.name === className) ??
      (Object.hasOwn(BUILT_IN, className) ? BUILT_IN[className] : undefined),
  );
  const isDom = chain.some(([className]) => className === 'DOMException');
  const error = isDom ? new DOMException('', name) : new Error();
  Reflect.deleteProperty(error, 'stack');
  if (isDom) return error;
  const type = known.find(Boolean) ?? Error;
  if (!isTrait(type)) return Object.setPrototypeOf(error, type.prototype);
  uninitialised.set(error, type);
  // `init` adds members to the error's prototype, so that has to be the error's alone.
  const descriptor = { value: type, writable: true, configurable: true };
  return Object.setPrototypeOf(error, Object.create(Error.prototype, { constructor: descriptor }));
}

/**
 * Finishes an error from `blankError` once it has its fields.
 * @param {any} error
 */
function completeError(error) {
  const trait = uninitialised.get(error);
  if (trait && Array.isArray(error.issues)) {
    for (const key of ['_zod', 'isEmpty']) delete error[key];
    trait.init(error, error.issues);
  }
  return error;
}

/**
 * Makes an error show an inherited field, unless its class here already does.
 * @param {any} error
 * @param {string} key
 * @param {unknown} value
 */
function restoreField(error, key, value) {
  try {
    if (Object.is(error[key], value)) return;
  } catch {
    // A getter over private fields fails on a copy.
  }
  Object.defineProperty(error, key, { value, writable: true, configurable: true });
}

module.exports = {
  blankError,
  completeError,
  errorClasses,
  inheritedFields,
  ownFields,
  restoreField,
};
