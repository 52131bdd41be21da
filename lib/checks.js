'use strict';

// Checks of arguments and options. Each gives the value back, or throws an error that names it.

const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { excerpt, invalidArgument, misuse } = require('./errors.js');
const { MAX_DELAY } = require('./timers.js');

/**
 * @param {string} name
 * @param {unknown} value
 * @param {number} least
 * @param {number} most `Infinity` also admits `Infinity`.
 * @returns {number}
 */
function checkInteger(name, value, least, most) {
  if (typeof value === 'number' && Math.floor(value) === value && value >= least && value <= most) {
    return value;
  }
  const range = most === Infinity ? `of at least ${least}` : `from ${least} to ${most}`;
  throw invalidArgument(name, `an integer ${range}`, value);
}

/**
 * The number in a flag or an environment variable. Anything else stays, for a check to quote.
 * @param {unknown} value
 * @returns {any}
 */
function fromText(value) {
  return typeof value === 'string' && /^\s*(\d+|Infinity)\s*$/.test(value) ? Number(value) : value;
}

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {number}
 */
function checkDuration(name, value) {
  if (typeof value === 'number' && value >= 0 && (value <= MAX_DELAY || value === Infinity)) {
    return value;
  }
  throw invalidArgument(name, `milliseconds from 0 to ${MAX_DELAY}, or Infinity`, value);
}

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {boolean}
 */
function checkBoolean(name, value) {
  if (typeof value === 'boolean') return value;
  throw invalidArgument(name, 'true or false', value);
}

/**
 * @template T
 * @param {string} name
 * @param {T} value
 */
function checkFunction(name, value) {
  if (typeof value === 'function') return value;
  throw invalidArgument(name, 'a function', value);
}

/**
 * The name of a pool or a task, which messages and metrics show.
 * @param {string} name
 * @param {unknown} value
 */
function checkName(name, value) {
  if (typeof value === 'string' && value.length > 0 && value.length <= 200) return value;
  throw invalidArgument(name, 'a string of 1 to 200 characters', value);
}

/**
 * @param {string} name
 * @param {unknown} location
 * @returns {string} The absolute path of a module that workers are to load.
 */
function checkModulePath(name, location) {
  const text = location instanceof URL ? location.href : location;
  if (typeof text === 'string' && text.startsWith('file:')) return fileURLToPath(text);
  if (typeof text === 'string' && path.isAbsolute(text)) return text;
  const expected =
    "an absolute path or a file: URL, such as require.resolve('./x') or new URL('./x.js', import.meta.url)";
  throw invalidArgument(name, expected, location);
}

/**
 * @template {object} T
 * @param {T | null | undefined} options
 * @param {readonly string[]} [known] If given, any other key is an error.
 * @returns {Partial<T>}
 */
function checkOptions(options, known) {
  if (options === undefined || options === null) return {};
  if (typeof options !== 'object') throw invalidArgument('options', 'an object', options);
  const unknown = known && Object.keys(options).find((key) => !known.includes(key));
  if (known && unknown !== undefined) {
    const message = `There is no option "${excerpt(unknown)}". The options are ${known.join(', ')}`;
    throw misuse(message);
  }
  return options;
}

module.exports = {
  checkBoolean,
  checkDuration,
  checkFunction,
  checkInteger,
  checkModulePath,
  checkName,
  checkOptions,
  fromText,
};
