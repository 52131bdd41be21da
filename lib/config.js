'use strict';

// The settings of a pool, and those that hold for the whole process.

const { AsyncLocalStorage } = require('node:async_hooks');
const { sites, traceHere } = require('./call-site.js');
const {
  checkBoolean,
  checkDuration,
  checkFunction,
  checkInteger,
  checkModulePath,
  checkName,
  checkOptions,
  fromText,
} = require('./checks.js');
const { invalidArgument } = require('./errors.js');

/** @import { Configuration, PoolOptions } from '../index.js' */

/**
 * @template Options
 * @typedef {{ readonly [Key in keyof Options]-?: Exclude<Options[Key], undefined | URL> }} Filled
 */
/** @typedef {Filled<Omit<PoolOptions, 'threads'>> & { readonly threads: number | undefined }} PoolSettings */
/** @typedef {PoolSettings & Filled<Omit<Configuration, keyof PoolOptions>>} Settings */
/** @typedef {(name: string, value: any) => unknown} Check */

const MAX_THREADS = 255;
const RESOURCE_LIMITS = [
  'maxOldGenerationSizeMb',
  'maxYoungGenerationSizeMb',
  'codeRangeSizeMb',
  'stackSizeMb',
];

/**
 * @param {string} name
 * @param {unknown} value
 * @param {string} items What it has to hold.
 * @param {(item: any) => boolean} isItem
 */
function checkList(name, value, items, isItem) {
  if (Array.isArray(value) && value.every(isItem)) return [...value];
  throw invalidArgument(name, `an array of ${items}`, value);
}

/**
 * Gives a copy of an object, less its undefined values.
 * @param {string} name
 * @param {unknown} value
 * @param {Check} checkEntry
 */
function checkRecord(name, value, checkEntry) {
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw invalidArgument(name, 'an object', value);
  const entries = Object.entries(value).filter(([, entry]) => entry !== undefined);
  for (const [key, entry] of entries) checkEntry(key, entry);
  return Object.fromEntries(entries);
}

/**
 * Lets null stand for the default, since `configure` passes over undefined.
 * @param {Check} check
 * @returns {Check}
 */
const orNull = (check) => (name, value) => (value === null ? null : check(name, value));

/** @type {Record<keyof PoolOptions, Check>} */
const POOL_CHECKS = {
  name: checkName,
  threads: (name, value) => checkInteger(name, value, 1, MAX_THREADS),
  priority: (name, value) => checkInteger(name, value, 0, 19),
  maxQueue: (name, value) => checkInteger(name, value, 0, Infinity),
  maxQueueBytes: (name, value) => checkInteger(name, value, 1, Infinity),
  killAfter: checkDuration,
  idleTimeout: checkDuration,
  recycleAfter: (name, value) => checkInteger(name, value, 1, Infinity),
  resourceLimits: orNull((name, value) =>
    checkRecord(name, value, (key, limit) => {
      if (!RESOURCE_LIMITS.includes(key))
        throw invalidArgument(`A key of ${name}`, `one of ${RESOURCE_LIMITS.join(', ')}`, key);
      // With less stack than that, Node ends the process as the worker starts.
      if (!(Number.isFinite(limit) && limit >= 0.5))
        throw invalidArgument(`${name}.${key}`, 'at least 0.5 megabytes', limit);
    }),
  ),
  env: orNull((name, value) =>
    checkRecord(name, value, (key, text) => {
      if (typeof text !== 'string') throw invalidArgument(`${name}.${key}`, 'a string', text);
    }),
  ),
  execArgv: orNull((name, value) =>
    checkList(name, value, 'strings', (item) => typeof item === 'string'),
  ),
  preload: orNull(checkModulePath),
};

/** @param {any} type Zod's error classes do not inherit from `Error`, and answer `instanceof` themselves. */
function isErrorClass(type) {
  const answersItself = typeof type === 'function' && Object.hasOwn(type, Symbol.hasInstance);
  return answersItself || typeof type?.prototype?.message === 'string';
}

/** @type {Check} */
function checkTypes(name, value) {
  const names = new Set();
  return checkList(name, value, 'objects', (item) => Object(item) === item).map((item, index) => {
    const type = { ...checkOptions(item, ['name', 'class', 'encode', 'decode']) };
    for (const key of ['class', 'encode', 'decode'])
      checkFunction(`${name}[${index}].${key}`, type[key]);
    if (!type.class.prototype && !Object.hasOwn(type.class, Symbol.hasInstance))
      throw invalidArgument(`${name}[${index}].class`, 'a class', type.class);
    if (type.name !== undefined && names.has(checkName(`${name}[${index}].name`, type.name)))
      throw invalidArgument(`${name}[${index}].name`, 'different from the other names', type.name);
    names.add(type.name);
    return type;
  });
}

/** @type {Record<keyof Configuration, Check>} */
const CHECKS = {
  ...POOL_CHECKS,
  sameThread: checkBoolean,
  strict: checkBoolean,
  types: checkTypes,
  context: (name, value) =>
    checkList(
      name,
      value,
      'AsyncLocalStorage instances',
      (item) => item instanceof AsyncLocalStorage,
    ),
  errors: (name, value) => checkList(name, value, 'error classes', isErrorClass),
};

/** @param {string} name An environment variable that turns something on or off. */
function switchFromEnvironment(name) {
  const text = process.env[name]?.trim().toLowerCase() || '0';
  if (text === '1' || text === 'true') return true;
  if (text === '0' || text === 'false') return false;
  throw invalidArgument(name, '1 or 0', process.env[name]);
}

const { NEXUS_THREADS } = process.env;

/** @type {PoolSettings} */
const POOL_DEFAULTS = {
  name: 'default',
  threads: NEXUS_THREADS
    ? checkInteger('NEXUS_THREADS', fromText(NEXUS_THREADS), 1, MAX_THREADS)
    : undefined,
  priority: 5,
  maxQueue: 1_000_000,
  maxQueueBytes: 2 ** 30,
  killAfter: 1000,
  idleTimeout: Infinity,
  recycleAfter: Infinity,
  resourceLimits: null,
  env: null,
  execArgv: null,
  preload: null,
};

/** @type {Settings} */
let current = {
  ...POOL_DEFAULTS,
  sameThread: switchFromEnvironment('NEXUS_SAME_THREAD'),
  strict: switchFromEnvironment('NEXUS_STRICT'),
  types: [],
  context: [],
  errors: [],
};

/**
 * @param {object | undefined} options
 * @param {Record<string, Check>} checks
 */
function readOptions(options, checks) {
  const given = Object.entries(checkOptions(options, Object.keys(checks)));
  return Object.fromEntries(
    given.flatMap(([key, value]) => (value === undefined ? [] : [[key, checks[key](key, value)]])),
  );
}

/**
 * @param {PoolOptions | undefined} options
 * @param {string} name The pool's name if the options give none.
 * @returns {PoolSettings}
 */
function readPoolOptions(options, name) {
  return { ...POOL_DEFAULTS, name, ...readOptions(options, POOL_CHECKS) };
}

/** The settings in force. `configure` replaces the object, so a pool can tell by `!==`. */
function settings() {
  return current;
}

/** @type {typeof import('../index.js').configure} */
function configure(options) {
  const changes = readOptions(options, CHECKS);
  // The calling file tells where the storages and the classes come from.
  for (const list of [changes.context, changes.types]) if (list) sites.set(list, traceHere());
  current = { ...current, ...changes };
}

module.exports = { MAX_THREADS, configure, readPoolOptions, settings };
