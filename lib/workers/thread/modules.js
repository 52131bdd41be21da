'use strict';

// Loads modules and compiles code on behalf of a task.

const Module = require('node:module');
const path = require('node:path');
const { NexusError } = require('../../errors.js');
const { loadFile } = require('../shared/load-file.js');
const { moduleExport } = require('../shared/module-export.js');
const { guardEntry } = require('./entry-guard.js');
const { command } = require('./parent.js');

/** @import { Origin } from '../../capture/recipes.js' */

const CACHE_SIZE = 1000;

/** @type {Map<string, any>} */
const compiled = new Map();

/**
 * Evaluates an expression as if it stood in a file, so that `import()` in it resolves from there.
 * `node:vm` can do that only with an experimental option that prints a warning.
 * @param {string} expression
 * @param {string} [file]
 */
function evaluate(expression, file) {
  const key = `${file}\n${expression}`;
  if (!compiled.has(key)) {
    const from = file ?? path.join(process.cwd(), 'task');
    // Under the file's own name, coverage tools would count this text as the file's.
    const name = `task:${(file ?? 'inline').replace(/\s/g, encodeURIComponent)}`;
    /** @type {any} */
    const module = new Module(from);
    module._compile(`module.exports = ${expression}\n//# sourceURL=${name}`, from, 'commonjs');
    if (compiled.size >= CACHE_SIZE) compiled.clear();
    compiled.set(key, module.exports);
  }
  return compiled.get(key);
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
async function loadOrigin({ via, specifier, from, path: steps }) {
  /** @type {any} */
  let value;
  try {
    if (via !== 'global' && !Module.isBuiltin(specifier)) guardEntry();
    if (via === 'global') value = Reflect.get(globalThis, specifier);
    else if (via === 'import') value = await evaluate('(name) => import(name)', from)(specifier);
    else
      value = Module.isBuiltin(specifier)
        ? require(specifier)
        : (await loadFile(specifier)).exports;
  } catch (error) {
    throw explain(error, specifier, true);
  }
  for (const step of steps) value = value?.[step];
  if (value !== undefined) return { value };
  const name = [specifier, ...steps.map(String)].join(' → ');
  const message = `The task uses ${name}, which a worker does not find there. Export it when the module loads, or pass it as an argument`;
  throw new NexusError('ERR_NEXUS_CAPTURE', message);
}

/** @param {string} file */
function loadOffloaded(file) {
  guardEntry();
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

module.exports = { evaluate, loadExport, loadOffloaded, loadOrigin };
