'use strict';

// Takes an error apart and puts it together. Its own properties travel like any object's.

const { NexusError } = require('../errors.js');
const { isStandard } = require('./classes.js');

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
  return isDom ? error : Object.setPrototypeOf(error, (known.find(Boolean) ?? Error).prototype);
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

module.exports = { blankError, inheritedFields, restoreField };
