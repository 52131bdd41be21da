'use strict';

// Finds the class of a result or an error that the task did not capture. The worker says where it
// has the class from, and the main thread looks in the same place, but loads nothing.

const { Uncloneable } = require('../values/uncloneable.js');
const { follow, holders } = require('./counterparts.js');
const { fileOf, packageOf } = require('./files.js');
const { inOneSession, inspectFunction, scopeWith } = require('./internals.js');

/** @import { Origin, Place } from './recipes.js' */

/**
 * @typedef {object} Query
 * @property {string} name
 * @property {boolean} hasMembers
 * @property {Place} [place] Among a set-up's holdings.
 * @property {[entry: number, ...path: string[]]} [inTable]
 * @property {Origin} [origin]
 */

/** The index of a task's `ClassFinder` in its table. */
const FINDER = 0;

/** @type {WeakMap<object, Origin | undefined>} */
const originsHere = new WeakMap();
/** @type {Map<string, unknown>} */
const resolved = new Map();

/**
 * The value that an origin leads to from a module's exports.
 * @param {any} exports
 * @param {Origin} origin
 */
function followOrigin(exports, { path, variable }) {
  const value = path.reduce((object, step) => object?.[step], exports);
  if (variable === undefined) return value;
  return typeof value === 'function'
    ? scopeWith(inspectFunction(value).scopes, variable)?.[variable]
    : undefined;
}

/**
 * What a module exports, if this thread has loaded it.
 * @param {Origin} origin
 */
function loadedExports({ via, specifier }) {
  if (via === 'global') return Reflect.get(globalThis, specifier);
  if (specifier.startsWith('node:')) return require(specifier);
  if (via === 'require') return require.cache[specifier]?.exports;
  const isLoaded = require('./scripts.js').loadedModule(specifier);
  return isLoaded && require('./origins.js').indexExports(specifier)?.root;
}

/** The main thread's side. */
class ClassFinder {
  #table;

  /** @param {readonly unknown[]} table */
  constructor(table) {
    this.#table = table;
  }

  /**
   * @param {string} query A `Query`, as JSON.
   * @returns {unknown} An `Uncloneable` if it is not here.
   */
  find(query) {
    /** @type {Query} */
    const { name, hasMembers, place, inTable, origin } = JSON.parse(query);
    const holdings = place && holders.get(place.setup)?.holdings;
    const key = origin && JSON.stringify(origin);
    let found = key && resolved.get(key);
    if (holdings) found = follow(holdings, place.path);
    else if (inTable)
      found = inTable.reduce((/** @type {any} */ value, step) => value?.[step], this.#table);
    else if (key && !found) {
      found = followOrigin(loadedExports(origin), origin);
      resolved.set(key, found);
    }
    if (typeof found === 'function' || typeof found === 'symbol') return found;
    const missing = new Uncloneable(
      `an instance of ${name}, whose module the main thread has not loaded`,
    );
    return Object.assign(missing, { isHarmless: !hasMembers });
  }
}

/**
 * The path to a value among a module's exports. It runs only a getter that has the value's name.
 * @param {any} exports
 * @param {any} value
 * @returns {string[] | undefined}
 */
function pathIn(exports, value) {
  if (Object(exports) !== exports || Array.isArray(exports) || ArrayBuffer.isView(exports))
    return undefined;
  if (Object.hasOwn(exports, value.name) && exports[value.name] === value) return [value.name];
  const key = Object.getOwnPropertyNames(exports).find(
    (each) => Object.getOwnPropertyDescriptor(exports, each)?.value === value,
  );
  return key === undefined ? undefined : [key];
}

/**
 * @param {any} value
 * @param {readonly Function[]} classes Those whose scopes may hold it, if it is a symbol.
 */
function searchFor(value, classes) {
  const search = new (require('./search.js').Search)();
  if (typeof value === 'symbol') return search.ofObject(value) ?? search.through(classes, value);
  const subject = new (require('./subject.js').Subject)(value);
  if (!require('./internals.js').canInspect()) return search.ofObject(value);
  return search.ofFunction(subject) ?? search.ofHiddenClass(subject);
}

/**
 * The worker's side.
 * @param {any} value A class, or a symbol that one uses.
 * @param {object} task
 * @param {readonly [index: number, exports: unknown][]} task.modules The modules in its table.
 * @param {readonly Function[]} task.classes The classes that it has linked so far.
 * @param {boolean} task.isOffloaded The app's own classes then stay behind, as their module does.
 * @returns {Query | undefined}
 */
function queryFor(value, { modules, classes, isOffloaded }) {
  const isClass = typeof value === 'function';
  const base = {
    name: isClass ? value.name : String(value),
    hasMembers: !isClass || Reflect.ownKeys(value.prototype ?? {}).length > 1,
  };
  for (const { id, holdings } of holders.values()) {
    const index = holdings.table.indexOf(value);
    if (index >= 0) return { ...base, place: { setup: id, path: ['table', index] } };
  }
  for (const [index, exports] of isClass ? modules : []) {
    const path = pathIn(exports, value);
    if (path) return { ...base, inTable: [index, ...path] };
  }
  // The decoder knows these by name.
  if (isClass && ['NexusError', 'DOMException'].includes(value.name)) return undefined;
  if (isClass && !originsHere.has(value))
    originsHere.set(
      value,
      inOneSession(() => searchFor(value, classes)),
    );
  const origin = isClass ? originsHere.get(value) : searchFor(value, classes);
  const file = origin && fileOf(origin.specifier);
  if (!origin || origin.from || (isOffloaded && file && !packageOf(file))) return undefined;
  return { ...base, origin };
}

module.exports = { ClassFinder, FINDER, followOrigin, queryFor };
