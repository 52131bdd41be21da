'use strict';

// The top-level constants of the app's modules, such as a start time or a secret. A worker that
// loads the module works them out again, and may get other values.

const { pathToFileURL } = require('node:url');
const { types } = require('node:util');
const { readSource } = require('../capture/files.js');
const { canInspect, inspectFunction, scopeWith } = require('../capture/internals.js');
const { indexExports } = require('../capture/origins.js');
const { isFunction, keyOf, walk } = require('../syntax/parse.js');
const { setTimeout } = require('../timers.js');
const { classOf, sourceOf } = require('../values/classes.js');
const { deepDigestOf, digestOf } = require('./digest.js');

/**
 * A path in a variable or an export, and what to compare there: a single value, the plain data that
 * it holds, or all that it holds. A method stands for its object.
 * @typedef {{ name: string, path: string[], isExport: boolean, extent: 'value' | 'data' | 'all' }} Constant
 */

/** The most of a module's functions that are looked into for its variables. */
const MAX_FUNCTIONS = 10;
/** How long to wait for a module with a top-level await, which may be waiting for the task. */
const IMPORT_PATIENCE = 500;

/**
 * The paths in an expression's value at which its text does not tell what will be there.
 * @param {any} node
 * @returns {string[][]}
 */
function pathsToCompare(node, depth = 2) {
  const isFrozen = node.callee?.object?.name === 'Object' && keyOf(node.callee) === 'freeze';
  if (isFrozen && node.arguments.length === 1) return pathsToCompare(node.arguments[0], depth);
  if (node.type === 'ObjectExpression') {
    return node.properties.flatMap((/** @type {any} */ each) => {
      const key = depth > 0 && each.kind === 'init' ? keyOf(each) : undefined;
      return key === undefined
        ? []
        : pathsToCompare(each.value, depth - 1).map((path) => [key, ...path]);
    });
  }
  if (node.type === 'NewExpression') return node.callee.name === 'Date' ? [[]] : [];
  const isScratch =
    node.callee?.object?.name === 'Buffer' && keyOf(node.callee)?.startsWith('alloc');
  if (isScratch || isFunction(node) || ['ClassExpression', 'ArrayExpression'].includes(node.type))
    return [];
  let hasName = false;
  walk(node, ({ type }) => {
    hasName ||= type === 'Identifier';
  });
  return hasName && node.callee?.name !== 'require' ? [[]] : [];
}

/**
 * The functions among a module's exports and their members and classes. It runs no getter.
 * @param {any} value
 * @returns {Generator<Function>}
 */
function* functionsIn(value, depth = 2) {
  if (Object(value) !== value || types.isProxy(value) || ArrayBuffer.isView(value)) return;
  const own = typeof value === 'function' ? value : classOf(Object.getPrototypeOf(value) ?? {});
  if (own) yield own;
  for (const key of depth > 0 && !Array.isArray(value) ? Object.keys(value) : []) {
    const { value: member, get } = Object.getOwnPropertyDescriptor(value, key) ?? {};
    yield* functionsIn(get ?? member, depth - 1);
  }
}

/**
 * @param {any} exports
 * @param {string} source The module's text.
 * @returns {Record<string, any>[]} The outermost scopes of its functions. A transpiler may add one.
 */
function topScopes(exports, source) {
  const scopes = [];
  for (const fn of canInspect() ? functionsIn(exports) : []) {
    if (source.includes(sourceOf.call(fn)))
      scopes.push(...inspectFunction(fn).scopes.slice(-2).reverse());
    if (scopes.length >= MAX_FUNCTIONS) break;
  }
  return scopes;
}

/** @param {string} file An ES module that this thread has loaded. */
function namespaceOf(file) {
  const { href } = pathToFileURL(file);
  const late = () => new Promise((resolve) => setTimeout(resolve, IMPORT_PATIENCE).unref());
  const root = indexExports(href)?.root;
  // The box keeps a module that exports `then` from being awaited.
  return root ? { root } : Promise.race([import(href).then((found) => ({ root: found })), late()]);
}

/**
 * @param {any} holder
 * @param {string} key
 * @returns {{ value?: unknown } | undefined} Nothing unless it is a property with a value of its own.
 */
function dataAt(holder, key) {
  const isReadable = Object(holder) === holder && !types.isProxy(holder);
  const descriptor = isReadable ? Object.getOwnPropertyDescriptor(holder, key) : undefined;
  return descriptor?.get ? undefined : descriptor;
}

/**
 * @param {string} file A module that this thread has loaded.
 * @param {readonly Constant[]} constants
 * @param {string | undefined} compiled Its text, if that is not the file's.
 * @returns {Promise<(string | undefined)[]>} A digest of each that can be read.
 */
async function readConstants(file, constants, compiled) {
  const module = require.cache[file];
  const exports = module ? module.exports : (await namespaceOf(file))?.root;
  const scopes = constants.some(({ isExport }) => !isExport)
    ? topScopes(exports, compiled ?? readSource(file) ?? '')
    : [];
  /** @type {Map<unknown, string | undefined>} Several methods may stand for one object. */
  const digests = new Map();
  return constants.map(({ name, path, isExport, extent }) => {
    try {
      const holder = isExport ? exports : (scopeWith(scopes, name) ?? exports);
      let found = name === '*' ? { value: holder } : dataAt(holder, name);
      for (const key of path) {
        const next = found && dataAt(found.value, key);
        if (!next || typeof next.value === 'function') break;
        found = next;
      }
      if (!found) return undefined;
      if (extent === 'value') return digestOf(found.value);
      if (!digests.has(found.value))
        digests
          .set(found.value, undefined)
          .set(found.value, deepDigestOf(found.value, extent === 'data'));
      return digests.get(found.value);
    } catch {
      return undefined; // It is not initialised yet, or is too large.
    }
  });
}

module.exports = { pathsToCompare, readConstants };
