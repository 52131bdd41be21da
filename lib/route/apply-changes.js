'use strict';

// Repeats on the real request the changes that a handler made to its copy.

const { types } = require('node:util');
const {
  CONTENTS,
  deleteEntry,
  getEntry,
  gistOf,
  isField,
  pathName,
  setEntry,
} = require('./shared/entries.js');
const { lostChange, stayedOnWorker } = require('./shared/stand-ins.js');
const { unpack } = require('./shared/unpack.js');
const { warnOnce } = require('./shared/warnings.js');

/** @import { Packed } from './shared/packer.js' */

/**
 * @typedef {object} Change
 * @property {any[]} path The way to the changed object, from `req` or `res`, before any change.
 * @property {any} key
 * @property {'set' | 'delete' | 'withhold' | 'none'} action
 * @property {unknown} was The gist of the value that the handler found there.
 * @property {any} value For a withheld field, its name.
 */

/**
 * Marks a field that stayed on the worker. Its reader is a listener such as a logger's, where an
 * exception would end the process, so this only warns.
 * @param {object} holder
 * @param {PropertyKey} key
 * @param {string} name
 */
function withhold(holder, key, name) {
  const before = Reflect.get(holder, key);
  Object.defineProperty(holder, key, {
    configurable: true,
    enumerable: false,
    get() {
      const message =
        `The main thread read ${name} as it was before a moved route, which set it to a value that is ` +
        'large or cannot cross, and then answered. Have the route put what is needed in a small field';
      warnOnce('NEXUS_ROUTE_LEFT_BEHIND', message);
      return before;
    },
    set(value) {
      Object.defineProperty(holder, key, { value, writable: true, enumerable: true });
    },
  });
}

/**
 * An object on `req` may be one that all requests share. If another has changed the same entry since
 * the handler got its copy, one of the two changes would be lost.
 * @param {any} holder
 * @param {Change} change
 */
function refuseConflict(holder, { path, key, was }) {
  if (isField(path) || key === CONTENTS || Object(holder) !== holder || types.isSet(holder)) return;
  const found = types.isMap(holder)
    ? { value: holder.get(key) }
    : Object.getOwnPropertyDescriptor(holder, key);
  if (Object.is(gistOf(found?.value), was) || (found && !('value' in found))) return;
  const reason = 'the main thread has changed it too. Change shared state through Nexus.onMain';
  throw lostChange(pathName([...path, key]), reason);
}

/**
 * @param {Packed<Change[]>} packed
 * @param {{ req: object, res: object }} roots
 * @param {(reference: any) => unknown} counterpartOf
 */
function applyChanges(packed, roots, counterpartOf) {
  /** @param {any[]} path */
  const follow = (path) => path.reduce(getEntry, roots);
  const changes = unpack(packed, stayedOnWorker, (reference) =>
    Array.isArray(reference) ? follow(reference) : counterpartOf(reference),
  );
  const holders = changes.map(({ path }) => follow(path));
  for (const [index, change] of changes.entries()) refuseConflict(holders[index], change);
  for (const [index, { key, action, value }] of changes.entries()) {
    const holder = holders[index];
    // The main thread has meanwhile removed what the handler changed.
    if (Object(holder) !== holder) continue;
    if (action === 'set') setEntry(holder, key, value);
    else if (action === 'delete') deleteEntry(holder, key);
    else if (action === 'withhold') withhold(holder, key, value);
  }
}

module.exports = { applyChanges };
