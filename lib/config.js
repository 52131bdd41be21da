'use strict';

const { AsyncLocalStorage } = require('node:async_hooks');
const { checkDuration, checkInteger, checkOptions, fromText } = require('./checks.js');
const { invalidArgument } = require('./errors.js');

/** @import { Configuration } from '../index.js' */
/** @typedef {Readonly<Required<Omit<Configuration, 'threads'>> & { threads?: number }>} Settings */

const MAX_THREADS = 255;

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

/** @type {{ [Key in keyof Configuration]-?: (name: string, value: unknown) => Settings[Key] }} */
const CHECKS = {
  threads: (name, value) => checkInteger(name, value, 1, MAX_THREADS),
  priority: (name, value) => checkInteger(name, value, 0, 19),
  maxQueue: (name, value) => checkInteger(name, value, 0, Infinity),
  maxQueueBytes: (name, value) => checkInteger(name, value, 1, Infinity),
  killAfter: checkDuration,
  context: (name, value) =>
    checkList(
      name,
      value,
      'AsyncLocalStorage instances',
      (item) => item instanceof AsyncLocalStorage,
    ),
  errors: (name, value) =>
    checkList(name, value, 'error classes', (item) => typeof item?.prototype?.message === 'string'),
};

function threadsFromEnvironment() {
  const text = process.env.NEXUS_THREADS;
  if (!text) return undefined;
  return CHECKS.threads('NEXUS_THREADS', fromText(text));
}

/** @type {Settings} */
let current = {
  threads: threadsFromEnvironment(),
  priority: 19,
  maxQueue: 1_000_000,
  maxQueueBytes: 2 ** 30,
  killAfter: 1000,
  context: [],
  errors: [],
};

/** The settings in force. `configure` replaces the object, so a pool can tell by `!==`. */
function settings() {
  return current;
}

/** @type {typeof import('../index.js').configure} */
function configure(options) {
  const given = Object.entries(checkOptions(options, Object.keys(CHECKS)));
  const changes = given
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, CHECKS[/** @type {keyof Configuration} */ (key)](key, value)]);
  current = { ...current, ...Object.fromEntries(changes) };
}

module.exports = { MAX_THREADS, configure, settings };
