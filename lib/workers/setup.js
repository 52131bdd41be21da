'use strict';

// `Nexus.setup`: a function that runs here now, and once on each worker.

const { types } = require('node:util');
const { deepTraceHere, framesOf } = require('../call-site.js');
const { fileOf } = require('../capture/files.js');
const { checkFunction, checkOptions } = require('../checks.js');
const { settings } = require('../config.js');
const { invalidArgument } = require('../errors.js');
const registry = require('../setup/registry.js');
const { isPoolWorker, pools } = require('./pool.js');

/** @import { Trace } from '../call-site.js' */
/** @import { Setup } from '../setup/registry.js' */

/** @type {Map<string, number>} */
const counts = new Map();

/**
 * Names a call by the calls that led to it from the top of a module, and by how many came that way
 * before it. A worker that loads the module gets the same name.
 * @param {Trace} site
 */
function keyOf(site) {
  const frames = framesOf(site);
  const end = frames.findIndex(({ url, isDirect }) => !isDirect || url.startsWith('node:'));
  const way = frames
    .slice(0, end < 0 ? undefined : end)
    .map(({ url, line }) => `${fileOf(url)}:${line}`)
    .join('\n');
  counts.set(way, (counts.get(way) ?? 0) + 1);
  return `${counts.get(way)}\n${way}`;
}

/** @param {unknown} given */
function readPools(given) {
  if (given === undefined) return undefined;
  const found = Array.isArray(given) ? given.map((pool) => pools.get(pool)) : [undefined];
  if (found.includes(undefined))
    throw invalidArgument('pools', 'an array of pools from Nexus.pool', given);
  return /** @type {object[]} */ (found);
}

/**
 * @param {Setup} setup
 * @param {() => unknown} fn
 */
function runAndRecord(setup, fn) {
  let returned;
  try {
    returned = fn();
  } catch (error) {
    registry.withdraw(setup);
    throw error;
  }
  if (!types.isPromise(returned)) {
    registry.noteChanges(setup);
    registry.record(setup, 'returned', returned);
    return returned;
  }
  // Listening to the promise itself would hide its rejection from `unhandledRejection`.
  const followed = returned.then(
    (value) => {
      registry.noteChanges(setup);
      registry.record(setup, 'resolved', value);
      return value;
    },
    (error) => {
      registry.withdraw(setup);
      throw error;
    },
  );
  registry.record(setup, 'returned', followed);
  return followed;
}

/** @type {typeof import('../../index.js').setup} */
function setup(fn, options) {
  checkFunction('fn', fn);
  const given = checkOptions(options, ['dispose', 'pools']);
  const dispose = given.dispose === undefined ? undefined : checkFunction('dispose', given.dispose);
  const limited = readPools(given.pools);
  const site = deepTraceHere();
  const key = keyOf(site);
  if (isPoolWorker) return require('./thread/setups.js').setUpHere(fn, key, dispose);
  let added;
  try {
    registry.catchUp();
    added = registry.add({ fn, site }, { key, dispose, pools: limited });
  } catch (error) {
    // A test's mocks cannot be captured, and in this mode they need not be.
    if (!settings().sameThread) throw error;
    registry.refuseWorkers(error);
    return fn();
  }
  return /** @type {any} */ (runAndRecord(added, fn));
}

module.exports = { setup };
