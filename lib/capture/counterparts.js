'use strict';

// What the set-ups hold. A task that captures any of it gets the worker's counterpart, which it
// finds by the same path from the same set-up.

const { types } = require('node:util');
const { snapshotOf } = require('../values/snapshot.js');

/** @import { Place } from './recipes.js' */

/**
 * All that can be reached from a set-up, in the same shape on every thread.
 * @typedef {object} Holdings
 * @property {unknown[]} table That of its closure.
 * @property {Record<string, unknown>[]} variables The outer variables of each function in `table`.
 * @property {unknown} [returned]
 * @property {unknown} [resolved] What `returned` came to, if that is a promise.
 */

/**
 * @typedef {object} Holder
 * @property {number} id
 * @property {string} site Its file and line.
 * @property {Holdings} holdings
 */

/** @typedef {{ holder: Holder, from: Route | undefined, step: Place['path'][0] }} Route */

/** The most objects that are entered for one set-up, nearest first. */
const MAX_OBJECTS = 20_000;
const MAX_MEMBERS = 5 * MAX_OBJECTS;
const SKIPPED = ['prototype', 'constructor', 'arguments', 'caller'];

/** @type {Map<number, Holder>} */
const holders = new Map();
/** @type {WeakMap<object, Route>} */
const routes = new WeakMap();
/** @type {Map<symbol, Route>} */
const symbolRoutes = new Map();

/**
 * Data that a set-up captured, and that its result may hold too.
 * @typedef {{ value: unknown, snapshot: Uint8Array, isChanged: boolean, checked: number }} Input
 * @type {WeakMap<object, Input>} For each object, the variable's value that it is part of.
 */
const inputs = new WeakMap();
let captures = 0;

/** Is called at the start of a capture, by which time the app may have changed any input. */
function recheckInputs() {
  captures++;
}

/**
 * Notes the present state of some data that a set-up captured.
 * @param {object} value
 * @param {(part: object) => boolean} isPart
 */
function watchInput(value, isPart) {
  const snapshot = snapshotOf(value);
  const parts = new Set(snapshot ? [value] : []);
  const input = snapshot && { value, snapshot, isChanged: false, checked: -1 };
  for (const part of parts) {
    if (input) inputs.set(part, input);
    for (const [, member] of membersOf(part)) if (isPart(Object(member))) parts.add(Object(member));
  }
}

/**
 * Whether the app has changed an input since, which a task then needs a fresh copy of.
 * @param {any} value
 */
function isChangedInput(value) {
  const input = inputs.get(value);
  if (input && input.checked !== captures) {
    input.checked = captures;
    input.isChanged =
      Buffer.compare(input.snapshot, snapshotOf(input.value) ?? new Uint8Array()) !== 0;
  }
  return input?.isChanged === true;
}

/** @param {any} value */
function routesFor(value) {
  if (typeof value === 'symbol') return /** @type {WeakMap<any, Route>} */ (symbolRoutes);
  return Object(value) === value ? routes : undefined;
}

/**
 * What an object holds directly. It runs no getter.
 * @param {any} object
 * @returns {Iterable<[step: Route['step'], value: unknown]>}
 */
function* membersOf(object) {
  if (typeof object === 'symbol' || types.isProxy(object) || ArrayBuffer.isView(object)) return;
  if (types.isMap(object)) {
    for (const [key, value] of Map.prototype.entries.call(object))
      if (!routesFor(key)) yield [[key], value];
  }
  const isLong = Array.isArray(object) && object.length > 100;
  for (const key of isLong ? object.keys() : Object.getOwnPropertyNames(object)) {
    if (typeof object === 'function' && SKIPPED.includes(String(key))) continue;
    try {
      yield [key, Object.getOwnPropertyDescriptor(object, key)?.value];
    } catch {
      // It is an export that is not initialised yet.
    }
  }
}

/**
 * Enters a value and all that its properties lead to.
 * @param {Holder} holder
 * @param {Place['path']} path Where the value is.
 * @param {unknown} root
 * @param {(value: any) => 'enter' | 'pass' | 'stop'} judge To pass is to look only inside.
 */
function enter(holder, path, root, judge) {
  /** @type {Route | undefined} */
  let start;
  for (const step of path) start = { holder, from: start, step };
  /** @type {Map<any, Route>} */
  const found = new Map(routesFor(root) && start ? [[root, start]] : []);
  let members = 0;
  for (const [value, route] of found) {
    const verdict = judge(value);
    if (verdict === 'stop') continue;
    if (verdict === 'enter' && !placeOf(value)) routesFor(value)?.set(value, route);
    if (found.size >= MAX_OBJECTS || members > MAX_MEMBERS) continue;
    for (const [step, member] of membersOf(value)) {
      if (++members > MAX_MEMBERS) break;
      if (routesFor(member) && !found.has(member)) found.set(member, { holder, from: route, step });
    }
  }
}

/**
 * Lets tasks share a set-up's copy of a class or a symbol, for which identity is all.
 * @param {Holder} holder
 * @param {number} index In its table.
 */
function share(holder, index) {
  /** @type {any} */
  const value = holder.holdings.table[index];
  const from = { holder, from: undefined, step: 'table' };
  if (!placeOf(value)) routesFor(value)?.set(value, { holder, from, step: index });
}

/**
 * @param {Holdings} holdings
 * @param {Place['path']} path
 * @returns {unknown}
 */
function follow(holdings, path) {
  return path.reduce(
    (/** @type {any} */ value, step) =>
      Array.isArray(step) ? value?.get?.(step[0]) : value?.[step],
    holdings,
  );
}

/**
 * Where a set-up holds a value, if one still does.
 * @param {any} value
 * @returns {{ holder: Holder, place: Place } | undefined}
 */
function placeOf(value) {
  const route = holders.size > 0 ? routesFor(value)?.get(value) : undefined;
  if (!route || holders.get(route.holder.id) !== route.holder || isChangedInput(value))
    return undefined;
  const path = [];
  for (let each = /** @type {Route | undefined} */ (route); each; each = each.from)
    path.unshift(each.step);
  const { holder } = route;
  return follow(holder.holdings, path) === value
    ? { holder, place: { setup: holder.id, path } }
    : undefined;
}

/**
 * Enters a value that the app has read from a set-up's result through a getter or a Proxy, as from a
 * container. This reads the same keys again.
 * @param {any} value
 * @param {readonly string[]} keys
 */
function enterIfReached(value, keys) {
  for (const holder of holders.values()) {
    for (const root of /** @type {const} */ (['returned', 'resolved'])) {
      const result = Object(holder.holdings[root]);
      const path = [root, ...keys];
      try {
        if ((types.isProxy(result) || keys[0] in result) && follow(holder.holdings, path) === value)
          return enter(holder, path, value, () => 'enter');
      } catch {
        // A container throws at a name that it does not know.
      }
    }
  }
}

/**
 * Whether a value is a set-up's result, or is reached from one by properties.
 * @param {unknown} value
 */
function isSetupResult(value) {
  const found = placeOf(value);
  return found !== undefined && found.place.path[0] !== 'table';
}

module.exports = {
  enter,
  enterIfReached,
  follow,
  holders,
  isSetupResult,
  placeOf,
  recheckInputs,
  share,
  watchInput,
};
