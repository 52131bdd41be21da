'use strict';

// The names by which a job asks for code. They are all that it can say about it.

const { invalidArgument } = require('../errors.js');
const { PROBES } = require('../workers/index.js');

/** @param {unknown} name */
function checkModuleName(name) {
  if (typeof name === 'string' && /^\w[\w.-]{0,199}$/.test(name)) return name;
  const expected = 'up to 200 letters, digits, "_", "." and "-", as in --module NAME=FILE';
  throw invalidArgument('The name of a module', expected, name);
}

/**
 * What every object inherits is no export: `constructor` would lead a job to `Function`.
 * @param {string | symbol} name
 * @returns {name is string}
 */
function isExportName(name) {
  return typeof name === 'string' && !PROBES.includes(name) && !(name in Object.prototype);
}

module.exports = { checkModuleName, isExportName };
