'use strict';

// What was done to a function after its text was evaluated, and so has to be copied as well.

const { sourceOf } = require('../values/classes.js');

const AUTOMATIC = ['length', 'name', 'prototype', 'arguments', 'caller'];

/**
 * Whether a property is a method or accessor that evaluating the class's text makes again.
 * @param {object} holder
 * @param {PropertyKey} key
 * @param {string} source
 */
function isDeclared(holder, key, source) {
  const { value, get, set, enumerable } = Object.getOwnPropertyDescriptor(holder, key) ?? {};
  const member = value ?? get ?? set;
  return !enumerable && typeof member === 'function' && source.includes(sourceOf.call(member));
}

/**
 * The keys of the properties that a function and its prototype have gained.
 * @param {Function} fn
 * @returns {[own: PropertyKey[], prototype: PropertyKey[]]}
 */
function addedKeys(fn) {
  const source = sourceOf.call(fn);
  /**
   * @param {object} holder
   * @param {PropertyKey[]} skipped
   */
  const added = (holder, skipped) =>
    Reflect.ownKeys(holder).filter(
      (key) => !skipped.includes(key) && !isDeclared(holder, key, source),
    );
  return [added(fn, AUTOMATIC), fn.prototype ? added(fn.prototype, ['constructor']) : []];
}

module.exports = { addedKeys };
