'use strict';

// The main thread's values behind the handles, and calling them.

const { types } = require('node:util');
const { NexusError, misuse } = require('../../errors.js');
const { reviveHandle } = require('../../values/handles.js');
const { REPORTER } = require('../shared/protocol.js');

/** @import { Address, Anchor } from '../../values/handles.js' */
/** @typedef {Anchor & { target?: unknown }} Registered */

/** @type {Map<Anchor['id'], WeakRef<Registered>>} */
const byId = new Map();
/** @type {Map<string, Registered | null>} Null marks a line that made several handles. */
const bySite = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ id) => byId.delete(id));
let nextId = 1;

/** The id of a handle that every thread has, through which the app hears of a lost failure. */
const WARN = 'warn';
const MAX_WARNINGS = 100;
/** @type {Set<string>} */
const warned = new Set();

/**
 * @param {string} title That of the handle whose call failed. Each is warned of once.
 * @param {string} message
 * @param {string} [detail]
 */
function warnOfFailure(title, message, detail) {
  if (warned.has(title) || warned.size >= MAX_WARNINGS) return;
  warned.add(title);
  const warning = `A call to ${title} failed, and nothing awaits it: ${message}`;
  process.emitWarning(warning, { code: 'NEXUS_ON_MAIN_FAILED', detail });
}
bySite.set(WARN, { id: WARN, target: warnOfFailure });

/** Whether a task could call back to this thread at all. */
function hasTargets() {
  return nextId > 1;
}

/**
 * @param {unknown} target
 * @param {string | undefined} site See `topLevelSite`.
 * @returns {Anchor}
 */
function register(target, site) {
  const anchor = { id: nextId++, target };
  byId.set(anchor.id, new WeakRef(anchor));
  collected.register(anchor, anchor.id);
  if (site) bySite.set(site, bySite.has(site) ? null : anchor);
  return anchor;
}

/**
 * @param {Anchor['id']} id
 * @returns {Registered} It has no target if this thread knows none.
 */
function anchorOf(id) {
  if (id === REPORTER) return { id, target: require('../../setup/reporter.js').reporter };
  return (typeof id === 'string' ? bySite.get(id) : byId.get(id)?.deref()) ?? { id };
}

/** @param {Anchor['id']} id */
function missingTarget(id) {
  if (typeof id === 'number')
    return new NexusError(
      'ERR_NEXUS_INVALID_STATE',
      'The handle outlived the call that brought it',
    );
  const trouble = bySite.has(id) ? 'made several handles' : 'has not run';
  return misuse(
    `A worker ran the Nexus.onMain at ${id}, which ${trouble} on the main thread. ` +
      'Load that module there too, or pass the handle to the task as an argument',
  );
}

/**
 * @param {Address} address
 * @param {unknown[]} args
 * @returns {unknown}
 */
function callTarget({ anchor, path }, args) {
  /** @type {any} */
  let holder;
  let fn = /** @type {Registered} */ (anchor).target;
  if (fn === undefined) throw missingTarget(anchor.id);
  for (const key of path) {
    holder = fn;
    fn = holder?.[key];
  }
  if (typeof fn !== 'function') {
    const what = path.length > 0 ? `has no method "${path.join('.')}"` : 'is not a function';
    throw misuse(`The object that was given to Nexus.onMain ${what}`);
  }
  const result = Reflect.apply(fn, holder, args);
  if (holder === undefined || isLazy(result)) return result;
  // Loggers and clients return `this`. It stays here, and the caller gets its handle.
  /** @param {unknown} value */
  const orHandle = (value) =>
    value === holder ? reviveHandle(anchor.id, path.slice(0, -1)) : value;
  return types.isPromise(result) ? result.then(orHandle) : orHandle(result);
}

/**
 * Whether a result may do its work only once it is awaited, as a query builder does.
 * @param {any} result
 */
function isLazy(result) {
  return typeof result?.then === 'function' && !types.isPromise(result);
}

module.exports = { WARN, anchorOf, callTarget, hasTargets, isLazy, register };
