'use strict';

// Runs the main thread's set-ups on this worker: in order, once each, and before the next task.

const { types } = require('node:util');
const { holders } = require('../../capture/counterparts.js');
const { NexusError } = require('../../errors.js');
const { Report } = require('../shared/protocol.js');
const { Queue } = require('../shared/queue.js');
const { Instance, forgetModuleData } = require('./instance.js');
const { explainFailure, setupsRun } = require('./lost-setup.js');
const { onCommand, send, setup: worker } = require('./parent.js');
const { inWorkerScope } = require('./preload-failures.js');
const { onStop } = require('./shutdown.js');

/** @import { Holdings } from '../../capture/counterparts.js' */
/** @import { Step } from '../../setup/registry.js' */
/** @import { Portable } from '../shared/protocol.js' */
/** @typedef {Omit<Step, 'parcels'> & { parcels: Portable[] }} Delivered */

/** @type {Delivered[]} The first may be under way. */
let pending = [];
/** @type {Set<number>} */
const withdrawn = new Set();
/** @type {Map<number, { instance: Instance, parcels: Portable[], site: string }>} */
const loaded = new Map();
/**
 * The set-ups that have run, by key. One has an `instance` if its copy ran, and `fn` if a module that
 * this worker loaded called `Nexus.setup` first.
 * @type {Map<string, { returned: unknown, instance?: Instance, fn?: Function }>}
 */
const results = new Map();
/** @type {Promise<void> | undefined} */
let running;
/** @type {{ id: number, error: NexusError } | undefined} */
let failure;

onCommand('setup', ({ step }) => {
  if (step.action === 'withdraw') withdrawn.add(step.id);
  else pending.push(step);
});

/**
 * @param {Function | undefined} dispose
 * @param {unknown} returned
 */
function disposeLater(dispose, returned) {
  if (!dispose) return;
  onStop(async () => {
    try {
      await dispose(types.isPromise(returned) ? await returned : returned);
    } catch (error) {
      // The other set-ups still have to be disposed of.
      const message = `The dispose function of a set-up failed on a worker: ${Object(error).message ?? error}`;
      process.emitWarning(message, { code: 'NEXUS_DISPOSE_FAILED', detail: Object(error).stack });
    }
  });
}

/** @param {Delivered} step */
async function run({ id, parcels, site = '', line = '', key, dispose, changesModules }) {
  const instance = new Instance({ isSetup: true, changesModules });
  loaded.set(id, { instance, parcels, site });
  await instance.load(parcels);
  /** @type {Holdings} */
  const holdings = { table: instance.table, variables: instance.variables };
  // The step that brings the types has done its work by loading.
  if (key === undefined) return void holders.set(id, { id, site, holdings });
  let result = results.get(key);
  const isFirst = !result;
  if (result?.fn) require('./adopt.js').adopt(instance, result.fn, false);
  result ??= { returned: instance.fn.call(undefined), instance };
  results.set(key, result);
  holdings.returned = result.returned;
  if (types.isPromise(result.returned)) holdings.resolved = await result.returned;
  if (isFirst && dispose !== undefined) disposeLater(instance.table[dispose], result.returned);
  holders.set(id, { id, site, holdings });
  setupsRun.push({ id, site: line, usage: instance.usage });
  forgetModuleData();
}

async function runPending() {
  for (; pending.length > 0; pending = pending.slice(1)) {
    const [step] = pending;
    const known = loaded.get(step.id);
    try {
      if (withdrawn.has(step.id)) continue;
      if (!known) await run(step);
      else
        await known.instance.load(
          Object.assign(known, { parcels: [...known.parcels, ...step.parcels] }).parcels,
        );
    } catch (cause) {
      if (withdrawn.has(step.id)) continue;
      const { instance } = loaded.get(step.id) ?? {};
      if (instance) await explainFailure(instance.usage);
      const what =
        step.action === 'run' && step.key === undefined ? 'types configured' : 'Nexus.setup';
      const message = `The ${what} at ${known?.site ?? step.site} failed on a worker: ${Object(cause).message ?? String(cause)}`;
      failure = { id: step.id, error: new NexusError('ERR_NEXUS_SETUP', message, { cause }) };
      break;
    }
  }
}

/** Whether a task may run at once, as far as set-ups go. */
function isSetUp() {
  return pending.length === 0;
}

/** Rejects if a set-up has failed here. */
async function finishSetups() {
  while (pending.length > 0 && !failure) {
    running ??= inWorkerScope(runPending).finally(() => {
      running = undefined;
    });
    await running;
  }
  if (!failure) return;
  // Half a set-up cannot be undone. Once the calls that wait have heard why, a new worker tries again.
  if (new Queue(worker.queue).length === 0) send(Report.SPENT, 0);
  throw failure.error;
}

/**
 * What `Nexus.setup` does on a worker, where a module that it loads calls that.
 * @param {() => unknown} fn
 * @param {string} key
 * @param {Function | undefined} dispose
 * @returns {any}
 */
function setUpHere(fn, key, dispose) {
  const known = results.get(key);
  if (known?.instance) require('./adopt.js').adopt(known.instance, fn, true);
  if (known) return known.returned;
  const returned = fn();
  results.set(key, { returned, fn });
  disposeLater(dispose, returned);
  return returned;
}

module.exports = { finishSetups, isSetUp, setUpHere };
