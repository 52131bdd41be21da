'use strict';

// Whether the instances of a class keep state that cannot be read from outside.

const { EventEmitter } = require('node:events');
const { isNative, sourceOf } = require('./classes.js');

const READABLE = ['Object', 'Array', 'Map', 'Set', 'Date', 'RegExp'];

/**
 * @typedef {object} Facts
 * @property {boolean} hasPrivate It declares private members for its instances.
 * @property {boolean} looksWeak It uses `this` as a key, or calls a transpiler's helper that does.
 * @property {string[]} withThis
 */

/** @type {WeakMap<Function, Facts>} */
const examined = new WeakMap();
/** @type {WeakMap<Function, boolean>} */
const verdicts = new WeakMap();

/**
 * @param {any} node
 * @returns {string[]} The variables that a call hands `this` to, or hands over beside `this`.
 */
function namesWithThis(node) {
  if (node.type !== 'CallExpression' || node.arguments[0]?.type !== 'ThisExpression') return [];
  return [node.callee, node.callee.object, node.arguments[1]].flatMap((each) =>
    each?.type === 'Identifier' ? [each.name] : [],
  );
}

/** @param {Function} type */
function examine(type) {
  const { parseFunction, walk } = require('../syntax/parse.js');
  /** @type {Facts} */
  const found = { hasPrivate: false, looksWeak: false, withThis: [] };
  try {
    const { root } = parseFunction(sourceOf.call(type));
    found.hasPrivate =
      root.type === 'ClassExpression' &&
      root.body.body.some(
        (/** @type {any} */ each) => each.key?.type === 'PrivateIdentifier' && !each.static,
      );
    walk(root, (node) => {
      const names = namesWithThis(node);
      if (names.length === 0) return;
      const called = node.callee.name ?? node.callee.property?.name ?? '';
      found.withThis.push(...names);
      found.looksWeak ||=
        called === 'get' || called === 'set' || /^_+(class)?private/i.test(called);
    });
  } catch {
    found.hasPrivate = true; // Nothing is known of a class in a syntax that is newer than the parser.
  }
  return found;
}

/** @param {Function} type */
function factsOf(type) {
  const facts = examined.get(type) ?? examine(type);
  examined.set(type, facts);
  return facts;
}

/**
 * Whether a class is native, is an emitter, or declares private members for its instances.
 * @param {Function} type
 */
function hasPrivateState(type) {
  let verdict = verdicts.get(type);
  if (verdict === undefined) {
    // A text without the sign cannot have a private name, and so needs no parsing.
    verdict = isNative(type)
      ? !READABLE.includes(type.name)
      : type === EventEmitter || (sourceOf.call(type).includes('#') && factsOf(type).hasPrivate);
    verdicts.set(type, verdict);
  }
  return verdict;
}

/**
 * Whether instances may hide state, as far as the class's text tells.
 * @param {Function} type
 */
function hidesState(type) {
  return hasPrivateState(type) || (!isNative(type) && factsOf(type).looksWeak);
}

/**
 * The outer variables through which a class could keep state in a WeakMap, as transpilers make
 * it do for private fields.
 * @param {Function} type
 */
function variablesGivenThis(type) {
  return factsOf(type).withThis;
}

module.exports = { hasPrivateState, hidesState, variablesGivenThis };
