'use strict';

// The public ways to run JavaScript on a worker. A function whose name ends in `On` takes the pool
// first, and the default pool's functions pass none.

const { traceHere } = require('../call-site.js');
const { parentScope } = require('../calls/control.js');
const { callOptions, sources } = require('../capture/recipes.js');
const {
  checkFunction,
  checkInteger,
  checkModulePath,
  checkName,
  checkOptions,
} = require('../checks.js');
const { invalidArgument, misuse } = require('../errors.js');
const { addresses } = require('../values/handles.js');
const { asResult } = require('./result.js');
const { readTransfer } = require('./transfer.js');
const { Work, start } = require('./work.js');

/** @import * as Public from '../../index.js' */
/** @import { Source } from '../capture/recipes.js' */
/** @import { Pool } from './pool.js' */
/** @import { Request } from './work.js' */
/** @typedef {Pick<Request, 'pool' | 'name' | 'semaphore'>} Placement Where a task runs, and within what limit. */

/** @type {WeakMap<object, Request>} What calling each task does. */
const requests = new WeakMap();
/** @type {WeakMap<object, Placement & { file: string }>} The same for each offloaded module. */
const modules = new WeakMap();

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
 * @param {Public.TaskCallOptions} given
 * @returns {Request}
 */
function withOptions(request, given) {
  if (Object.hasOwn(checkOptions(given), 'priority')) {
    throw misuse(
      'A call has no option "priority", which is the niceness of a pool\'s threads. ' +
        'To let a call go before others that wait, give it an "urgency"',
    );
  }
  const known = ['signal', 'timeout', 'transfer', 'urgency'];
  const { transfer, urgency = request.urgency, ...options } = checkOptions(given, known);
  if (urgency !== undefined && !Number.isFinite(urgency))
    throw invalidArgument('urgency', 'a finite number', urgency);
  const moved = transfer === undefined ? request.moved : readTransfer(transfer);
  return { ...request, options: { ...request.options, ...options }, moved, urgency };
}

/**
 * @param {Request} request
 * @returns {any}
 */
function callable(request) {
  /** @param {unknown[]} args */
  const task = (...args) => begin(request, args);
  /** @param {Public.TaskCallOptions} given */
  task.with = (given) => callable(withOptions(request, given));
  requests.set(task, request);
  sources.set(task, request.work.source);
  callOptions.set(task, request.options);
  return task;
}

/**
 * @param {Request} request
 * @param {string} name
 */
function namedTask(request, name) {
  return Object.defineProperty(callable(request), 'name', { value: name });
}

/**
 * @param {Source} source
 * @param {Placement} [placement]
 */
function taskOf(source, placement) {
  const work = new Work(source);
  return namedTask({ work, options: {}, ...placement }, placement?.name ?? work.name);
}

/**
 * Checks a task's `name` and `concurrency`. What is not given is left out.
 * @param {Pool | undefined} pool
 * @param {{ name?: unknown, concurrency?: unknown }} options
 * @returns {Placement}
 */
function readPlacement(pool, { name, concurrency }) {
  /** @type {Placement} */
  const placement = pool ? { pool } : {};
  if (name !== undefined) placement.name = checkName('name', name);
  if (concurrency !== undefined) {
    const { Semaphore } = require('./semaphore.js');
    placement.semaphore = new Semaphore(checkInteger('concurrency', concurrency, 1, Infinity));
  }
  return placement;
}

/** @param {Function} fn */
function checkMovable(fn) {
  if (!addresses.has(checkFunction('fn', fn))) return fn;
  throw misuse('A handle from Nexus.onMain runs on the main thread. Call it, or call it in a task');
}

/**
 * The request that runs a function: a task's own, or a fresh one that captures anew.
 * @param {Function} fn
 * @param {Pool} [pool] It takes the place of a task's own pool.
 * @returns {Request}
 */
function requestFor(fn, pool) {
  const own = requests.get(checkMovable(fn));
  if (own) return pool ? { ...own, pool } : own;
  return { work: new Work({ fn, site: traceHere() }), options: {}, pool };
}

/**
 * @param {Pool | undefined} pool
 * @param {Function} fn
 * @param {Public.TaskOptions} [given]
 */
function taskOn(pool, fn, given) {
  const options = checkOptions(given, ['scope', 'name', 'concurrency']);
  const { scope } = options;
  if (scope !== undefined && Object(scope) !== scope)
    throw invalidArgument('scope', 'an object', scope);
  const placement = readPlacement(pool, options);
  const own = requests.get(checkMovable(fn));
  if (!own) return taskOf({ fn, scope, site: traceHere() }, placement);
  if (Object.keys(placement).length === 0) return fn;
  return namedTask({ ...own, ...placement }, placement.name ?? fn.name);
}

/**
 * @param {Pool | undefined} pool
 * @param {Function} fn
 * @param {unknown[]} args
 */
function runOn(pool, fn, args) {
  try {
    return begin(requestFor(fn, pool), args);
  } catch (error) {
    return asResult(Promise.reject(error));
  }
}

/** Asked of any object by `await`, `JSON.stringify` and test runners. They are never exports. */
const PROBES = ['then', 'toJSON', 'constructor', '__esModule', 'asymmetricMatch', '$$typeof'];

/**
 * @param {Pool | undefined} pool
 * @param {string | URL} location
 * @param {Public.OffloadOptions} [options]
 * @returns {any}
 */
function offloadOn(pool, location, options) {
  const file = checkModulePath('The module', location);
  const placement = readPlacement(pool, checkOptions(options, ['name', 'concurrency']));
  /** @type {Map<string, Function>} */
  const tasks = new Map();
  // The module is never loaded on this thread, so its exports are not known here.
  const proxy = new Proxy(/** @type {any} */ ({}), {
    get(target, name) {
      if (typeof name === 'symbol' || PROBES.includes(name)) return target[name];
      if (!tasks.has(name)) {
        const fullName = placement.name && `${placement.name}.${name}`;
        tasks.set(name, taskOf({ file, name }, { ...placement, name: fullName }));
      }
      return tasks.get(name);
    },
  });
  sources.set(proxy, { file });
  modules.set(proxy, { ...placement, file });
  return proxy;
}

/** @type {typeof Public.task} */
const task = (fn, options) => taskOn(undefined, fn, options);
/** @type {typeof Public.run} */
const run = (fn, ...args) => runOn(undefined, fn, args);
/** @type {typeof Public.offload} */
const offload = (location, options) => offloadOn(undefined, location, options);

/** @type {AbortSignal | undefined} */
let neverAborted;

/** @type {typeof Public.current} */
const current = Object.freeze({
  get signal() {
    neverAborted ??= new AbortController().signal;
    const scope = parentScope.getStore();
    return scope?.ownSignal ?? scope?.signal ?? neverAborted;
  },
});

module.exports = {
  PROBES,
  current,
  modules,
  offload,
  offloadOn,
  readPlacement,
  requestFor,
  requests,
  run,
  runOn,
  task,
  taskOf,
  taskOn,
};
