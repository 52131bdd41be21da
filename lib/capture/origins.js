'use strict';

// Finds the module that exports a value, so that a worker can load it again in place of a copy.

const fs = require('node:fs');
const { Module, builtinModules, isBuiltin } = require('node:module');
const { pathToFileURL } = require('node:url');
const { promisify, types } = require('node:util');
const { entryFiles, fileOf, packageOf } = require('./files.js');
const { importsOf } = require('./imports.js');
const { scriptSource } = require('./inspector.js');

/** @import { Origin } from './recipes.js' */
/** @typedef {{ origin: Origin, root: unknown, rank: number, file?: string }} Candidate */

/** Of several modules that export a value, the lowest rank is loaded. */
const Rank = Object.freeze({ GLOBAL: 0, BUILT_IN: 1, PACKAGE: 2, USER: 3, INSIDE_PACKAGE: 4 });

/** Node's globals that are enumerable, as the user's own are. */
const NODE_GLOBALS = new Set(
  `global setTimeout clearTimeout setInterval clearInterval setImmediate clearImmediate queueMicrotask
  structuredClone atob btoa performance fetch navigator crypto localStorage sessionStorage`.split(
    /\s+/,
  ),
);
/** Reading other accessors of Node's would load code or print a warning. */
const SAFE_ACCESSORS = new Set(
  'process Buffer performance crypto atob btoa TextEncoder TextDecoder subtle webcrypto promises getRandomValues'.split(
    ' ',
  ),
);

/** @type {WeakMap<object, Candidate[]>} */
const candidates = new WeakMap();
/** @type {Map<symbol, Candidate[]>} */
const symbolCandidates = new Map();
/** The modules and scripts already looked through. */
const indexed = new Set();
const indexedModules = new WeakSet();

/**
 * Whether a global is the app's own, which a worker lacks.
 * @param {string} name
 */
function isUserGlobal(name) {
  return Object.prototype.propertyIsEnumerable.call(globalThis, name) && !NODE_GLOBALS.has(name);
}

/** @param {any} value */
function listsFor(value) {
  if (typeof value === 'symbol') return /** @type {WeakMap<any, Candidate[]>} */ (symbolCandidates);
  return Object(value) === value ? candidates : undefined;
}

/**
 * @param {any} object
 * @param {PropertyKey} key
 */
function peek(object, key) {
  try {
    const descriptor = Object.getOwnPropertyDescriptor(object, key);
    // Transpilers turn exports into getters.
    const isSafe =
      descriptor?.get && (SAFE_ACCESSORS.has(String(key)) || Object.hasOwn(object, '__esModule'));
    return isSafe ? object[key] : descriptor?.value;
  } catch {
    return undefined; // An export that is not initialised yet.
  }
}

/**
 * Records a value and, to some depth, its properties.
 * @param {any} value
 * @param {Candidate} candidate
 * @param {number} depth
 */
function record(value, candidate, depth) {
  const lists = listsFor(value);
  lists?.set(value, [...(lists.get(value) ?? []), candidate]);
  const isData = Array.isArray(value) || ArrayBuffer.isView(value);
  if (lists !== candidates || depth === 0 || isData || types.isProxy(value)) return;
  const { origin } = candidate;
  for (const key of [...Object.getOwnPropertyNames(value), promisify.custom]) {
    if (key === 'constructor' || (key === 'prototype' && candidate.rank > Rank.GLOBAL)) continue;
    const member = peek(value, key);
    if (!listsFor(member) || member === value) continue;
    // Users import and destructure a default export as if it were the module.
    const left = key === 'default' && origin.path.length === 0 ? depth : depth - 1;
    record(member, { ...candidate, origin: { ...origin, path: [...origin.path, key] } }, left);
  }
}

/**
 * @param {any} root
 * @param {Origin['via']} via
 * @param {string} specifier
 * @param {number} rank
 * @param {string} [file]
 */
function recordModule(root, via, specifier, rank, file) {
  record(
    root,
    { origin: { via, specifier, path: [] }, root, rank, file },
    rank <= Rank.BUILT_IN ? 2 : 1,
  );
}

function indexGlobals() {
  if (indexed.has(globalThis)) return;
  indexed.add(globalThis);
  for (const name of Object.getOwnPropertyNames(globalThis)) {
    const value = peek(globalThis, name);
    if (isUserGlobal(name) || value === globalThis) continue;
    // What hangs off `process` is an application's as often as Node's.
    const depth = name === 'process' ? 1 : 2;
    record(
      value,
      { origin: { via: 'global', specifier: name, path: [] }, root: value, rank: Rank.GLOBAL },
      depth,
    );
  }
  record(
    globalThis,
    {
      origin: { via: 'global', specifier: 'globalThis', path: [] },
      root: globalThis,
      rank: Rank.GLOBAL,
    },
    0,
  );
}

function indexBuiltIns() {
  /** @type {string[]} */
  const loaded = Reflect.get(process, 'moduleLoadList');
  if (indexed.has(loaded.length)) return;
  const names = new Set(loaded.map((line) => line.replace('NativeModule ', '')));
  for (const name of builtinModules) {
    // Loading one of these, or a module that nobody has loaded, may print a warning.
    if (
      indexed.has(name) ||
      !names.has(name) ||
      /^(_|sys$|punycode$|wasi$|process$|console$)/.test(name)
    )
      continue;
    indexed.add(name);
    recordModule(require(`node:${name}`), 'require', `node:${name}`, Rank.BUILT_IN);
  }
  indexed.add(loaded.length);
}

function indexCommonJS() {
  // A module is entered here before those that it requires. From the end, then, the module that
  // defines a value comes before those that pass it on.
  for (const file of Object.keys(require.cache).reverse()) {
    const module = require.cache[file];
    if (!module?.loaded || indexedModules.has(module)) continue;
    indexedModules.add(module);
    const owner = packageOf(file);
    // A package's inner files may rely on its main file having run.
    const isInner = owner && module.parent?.filename && packageOf(module.parent.filename) === owner;
    const rank = owner ? (isInner ? Rank.INSIDE_PACKAGE : Rank.PACKAGE) : Rank.USER;
    recordModule(module.exports, 'require', file, rank, file);
  }
}

/** Takes in the modules that were loaded since the last time. */
function refreshOrigins() {
  indexGlobals();
  indexBuiltIns();
  indexCommonJS();
}

/**
 * Takes in what an ES module imports.
 * @param {string} scriptId
 * @param {string} from Its file.
 * @param {Record<string, any>} scope Its top-level variables.
 */
function indexImports(scriptId, from, scope) {
  const key = `imports of ${scriptId}`;
  if (indexed.has(key)) return;
  indexed.add(key);
  for (const { local, specifier, path } of importsOf(scriptSource(scriptId))) {
    const isLocal = /^(\.|\/|#|file:)/.test(specifier);
    const rank = isBuiltin(specifier) ? Rank.BUILT_IN : isLocal ? Rank.USER : Rank.PACKAGE;
    const file =
      /^[./f]/.test(specifier) && isLocal
        ? fileOf(new URL(specifier, pathToFileURL(from)).href)
        : undefined;
    record(
      peek(scope, local),
      { origin: { via: 'import', specifier, from, path }, root: undefined, rank, file },
      1,
    );
  }
}

/**
 * A plain `require` decides the format anew, and could run as CommonJS what a hook made a module.
 * @param {string} file
 */
function requireAsModule(file) {
  if (!Reflect.get(process.features, 'require_module')) return undefined;
  /** @type {any} */
  const module = Object.assign(new Module(file), { filename: file });
  module._compile(fs.readFileSync(file, 'utf8'), file, 'module');
  return module.exports;
}

/**
 * Takes in what an ES module that has already run exports, where Node lets `require` read that.
 * @param {string} url
 */
function indexExports(url) {
  const file = fileOf(url);
  // Through a transpiler's hook, or without the query, `require` would run the module again.
  const isPlain = !url.includes('?') && !require.extensions['.ts'];
  if (!file || !isPlain || indexed.has(url) || entryFiles().includes(file)) return;
  try {
    const namespace = requireAsModule(file);
    if (!types.isModuleNamespaceObject(namespace)) return;
    recordModule(namespace, 'import', url, packageOf(file) ? Rank.INSIDE_PACKAGE : Rank.USER, file);
    indexed.add(url);
  } catch {
    // It has a top-level await, it is still running, or this Node is too old.
  }
}

/**
 * @param {Candidate} candidate
 * @param {unknown} value
 */
function stillHolds({ root, origin }, value) {
  return (
    root === undefined ||
    origin.path.reduce((/** @type {any} */ object, key) => object?.[key], root) === value
  );
}

/**
 * @param {any} value
 * @param {string} [excluded] A file that must not be loaded, besides the app's entry.
 * @returns {Origin | undefined}
 */
function originOf(value, excluded) {
  const usable = listsFor(value)
    ?.get(value)
    ?.filter(({ file }) => !file || (file !== excluded && !entryFiles().includes(file)))
    .filter((candidate) => stillHolds(candidate, value));
  const best = usable?.sort((a, b) => a.rank - b.rank)[0];
  if (!best || best.rank <= Rank.BUILT_IN || typeof value !== 'object') return best?.origin;
  const { path, specifier } = best.origin;
  const isWholeModule = path.length === 0 || (path.length === 1 && path[0] === 'default');
  return { ...best.origin, mayDiffer: !isWholeModule || specifier.endsWith('.json') };
}

module.exports = { indexExports, indexImports, isUserGlobal, originOf, refreshOrigins };
