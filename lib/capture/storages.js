'use strict';

// A worker's copy of an AsyncLocalStorage must be the one that the user's modules there use, if any
// of them exports it.

const { pathToFileURL } = require('node:url');
const { framesOf, sites } = require('../call-site.js');
const { settings } = require('../config.js');
const { importsOf } = require('../syntax/imports.js');
const { keyOf, parseFile, walk } = require('../syntax/parse.js');
const { fileOf, packageOf, readSource } = require('./files.js');
const { forwardedBy, runForwarders } = require('./forwarders.js');
const { candidatesFor, indexExports } = require('./origins.js');
const { allScripts } = require('./scripts.js');
const { allCommonJS } = require('./search.js');

/** @import { AsyncLocalStorage } from 'node:async_hooks' */

const CLASS = 'AsyncLocalStorage';

/** @type {WeakMap<object, number>} */
const ids = new WeakMap();
let nextId = 0;

/** @param {unknown} storage */
const isFound = (storage) => candidatesFor(storage).length > 0;

/**
 * A module that does not name the class cannot make one, and reading it is cheaper than entering it.
 * @param {{ file: string | undefined, owner: string | undefined }} module
 */
function mayMakeOne({ file, owner }) {
  return Boolean(file && !owner && readSource(file)?.includes(CLASS));
}

/**
 * Looks for the storages of `context` in the code that gave them to `configure`.
 * @returns {boolean} Whether that code makes all those that it does not import.
 */
function searchCallers() {
  const { context } = settings();
  let made = 0;
  for (const url of new Set(framesOf(sites.get(context)).map((frame) => frame.url))) {
    const file = fileOf(url);
    const program = file && !packageOf(file) && parseFile(readSource(file) ?? '');
    if (!program) continue;
    walk(program, (node) => {
      if (node.type === 'NewExpression' && (node.callee.name ?? keyOf(node.callee)) === CLASS)
        made++;
    });
    if (!url.startsWith('file:')) continue;
    indexExports(url);
    for (const { via, specifier } of importsOf(program)) {
      const imported = new URL(specifier, pathToFileURL(file)).href;
      // A dynamic import that has not been reached yet must not be run from here.
      const isStatic = program.body.some(
        (/** @type {any} */ node) => node.source?.value === specifier,
      );
      if (
        via === 'import' &&
        isStatic &&
        specifier.startsWith('.') &&
        !require.cache[fileOf(imported) ?? '']
      )
        indexExports(imported);
    }
  }
  return context.filter((storage) => !isFound(storage)).length <= made;
}

/**
 * Makes the module that exports a storage known, if there is one.
 * @param {AsyncLocalStorage<unknown>} storage
 * @returns {number} The id under which workers keep it if there is none.
 */
function searchForStorage(storage) {
  let id = ids.get(storage);
  if (id !== undefined) return id;
  id = nextId++;
  ids.set(storage, id);
  const modules = isFound(storage) ? [] : allCommonJS();
  if (isFound(storage) || (settings().context.includes(storage) && searchCallers())) return id;
  for (const exporter of modules.filter(mayMakeOne)) {
    const [, key] = forwardedBy(exporter, () => true).find(([each]) => each === storage) ?? [];
    runForwarders(exporter, (each) => each === key);
  }
  if (isFound(storage)) return id;
  for (const script of allScripts())
    if (script.isModule && mayMakeOne(script)) indexExports(script.url);
  return id;
}

module.exports = { searchForStorage };
