'use strict';

const path = require('node:path');
const { fileURLToPath } = require('node:url');
const {
  checkBoolean,
  checkDuration,
  checkInteger,
  checkOptions,
  fromText,
} = require('../checks.js');
const { invalidArgument } = require('../errors.js');
const { addon } = require('../native/addon.js');

/** @typedef {ReturnType<typeof readOptions>} Settings */

const MAX_INSTANCES = 1024;
const KNOWN = ['port', 'host', 'instances', 'startTimeout', 'drainTimeout', 'signals'];

/**
 * Links stay in the path, so that a reload follows one that now leads to a new release.
 * @param {unknown} location
 */
function readFile(location) {
  const text = location instanceof URL ? location.href : location;
  if (typeof text === 'string' && text.startsWith('file:')) return fileURLToPath(text);
  if (typeof location === 'string' && location !== '') return path.resolve(location);
  const expected = "the path of the app's file, such as require.resolve('./app')";
  throw invalidArgument('The module', expected, location);
}

/** @param {unknown} given */
function readPort(given) {
  const [name, value] = given === undefined ? ['PORT', process.env.PORT || 3000] : ['port', given];
  // `{ port: process.env.PORT }` is a string.
  return checkInteger(name, fromText(value), 0, 65535);
}

/** @param {unknown} host */
function readHost(host) {
  if (host === undefined || (typeof host === 'string' && host !== '')) return host;
  throw invalidArgument('host', 'an address or a host name', host);
}

/**
 * @param {unknown} location
 * @param {import('../../index.js').ServeOptions | undefined} given
 */
function readOptions(location, given) {
  const options = checkOptions(given, KNOWN);
  const instances = options.instances ?? Math.min(addon.availableCores(), MAX_INSTANCES);
  return {
    file: readFile(location),
    port: readPort(options.port),
    host: readHost(options.host),
    instances: checkInteger('instances', instances, 1, MAX_INSTANCES),
    startTimeout: checkDuration('startTimeout', options.startTimeout ?? 60_000),
    drainTimeout: checkDuration('drainTimeout', options.drainTimeout ?? 10_000),
    signals: checkBoolean('signals', options.signals ?? true),
  };
}

module.exports = { readOptions };
