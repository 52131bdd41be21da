'use strict';

// Fills the gaps that `packer.js` left in a value.

const { setField } = require('./fields.js');
const { GapKind } = require('./packer.js');
const { prototypeAt } = require('./prototypes.js');
const { forbid, standIn } = require('./stand-ins.js');

/** @import { Gap, Packed } from './packer.js' */
/** @import { Members } from './prototypes.js' */
/** @typedef {(name: string, what: string) => Error} Explain */

/**
 * The prototype of a view: each member of the class that stayed behind refuses to be used.
 * @param {string} name
 * @param {Members} members
 * @param {Explain} explain
 */
function viewPrototype(name, [className, methods, accessors], explain) {
  const prototype = {};
  const owner = className || 'an object';
  for (const key of accessors)
    forbid(prototype, key, () => explain(`${name}.${key}`, `a member of ${owner}`));
  for (const key of methods) {
    const value = standIn(true, () => explain(`${name}.${key}`, `a method of ${owner}`));
    Object.defineProperty(prototype, key, { value, writable: true, configurable: true });
  }
  return prototype;
}

/**
 * @template T
 * @param {Packed<T>} packed
 * @param {Explain} explain Makes the error for using a stand-in.
 * @param {(reference: any, name: string) => unknown} resolve Finds this thread's counterpart.
 * @returns {T}
 */
function unpack([value, gaps], explain, resolve) {
  for (const [kind, holder, key, name, detail] of gaps) {
    if (kind === GapKind.REFERENCE) setField(holder, key, resolve(detail, name));
    else if (kind === GapKind.GETTER) forbid(holder, key, () => explain(name, detail));
    else if (kind === GapKind.HIDDEN) Object.defineProperty(holder, key, { enumerable: false });
    else if (kind === GapKind.INSTANCE) Object.setPrototypeOf(holder, prototypeAt(detail));
    else if (kind === GapKind.VIEW)
      Object.setPrototypeOf(holder, viewPrototype(name, detail, explain));
    else
      setField(
        holder,
        key,
        standIn(kind === GapKind.FUNCTION, () => explain(name, detail)),
      );
  }
  return value;
}

/**
 * @param {Gap[]} gaps
 * @returns {any[]} What `refer` gave for them.
 */
function referencesIn(gaps) {
  return gaps.filter(([kind]) => kind === GapKind.REFERENCE).map((gap) => gap[4]);
}

module.exports = { referencesIn, unpack };
