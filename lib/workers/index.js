'use strict';

// The public ways to run JavaScript on a worker.

const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { traceHere } = require('../call-site.js');
const { parentScope } = require('../calls/control.js');
const { sources } = require('../capture/recipes.js');
const { checkFunction, checkOptions } = require('../checks.js');
const { invalidArgument } = require('../errors.js');
const { asResult } = require('./result.js');
const { readTransfer } = require('./transfer.js');
const { Work, start } = require('./work.js');

/** @import * as Public from '../../index.js' */
/** @import { Source } from '../capture/recipes.js' */
/** @import { Request } from './work.js' */

/** @type {WeakMap<Function, Request>} What calling each task does. */
const requests = new WeakMap();

/**
 * @param {Request} request
 * @param {unknown[]} args
 */
function begin(request, args) {
  const result = start(request, args);
  // As inline, a generator's failure waits for its reader, who may come later or never.
  if (request.work.isGenerator) result.catch(() => {});
  return result;
}

/**
 * @param {Request} request
 * @returns {any}
 */
function callable(request) {
  /** @param {unknown[]} args */
  const task = (...args) => begin(request, args);
  /** @param {Public.TaskCallOptions} given */
  task.with = (given) => {
    const { transfer, ...options } = checkOptions(given, ['signal', 'timeout', 'transfer']);
    const moved = transfer === undefined ? request.moved : readTransfer(transfer);
    return callable({ work: request.work, options: { ...request.options, ...options }, moved });
  };
  requests.set(task, request);
  sources.set(task, request.work.source);
  return task;
}

/** @param {Source} source */
function taskOf(source) {
  const name = 'fn' in source ? source.fn.name : source.name;
  return Object.defineProperty(callable({ work: new Work(source), options: {} }), 'name', {
    value: name,
  });
}

/**
 * The request that runs a function: a task's own, or a fresh one that captures anew.
 * @param {Function} fn
 * @returns {Request}
 */
function requestFor(fn) {
  return (
    requests.get(checkFunction('fn', fn)) ?? {
      work: new Work({ fn, site: traceHere() }),
      options: {},
    }
  );
}

/** @type {typeof Public.task} */
function task(fn, options) {
  const { scope } = checkOptions(options, ['scope']);
  if (scope !== undefined && Object(scope) !== scope)
    throw invalidArgument('scope', 'an object', scope);
  return requests.has(checkFunction('fn', fn))
    ? /** @type {any} */ (fn)
    : taskOf({ fn, scope, site: traceHere() });
}

/** @type {typeof Public.run} */
function run(fn, ...args) {
  try {
    return begin(requestFor(fn), args);
  } catch (error) {
    return asResult(Promise.reject(error));
  }
}

/** @param {unknown} location */
function readModulePath(location) {
  const text = location instanceof URL ? location.href : location;
  if (typeof text === 'string' && text.startsWith('file:')) return fileURLToPath(text);
  if (typeof text === 'string' && path.isAbsolute(text)) return text;
  const expected =
    "an absolute path or a file: URL, such as require.resolve('./x') or new URL('./x.js', import.meta.url)";
  throw invalidArgument('The module', expected, location);
}

/** Asked of any object by `await`, `JSON.stringify` and test runners. They are never exports. */
const PROBES = ['then', 'toJSON', 'constructor', '__esModule', 'asymmetricMatch', '$$typeof'];

/** @type {typeof Public.offload} */
function offload(location) {
  const file = readModulePath(location);
  /** @type {Map<string, Function>} */
  const tasks = new Map();
  // The module is never loaded on this thread, so its exports are not known here.
  const proxy = new Proxy(/** @type {any} */ ({}), {
    get(target, name) {
      if (typeof name === 'symbol' || PROBES.includes(name)) return target[name];
      if (!tasks.has(name)) tasks.set(name, taskOf({ file, name }));
      return tasks.get(name);
    },
  });
  sources.set(proxy, { file });
  return proxy;
}

/** @type {AbortSignal | undefined} */
let neverAborted;

/** @type {typeof Public.current} */
const current = Object.freeze({
  get signal() {
    neverAborted ??= new AbortController().signal;
    return parentScope.getStore()?.signal ?? neverAborted;
  },
});

module.exports = { PROBES, current, offload, requestFor, run, task, taskOf };
