'use strict';

const { checkInteger, checkOptions } = require('./checks.js');

/** @import { Configuration } from '../index.js' */
/** @typedef {Readonly<Required<Omit<Configuration, 'threads'>> & { threads?: number }>} Settings */

const MAX_THREADS = 255;

/** @type {{ [Key in keyof Configuration]-?: (name: string, value: unknown) => Settings[Key] }} */
const CHECKS = {
  threads: (name, value) => checkInteger(name, value, 1, MAX_THREADS),
  priority: (name, value) => checkInteger(name, value, 0, 19),
  maxQueue: (name, value) => checkInteger(name, value, 0, Infinity),
  maxQueueBytes: (name, value) => checkInteger(name, value, 1, Infinity),
};

function threadsFromEnvironment() {
  const text = process.env.NEXUS_THREADS;
  if (!text) return undefined;
  return CHECKS.threads('NEXUS_THREADS', /^\s*\d+\s*$/.test(text) ? Number(text) : text);
}

/** @type {Settings} */
let current = {
  threads: threadsFromEnvironment(),
  priority: 19,
  maxQueue: 1_000_000,
  maxQueueBytes: 2 ** 30,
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
