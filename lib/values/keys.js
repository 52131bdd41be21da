'use strict';

// Which of an object's properties are copied.

const { types } = require('node:util');

/**
 * @param {object} value
 * @param {PropertyKey} key
 */
function isBuiltInKey(value, key) {
  return key === 'length' ? Array.isArray(value) : key === 'lastIndex' && types.isRegExp(value);
}

/**
 * @param {object} value
 * @param {boolean | undefined} isExact Whether to list hidden properties too.
 * @returns {any[]}
 */
function keysOf(value, isExact) {
  if (isExact) return Reflect.ownKeys(value).filter((key) => !isBuiltInKey(value, key));
  /** @type {PropertyKey[]} */
  const keys = Object.keys(value);
  const symbols = Object.getOwnPropertySymbols(value);
  for (let index = 0; index < symbols.length; index++) {
    if (Object.prototype.propertyIsEnumerable.call(value, symbols[index]))
      keys.push(symbols[index]);
  }
  return keys;
}

/** @param {unknown[]} array */
function hasHole(array) {
  return array.includes(undefined) && array.findIndex((_, index) => !(index in array)) >= 0;
}

/**
 * Parsers of query strings and routes make their dictionaries on such a prototype.
 * @param {object} prototype
 */
function isEmptyRoot(prototype) {
  return Object.getPrototypeOf(prototype) === null && Reflect.ownKeys(prototype).length === 0;
}

module.exports = { hasHole, isEmptyRoot, keysOf };
