'use strict';

// Whether an instance has state that a copy of its properties would leave behind.

const { isBuiltin } = require('node:module');
const { types } = require('node:util');
const { isNative, sourceOf } = require('../values/classes.js');
const { hasPrivateState, hidesState, variablesGivenThis } = require('../values/hidden-state.js');
const { canInspect, inspectFunction, variablesIn } = require('./internals.js');
const { candidatesFor, indexBuiltIns } = require('./origins.js');

/** @type {WeakMap<Function, boolean | (WeakMap<object, unknown> | WeakSet<object>)[]>} */
const verdicts = new WeakMap();

/** @param {unknown} value */
const isWeak = (value) => types.isWeakMap(value) || types.isWeakSet(value);

/**
 * Node's classes keep their state in places of their own, even those written in JavaScript.
 * @param {Function} type
 */
function isNodes(type) {
  indexBuiltIns();
  const origin = candidatesFor(type)[0]?.exporter.origin;
  if (origin) return origin.via === 'global' || isBuiltin(origin.specifier);
  const global = Object.getOwnPropertyDescriptor(globalThis, type.name);
  return global?.enumerable === false && Reflect.get(globalThis, type.name) === type;
}

/**
 * The WeakMaps and WeakSets to which a class hands `this`, itself or through a helper.
 * @param {Function} type
 * @returns {any[]}
 */
function weakCollectionsOf(type) {
  const variables = variablesIn(inspectFunction(type).scopes);
  if (!variables.some(([, value]) => isWeak(value))) return [];
  const names = new Set(variablesGivenThis(type));
  for (const [name, value] of variables) {
    if (!names.has(name) || typeof value !== 'function' || isNative(value)) continue;
    const { syntaxOf } = require('../syntax/function.js');
    for (const variable of syntaxOf(sourceOf.call(value)).variables) names.add(variable.name);
  }
  return variables.flatMap(([name, value]) => (names.has(name) && isWeak(value) ? [value] : []));
}

/**
 * @param {Function} type One of the instance's classes.
 * @param {object} instance
 */
function isOpaque(type, instance) {
  let verdict = verdicts.get(type);
  if (verdict === undefined) {
    verdict = hasPrivateState(type) || isNodes(type);
    if (!verdict) verdict = canInspect() ? weakCollectionsOf(type) : hidesState(type);
    verdicts.set(type, verdict);
  }
  // A WeakMap that lacks the instance, such as a cache that is turned off, holds nothing of it.
  return typeof verdict === 'boolean' ? verdict : verdict.some((each) => each.has(instance));
}

module.exports = { isOpaque };
