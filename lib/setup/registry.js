'use strict';

// The set-ups of this thread, as steps for workers to follow in order. It loads with the pool, and
// leaves the parser and the inspector alone until there is a set-up or a type.

const { framesOf, sites } = require('../call-site.js');
const { enter, holders, share, watchInput } = require('../capture/counterparts.js');
const { fileOf } = require('../capture/files.js');
const { settings } = require('../config.js');
const { misuse } = require('../errors.js');

/** @import { Closure } from '../capture/closure.js' */
/** @import { Holder } from '../capture/counterparts.js' */
/** @import { InlineSource } from '../capture/recipes.js' */
/** @import { Parcel } from '../values/tags.js' */

/**
 * - `run` loads a set-up and calls it.
 * - `extend` gives it the variables that had no value when it was captured.
 * - `withdraw` takes back one that failed on this thread.
 * @typedef {object} Step
 * @property {'run' | 'extend' | 'withdraw'} action
 * @property {number} id
 * @property {Parcel[]} parcels
 * @property {string} [site] Its file and line, for messages.
 * @property {string} [line] The same as V8 has them, counted from 0.
 * @property {string | undefined} [key] It is the same for the same call on every thread.
 * @property {number | undefined} [dispose] An entry of its table.
 * @property {boolean} [changesModules] Whether it may have changed the data that it got from modules.
 */

/** @typedef {{ closure: Closure, holder: Holder, pools: readonly object[] | undefined, step: Step }} Setup */

const MAX_SETUPS = 10_000;

/** @type {{ step: Step, pools: readonly object[] | undefined }[]} */
const steps = [];
/** @type {Setup[]} Those that wait for variables. */
let incomplete = [];
/** Whether such a variable may have got its value since the last look. */
let isStale = false;
/** @type {readonly unknown[]} The setting that workers have been given. */
let knownTypes = [];
/** @type {{ error: unknown } | undefined} Why a set-up that ran in `sameThread` mode cannot go to workers. */
let refusal;
let nextId = 1;

/**
 * Captures a set-up, and makes it the next step.
 * @param {InlineSource} source
 * @param {{ key?: string, dispose?: Function | undefined, pools?: readonly object[] | undefined }} options
 * @returns {Setup}
 */
function add(source, { key, dispose, pools }) {
  if (nextId > MAX_SETUPS)
    throw misuse(
      `There are over ${MAX_SETUPS} set-ups, and each is kept for new workers. Call Nexus.setup as the app starts, and not for each request`,
    );
  const { Closure } = require('../capture/closure.js');
  const closure = new Closure(source, { isSetup: true, isTypes: source.bound !== undefined });
  const disposeEntry = dispose && closure.part(() => closure.entry(dispose));
  const { url = '', line = 0, column = 0 } = framesOf(source.site)[0] ?? {};
  const original = require('../capture/source-maps.js').originalPlace(url, line, column);
  const site = `${original.file}:${original.line + 1}`;
  const id = nextId++;
  const holdings = { table: closure.table, variables: closure.copier.variables };
  const holder = { id, site, holdings };
  holders.set(id, holder);
  for (const [index, recipe] of closure.recipes.entries()) {
    const value = /** @type {any} */ (closure.table[index]);
    const isClass =
      recipe.kind === 'code' &&
      (recipe.isClass || Reflect.ownKeys(value.prototype ?? {}).length > 1);
    if (!pools && (isClass || recipe.kind === 'symbol')) share(holder, index);
  }
  /** @type {Step} */
  const step = {
    action: 'run',
    id,
    site,
    line: `${fileOf(url)}:${line}`,
    key,
    dispose: disposeEntry,
    parcels: [...closure.parcels],
    changesModules: true,
  };
  const setup = { closure, holder, pools, step };
  steps.push({ step, pools });
  if (closure.copier.unset.length > 0) incomplete.push(setup);
  return setup;
}

/**
 * Makes what a set-up gave, and what it put into its variables, known to later captures.
 * @param {Setup} setup
 * @param {'returned' | 'resolved'} name
 * @param {unknown} value
 */
function record({ closure, holder }, name, value) {
  const { isPlainData } = require('../capture/search.js');
  /** @param {object} each */
  const isCopied = (each) => closure.copied?.has(each) === true;
  holder.holdings[name] = value;
  enter(holder, [name], value, (each) =>
    each === globalThis || each === process ? 'stop' : 'enter',
  );
  /** @param {any} each Data is copied as the task finds it. Only what the set-up made cannot be. */
  const judge = (each) => {
    if (closure.has(each)) return 'stop';
    return isCopied(each) || (typeof each === 'object' && isPlainData(each)) ? 'pass' : 'enter';
  };
  holder.holdings.variables.forEach((variables, index) => {
    for (const [key, each] of Object.entries(variables)) {
      enter(holder, ['variables', index, key], each, judge);
      if (each !== value && isCopied(Object(each)))
        watchInput(Object(each), (part) => part !== value && isCopied(part));
    }
  });
  require('../capture/origins.js').reindexOwnModules();
  isStale = true;
}

/** @param {Setup} setup One that has run to its end. */
function noteChanges({ closure, step }) {
  const { snapshotOf } = require('../values/snapshot.js');
  step.changesModules = closure.recipes.some((recipe, index) => {
    const before = recipe.kind === 'export' && recipe.snapshot;
    return (
      before && Buffer.compare(before, snapshotOf(closure.table[index]) ?? Buffer.alloc(0)) !== 0
    );
  });
}

/** @param {Setup} setup */
function withdraw(setup) {
  const { id } = setup.holder;
  holders.delete(id);
  incomplete = incomplete.filter((each) => each !== setup);
  steps.push({ step: { action: 'withdraw', id, parcels: [] }, pools: setup.pools });
}

/** @param {unknown} error */
function refuseWorkers(error) {
  refusal ??= { error };
}

/** Workers get the types by a set-up of ours. */
function addTypes() {
  const { types } = settings();
  if (types.length + knownTypes.length > 0) {
    // The functions come first, since their files tell where the classes are from.
    const list = types.map(({ encode, decode, name, class: type }) => ({
      encode,
      decode,
      name,
      class: type,
    }));
    const bound = {
      file: require.resolve('../values/types.js'),
      name: 'inheritTypes',
      variables: { types: list },
    };
    add({ fn: addTypes, site: sites.get(types), bound }, {});
  }
  knownTypes = types;
}

/** Takes in the types and the variables that have come since the last time. */
function catchUp() {
  if (knownTypes !== settings().types) addTypes();
  if (!isStale) return;
  for (const { closure, holder, pools } of incomplete) {
    const known = closure.parcels.length;
    closure.copier.captureLate();
    const parcels = closure.parcels.slice(known);
    if (parcels.length > 0)
      steps.push({ step: { action: 'extend', id: holder.id, parcels }, pools });
  }
  incomplete = incomplete.filter(({ closure }) => closure.copier.unset.length > 0);
  isStale = false;
}

/** All the steps so far. */
function currentSteps() {
  if (refusal) throw refusal.error;
  catchUp();
  return steps;
}

module.exports = { add, catchUp, currentSteps, noteChanges, record, refuseWorkers, withdraw };
