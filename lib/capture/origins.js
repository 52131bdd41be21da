'use strict';

// An index of what modules export, so that a worker can load a value again in place of a copy.
// It runs none of the app's getters. `search.js` decides which modules are worth entering.

const { isBuiltin } = require('node:module');
const { pathToFileURL } = require('node:url');
const { promisify, types } = require('node:util');
const { entryFiles, fileOf, packageNamed, packageOf, readSource } = require('./files.js');
const { compileAs, loadList, loadedBuiltIns } = require('./internals.js');

/** @import { Import } from '../syntax/imports.js' */
/** @import { Origin } from './recipes.js' */

/**
 * A module, or a binding that an ES module imports from one.
 * @typedef {object} Exporter
 * @property {Origin} origin
 * @property {any} root The value that `origin` leads to.
 * @property {number} rank
 * @property {string | undefined} file
 * @property {string | undefined} owner Its package.
 * @property {Function[]} functions Those among its exports.
 * @property {[holder: object, path: PropertyKey[]][]} getters Those that have not been run.
 */
/** @typedef {{ exporter: Exporter, path: PropertyKey[] }} Candidate */

/** Of several modules that export a value, the lowest rank is loaded. */
const Rank = Object.freeze({ GLOBAL: 0, BUILT_IN: 1, PACKAGE: 2, USER: 3, INSIDE_PACKAGE: 4 });

/** Node's globals that are enumerable, as the user's own are. */
const NODE_GLOBALS = new Set(
  `global setTimeout clearTimeout setInterval clearInterval setImmediate clearImmediate queueMicrotask
  structuredClone atob btoa performance fetch navigator crypto localStorage sessionStorage`.split(
    /\s+/,
  ),
);
/** Reading other accessors of Node's would print a warning. */
const SAFE_ACCESSORS = new Set(
  'process Buffer performance crypto atob btoa TextEncoder TextDecoder subtle webcrypto promises getRandomValues'.split(
    ' ',
  ),
);
/** Even reading these from the cache may print a warning. */
const UNSAFE_BUILT_INS = /^(_|internal\/|sys$|punycode$|wasi$|process$|console$)/;

/** @type {WeakMap<object, Candidate[]>} */
const candidates = new WeakMap();
/** @type {Map<symbol, Candidate[]>} */
const symbolCandidates = new Map();
/** @type {WeakMap<object, Exporter>} By the record that Node keeps of a CommonJS module. */
const commonJS = new WeakMap();
/** @type {Map<string, Exporter>} By URL, or by importing file and variable. */
const esModules = new Map();
/** @type {Exporter[]} Node's modules and globals. */
const builtIns = [];
let builtInsSeen = 0;
let builtInsDeepened = 0;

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
 * @param {object} object
 * @param {PropertyKey} key
 * @returns {PropertyDescriptor}
 */
function describe(object, key) {
  try {
    return Object.getOwnPropertyDescriptor(object, key) ?? {};
  } catch {
    return {}; // An export that is not initialised yet.
  }
}

/**
 * Records a value and, to some depth, its properties.
 * @param {any} value
 * @param {Exporter} exporter
 * @param {PropertyKey[]} path
 * @param {number} depth
 */
function record(value, exporter, path, depth) {
  const lists = listsFor(value);
  if (!lists) return;
  const list = lists.get(value);
  if (!list) lists.set(value, [{ exporter, path }]);
  else if (!list.some((each) => each.exporter === exporter)) list.push({ exporter, path });
  if (typeof value === 'function' && !list) exporter.functions.push(value);
  if (depth === 0 || lists !== candidates) return;
  if (Array.isArray(value) || ArrayBuffer.isView(value) || types.isProxy(value)) return;
  const isNodes = exporter.rank <= Rank.BUILT_IN;
  for (const key of [...Object.getOwnPropertyNames(value), promisify.custom]) {
    if (key === 'constructor' || (key === 'prototype' && exporter.rank > Rank.GLOBAL)) continue;
    const { get, value: member } = describe(value, key);
    if (get && (!isNodes || SAFE_ACCESSORS.has(String(key))))
      exporter.getters.push([value, [...path, key]]);
    if (member === value || !listsFor(member)) continue;
    // Users import and destructure a default export as if it were the module.
    const isDefault = key === 'default' && path.length + exporter.origin.path.length === 0;
    record(member, exporter, [...path, key], isDefault ? depth : depth - 1);
  }
}

/**
 * @param {any} root
 * @param {Origin} origin
 * @param {number} rank
 * @param {string} [file]
 * @returns {Exporter}
 */
function enter(root, origin, rank, file, depth = 1) {
  const owner = file
    ? packageOf(file)
    : rank === Rank.PACKAGE
      ? packageNamed(origin.specifier)
      : undefined;
  const exporter = { origin, root, rank, file, owner, functions: [], getters: [] };
  record(root, exporter, [], depth);
  return exporter;
}

/**
 * Runs some of the getters among a module's exports, and records what they give.
 * @param {Exporter} exporter
 * @param {(key: PropertyKey, get: Function) => boolean} isWanted
 */
function runGetters(exporter, isWanted) {
  for (const getter of exporter.getters.splice(0)) {
    const [holder, path] = getter;
    const key = path[path.length - 1];
    const { get } = describe(holder, key);
    try {
      if (get && !isWanted(key, get)) exporter.getters.push(getter);
      else
        record(
          Reflect.get(holder, key),
          exporter,
          path,
          exporter.rank <= Rank.BUILT_IN || key === 'default' ? 1 : 0,
        );
    } catch {
      exporter.getters.push(getter); // What it passes on is not initialised yet.
    }
  }
}

/** Enters the globals, and those of Node's modules that are loaded. */
function indexBuiltIns() {
  if (builtIns.length === 0) {
    /** @type {(value: unknown, name: string) => number} */
    const enterGlobal = (value, specifier) =>
      builtIns.push(
        enter(value, { via: 'global', specifier, path: [] }, Rank.GLOBAL, undefined, 0),
      );
    for (const name of Object.getOwnPropertyNames(globalThis)) {
      const isEager = name === 'process' || name === 'Buffer';
      const value = isEager ? globalThis[name] : describe(globalThis, name).value;
      if (listsFor(value) && !isUserGlobal(name) && value !== globalThis) enterGlobal(value, name);
    }
    enterGlobal(globalThis, 'globalThis');
  }
  if (builtInsSeen === loadList().length) return;
  const names = loadedBuiltIns(builtInsSeen);
  builtInsSeen = loadList().length;
  for (const name of names) {
    const specifier = `node:${name}`;
    if (UNSAFE_BUILT_INS.test(name) || !isBuiltin(specifier)) continue;
    builtIns.push(
      enter(require(specifier), { via: 'require', specifier, path: [] }, Rank.BUILT_IN),
    );
  }
}

/** Enters the members of what `indexBuiltIns` did, which few captures need. */
function deepenBuiltIns() {
  if (builtInsDeepened === 0) {
    for (const specifier of SAFE_ACCESSORS) {
      if (!describe(globalThis, specifier).get) continue;
      const value = Reflect.get(globalThis, specifier);
      builtIns.push(enter(value, { via: 'global', specifier, path: [] }, Rank.GLOBAL));
    }
  }
  indexBuiltIns();
  for (const exporter of builtIns.slice(builtInsDeepened)) {
    // What hangs off `process` is an application's as often as Node's.
    const depth = exporter.root === globalThis ? 0 : exporter.root === process ? 1 : 2;
    record(exporter.root, exporter, [], depth);
    runGetters(exporter, () => true);
  }
  builtInsDeepened = builtIns.length;
}

/**
 * @param {NodeJS.Module} module
 * @param {boolean} isInner Whether only its own package requires it. Such a file may rely on the
 *   package's main file having run.
 */
function indexCommonJS(module, isInner) {
  const { filename } = module;
  let exporter = commonJS.get(module);
  if (!exporter && module.loaded && filename) {
    // The stand-in for the entry file on a worker has a getter here.
    const { value } = describe(module, 'exports');
    const rank = packageOf(filename) ? Rank.INSIDE_PACKAGE : Rank.USER;
    exporter = enter(value, { via: 'require', specifier: filename, path: [] }, rank, filename);
    commonJS.set(module, exporter);
  }
  if (exporter?.rank === Rank.INSIDE_PACKAGE && !isInner) exporter.rank = Rank.PACKAGE;
  return exporter;
}

/**
 * Enters a binding that an ES module imports.
 * @param {string} from Its file.
 * @param {Import} binding
 * @param {unknown} value
 */
function indexImport(from, { local, specifier, path }, value) {
  const key = `${local} in ${from}`;
  let exporter = esModules.get(key);
  if (!exporter || exporter.root !== value) {
    const isRelative = /^(\.|\/|file:)/.test(specifier);
    const isOwn = isRelative || specifier.startsWith('#');
    const rank = isBuiltin(specifier) ? Rank.BUILT_IN : isOwn ? Rank.USER : Rank.PACKAGE;
    const file =
      isRelative && !/^https?:/.test(from)
        ? fileOf(new URL(specifier, pathToFileURL(from)).href)
        : undefined;
    exporter = enter(value, { via: 'import', specifier, from, path }, rank, file);
    esModules.set(key, exporter);
  }
  return exporter;
}

/**
 * Enters what an ES module that has already run exports, where Node lets `require` read that.
 * @param {string} url
 */
function indexExports(url) {
  const file = fileOf(url);
  // Through a transpiler's hook, or without the query, `require` would run the module again.
  const isPlain = !url.includes('?') && !require.extensions['.ts'];
  const canRequire = Reflect.get(process.features, 'require_module');
  if (!file || !isPlain || !canRequire || esModules.has(url) || entryFiles().includes(file))
    return esModules.get(url);
  try {
    // A plain `require` decides the format anew, and could run as CommonJS what a hook made a module.
    const { exports } = compileAs(readSource(file) ?? '', file, 'module');
    const rank = packageOf(file) ? Rank.INSIDE_PACKAGE : Rank.USER;
    if (types.isModuleNamespaceObject(exports))
      esModules.set(url, enter(exports, { via: 'import', specifier: url, path: [] }, rank, file));
  } catch {
    // It has a top-level await, or it is still running.
  }
  return esModules.get(url);
}

/** The ES modules and imported bindings that have been entered. */
function esExporters() {
  return [...esModules.values()];
}

/**
 * Whether an instance that is private to a package only points back at the library object that last
 * used it, as Joi's schemas do. On a worker that field is empty, or holds another such object.
 * @param {Candidate} candidate
 * @param {any} value
 */
function isBackReference({ exporter: { rank, root }, path }, value) {
  /** @param {unknown} each */
  const isLiteral = (each) => [null, Object.prototype].includes(Object.getPrototypeOf(each));
  return (
    rank === Rank.INSIDE_PACKAGE &&
    path.length > 0 &&
    typeof root === 'object' &&
    typeof value === 'object' &&
    !types.isProxy(value) &&
    !isLiteral(root) &&
    isLiteral(value) &&
    Object.keys(value).some((key) => typeof describe(value, key).value === 'function')
  );
}

/**
 * The modules that are known to export a value, the best first.
 * @param {any} value
 * @param {string} [excluded] A file that must not be loaded, besides the app's entry.
 */
function candidatesFor(value, excluded) {
  const list = listsFor(value)?.get(value);
  if (!list) return [];
  /** @param {Candidate} candidate */
  const isUsable = ({ exporter: { file, root }, path }) =>
    !(file && (file === excluded || entryFiles().includes(file))) &&
    path.reduce((/** @type {any} */ object, key) => object?.[key], root) === value;
  return list
    .filter((each) => isUsable(each) && !isBackReference(each, value))
    .sort((a, b) => a.exporter.rank - b.exporter.rank);
}

/**
 * @param {Candidate} candidate
 * @param {unknown} value
 * @returns {Origin}
 */
function originFrom({ exporter, path: rest }, value) {
  const path = [...exporter.origin.path, ...rest];
  const origin = { ...exporter.origin, path };
  if (exporter.rank <= Rank.BUILT_IN || typeof value !== 'object') return origin;
  const isWholeModule = path.length === 0 || (path.length === 1 && path[0] === 'default');
  return { ...origin, mayDiffer: !isWholeModule || origin.specifier.endsWith('.json') };
}

/** Enters the app's own modules again, to which a set-up may have added exports. */
function reindexOwnModules() {
  for (const module of Object.values(require.cache)) {
    const exporter = module && commonJS.get(module);
    if (exporter?.rank !== Rank.USER) continue;
    exporter.getters = [];
    record(exporter.root, exporter, [], 1);
  }
}

module.exports = {
  Rank,
  candidatesFor,
  deepenBuiltIns,
  esExporters,
  indexBuiltIns,
  indexCommonJS,
  indexExports,
  indexImport,
  isUserGlobal,
  originFrom,
  reindexOwnModules,
  runGetters,
};
