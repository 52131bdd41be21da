'use strict';

// Loads modules and compiles code on behalf of a task.

const Module = require('node:module');
const path = require('node:path');
const { followOrigin } = require('../../capture/class-finder.js');
const { compileAs } = require('../../capture/internals.js');
const { NexusError } = require('../../errors.js');
const { loadFile, needsImport } = require('../shared/load-file.js');
const { moduleExport } = require('../shared/module-export.js');
const { guardEntry } = require('./entry-guard.js');
const { useLoaderHooks } = require('./loader-hooks.js');
const { command } = require('./parent.js');

/** @import { Placement } from '../../capture/placement.js' */
/** @import { Origin } from '../../capture/recipes.js' */

const CACHE_SIZE = 1000;
/** A minified line is not padded beyond this, unless a debugger needs the very column. */
const MAX_PADDING = 200;

/** @type {Map<string, { exports: any }>} Node keeps a source map for as long as its module lives. */
const compiled = new Map();
let mapped = 0;

/**
 * Evaluates code as if its middle part stood at a place in a file, so that `import()` in it resolves
 * from there, and stacks and breakpoints lead there.
 * @param {string} before It has no line break.
 * @param {string} middle
 * @param {string} after
 * @param {Placement} placement
 */
function evaluate(before, middle, after, { file, line, column, map, isDebugged }) {
  const key = `${file}:${line}:${column}\n${before}${middle}`;
  let module = compiled.get(key);
  if (!module) {
    let from = file ?? path.join(process.cwd(), 'task');
    const indent = line > 0 ? Math.max(isDebugged ? column : Math.min(column, MAX_PADDING), 0) : 0;
    let padding = '\n'.repeat(line) + ' '.repeat(indent);
    // Under the file's own name, coverage tools would count this text as the file's.
    let comment =
      isDebugged && file
        ? ''
        : `//# sourceURL=task:${(file ?? 'inline').replace(/\s/g, encodeURIComponent)}`;
    if (map) {
      process.setSourceMapsEnabled(true);
      // Node keeps one map for each file name.
      from += `.task-${++mapped}`;
      padding = '\n';
      comment = `//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString('base64')}`;
    }
    module = compileAs(
      `module.exports = ${before}${padding}${middle}${after}\n${comment}`,
      from,
      'commonjs',
    );
    if (compiled.size >= CACHE_SIZE) compiled.clear();
    compiled.set(key, module);
  }
  return module.exports;
}

/**
 * Loads a module as a file would.
 * @param {'import' | 'require'} via
 * @param {string} specifier
 * @param {string | undefined} from
 * @returns {Promise<{ exports: any }>}
 */
async function loadAs(via, specifier, from) {
  if (via === 'require')
    return from ? { exports: Module.createRequire(from)(specifier) } : loadFile(specifier);
  if (/^(\.|#|file:)/.test(specifier)) await useLoaderHooks();
  const load = evaluate('', '(name) => import(name)', '', { file: from, line: 0, column: 0 });
  return { exports: await load(specifier) };
}

/**
 * Adds the remedy to the errors that mean that this thread lacks a transpiler.
 * @param {any} error
 * @param {string} name
 * @param {boolean} wasLoaded Whether the main thread found and loaded the module.
 */
function explain(error, name, wasLoaded) {
  const isSyntax = error?.name === 'SyntaxError' && /\.([cm]?tsx?|jsx)$/.test(name);
  const isUnresolved = wasLoaded && /MODULE_NOT_FOUND|UNSUPPORTED_DIR_IMPORT/.test(error?.code);
  if (!isSyntax && !isUnresolved && error?.code !== 'ERR_UNKNOWN_FILE_EXTENSION') return error;
  const message =
    `A worker could not load ${name}: ${error.message}. Workers load modules as Node does, without a ` +
    "transpiler's or test runner's help. Compile the module first, or put the helper in the task's own file";
  return new NexusError('ERR_NEXUS_CAPTURE', message, { cause: error });
}

/**
 * @param {Origin} origin
 * @returns {Promise<{ value: unknown }>}
 */
async function loadOrigin(origin) {
  const { via, specifier, from, path: steps, variable } = origin;
  let exports;
  try {
    if (via === 'global') exports = Reflect.get(globalThis, specifier);
    else if (via === 'require' && Module.isBuiltin(specifier)) exports = require(specifier);
    else {
      if (!Module.isBuiltin(specifier)) guardEntry();
      ({ exports } = await loadAs(via, specifier, from));
    }
  } catch (error) {
    throw explain(error, specifier, true);
  }
  const value = followOrigin(exports, origin);
  // A module may hold null or false in a place that the app fills later.
  const isPlaceholder = !value && !Module.isBuiltin(specifier);
  if (value !== undefined && !isPlaceholder) return { value };
  const name = [specifier, ...steps.map(String), ...(variable ? [variable] : [])].join(' → ');
  const message = `The task uses ${name}, which a worker does not find there. Export it when the module loads, make it with Nexus.setup, or pass it as an argument`;
  throw new NexusError('ERR_NEXUS_CAPTURE', message);
}

/** @param {string} file */
async function loadOffloaded(file) {
  guardEntry();
  if (needsImport(file)) await useLoaderHooks();
  // The command's loader sees only imports.
  return loadFile(file, command !== undefined).catch((error) =>
    Promise.reject(explain(error, file, false)),
  );
}

/**
 * An export of an offloaded module, as a function that keeps the module as its `this`.
 * @param {string} file
 * @param {string} name
 * @returns {Promise<Function>}
 */
async function loadExport(file, name) {
  return moduleExport((await loadOffloaded(file)).exports, file, name);
}

module.exports = { evaluate, loadAs, loadExport, loadOffloaded, loadOrigin };
