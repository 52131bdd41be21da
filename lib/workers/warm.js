'use strict';

// `Nexus.warm`: everything that a first call would wait for, done ahead of it on every worker.

const { readControl } = require('../calls/control.js');
const { invalidArgument } = require('../errors.js');
const { modules, requests } = require('./index.js');
const { defaultPool } = require('./pool.js');
const { Work } = require('./work.js');

/** @import { Pool } from './pool.js' */
/** @import { Request } from './work.js' */

/** A worker runs these for real, since an offloaded module has no task to load before it is used. */
const LOADER = require.resolve('./thread/warm-up.js');
const loadModule = new Work({ file: LOADER, name: 'loadModule' });
const nothing = new Work({ file: LOADER, name: 'nothing' });

/**
 * @param {Pool} pool
 * @param {Request} request
 * @param {unknown[]} [args] With these the task is called, and without them it is only loaded.
 */
function onEveryWorker(pool, { work, name }, args) {
  const request = { work, name, options: {}, isWarmUp: true };
  const control = readControl({ signal: null });
  if (!pool.isLocal) return pool.dispatcher.warm(request, args, control);
  return args ? require(LOADER)[work.name](...args) : pool.submit(request, [], control);
}

/**
 * @param {Pool | undefined} pool It is started even if no target runs on it.
 * @param {any[]} targets
 */
async function warmOn(pool, targets) {
  const steps = targets.map((target, index) => {
    const request = requests.get(target);
    if (request) return { pool: request.pool ?? pool ?? defaultPool, request, args: undefined };
    const module = modules.get(target);
    if (!module)
      throw invalidArgument(
        `arguments[${index}]`,
        'a task, an offloaded module or a route',
        target,
      );
    const loading = { work: loadModule, options: {} };
    return { pool: module.pool ?? pool ?? defaultPool, request: loading, args: [module.file] };
  });
  const used = new Set(steps.map((step) => step.pool));
  if (pool || used.size === 0) used.add(pool ?? defaultPool);
  const starts = [...used].map((each) => ({
    pool: each,
    request: { work: nothing, options: {} },
    args: [],
  }));
  const all = [...starts, ...steps];
  await Promise.all(all.map(async (step) => onEveryWorker(step.pool, step.request, step.args)));
}

/** @type {typeof import('../../index.js').warm} */
const warm = (...targets) => warmOn(undefined, targets);

module.exports = { warm, warmOn };
