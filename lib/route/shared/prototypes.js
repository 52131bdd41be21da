'use strict';

// What is known of the prototype of an instance that the value encoding refuses.

const { EventEmitter } = require('node:events');
const { createRequire } = require('node:module');
const { classChain, isNative } = require('../../values/classes.js');

/**
 * @typedef {[className: string, methods: (string | symbol)[], accessors: string[]]} Members
 * @typedef {[file: string, name: string | undefined]} Home A module, and its export unless it is the whole.
 */

/** The language calls these methods, and without one would quietly do something else. */
const PROTOCOLS = [Symbol.toPrimitive, Symbol.iterator, Symbol.asyncIterator];

/** @type {WeakMap<object, Members>} */
const members = new WeakMap();
/** @type {WeakMap<object, Home | undefined>} */
const homes = new WeakMap();
/** @type {Set<string>} The members of prototypes that no module was found to export. */
const homeless = new Set();

/**
 * @param {object} instance
 * @returns {Members} What it inherits.
 */
function membersOf(instance) {
  const prototype = Object.getPrototypeOf(instance);
  let found = members.get(prototype);
  if (found) return found;
  const className = classChain(instance).find(({ name }) => name !== 'Object')?.name;
  found = [className ?? '', [], []];
  for (let above = prototype; Object.getPrototypeOf(above); above = Object.getPrototypeOf(above)) {
    for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(above))) {
      if (key !== 'constructor') found[typeof value === 'function' ? 1 : 2].push(key);
    }
    for (const symbol of PROTOCOLS) if (Object.hasOwn(above, symbol)) found[1].push(symbol);
  }
  members.set(prototype, found);
  return found;
}

/**
 * Whether an instance's own properties are worth having without its class, as a session's are.
 * @param {object} instance
 */
function isDataHolder(instance) {
  if (instance instanceof EventEmitter || instance instanceof EventTarget) return false;
  return classChain(instance).every((type) => type.name === 'Object' || !isNative(type));
}

/**
 * @param {any} holder
 * @param {string} key
 * @returns {any} The property, unless it is a getter, which on a module may have effects.
 */
function peek(holder, key) {
  return Object(holder) === holder
    ? Object.getOwnPropertyDescriptor(holder, key)?.value
    : undefined;
}

/**
 * @param {object} prototype
 * @returns {Home | undefined}
 */
function searchModules(prototype) {
  for (const [file, module] of Object.entries(require.cache)) {
    const exports = file.includes('node_modules') ? peek(module, 'exports') : undefined;
    if (Object(exports) !== exports) continue;
    if (peek(exports, 'prototype') === prototype) return [file, undefined];
    const name = Object.keys(exports).find(
      (key) => peek(peek(exports, key), 'prototype') === prototype,
    );
    if (name) return [file, name];
  }
}

/**
 * The package's module that exports an instance's class. It is found from the prototype, since older
 * code writes `Cookie.prototype = { … }`, which leaves no way from an instance to its class.
 * @param {object} instance
 */
function homeOf(instance) {
  const prototype = Object.getPrototypeOf(instance);
  if (homes.has(prototype)) return homes.get(prototype);
  // The search is slow, and a prototype that is made for each request is no module's.
  const key = JSON.stringify(membersOf(instance));
  const home = homeless.has(key) ? undefined : searchModules(prototype);
  if (!home && homeless.size < 1000) homeless.add(key);
  homes.set(prototype, home);
  return home;
}

/** @param {Home} home */
function prototypeAt([file, name]) {
  const exports = createRequire(file)(file);
  return (name === undefined ? exports : exports[name]).prototype;
}

module.exports = { homeOf, isDataHolder, membersOf, peek, prototypeAt };
