'use strict';

// Fills the gaps that `packer.js` left in a value.

const { setField } = require('./fields.js');
const { GapKind, nameOf } = require('./packer.js');
const { prototypeAt } = require('./prototypes.js');
const { forbid, standIn } = require('./stand-ins.js');

/** @import { Gap, Packed } from './packer.js' */
/** @import { Home, Members } from './prototypes.js' */
/** @typedef {(name: string, what: string) => Error} Explain */

/**
 * The prototype of a view: each member of the class that stayed behind refuses to be used.
 * @param {string} name
 * @param {Members} members
 * @param {Explain} explain
 * @param {any} type The class, if the handler has it too, so that `instanceof` holds.
 */
function viewPrototype(name, [className, methods, accessors], explain, type) {
  const prototype = Object.create(type?.prototype ?? Object.prototype);
  const owner = className || 'an object';
  for (const key of accessors)
    forbid(prototype, key, () => explain(`${name}.${key}`, `a member of ${owner}`));
  for (const key of methods) {
    const value = standIn(true, () => explain(nameOf(name, key), `a method of ${owner}`));
    Object.defineProperty(prototype, key, { value, writable: true, configurable: true });
  }
  return prototype;
}

/** @type {Map<string, object>} */
const lazyPrototypes = new Map();

/**
 * A prototype that passes each member on to a package's class, which is loaded only if one is used.
 * @param {Members} members
 * @param {Home} home
 */
function lazyPrototype([, methods, accessors], home) {
  const known = lazyPrototypes.get(String(home));
  if (known) return known;
  const prototype = {};
  for (const key of new Set([...methods, ...accessors])) {
    Object.defineProperty(prototype, key, {
      get() {
        return Reflect.get(prototypeAt(home), key, this);
      },
      set(value) {
        Reflect.set(prototypeAt(home), key, value, this);
      },
    });
  }
  lazyPrototypes.set(String(home), prototype);
  return prototype;
}

/**
 * @template T
 * @param {Packed<T>} packed
 * @param {Explain} explain Makes the error for using a stand-in.
 * @param {(reference: any, name: string) => unknown} resolve Finds this thread's counterpart.
 * @param {readonly unknown[]} [table] That of the route's task.
 * @returns {T}
 */
function unpack([value, gaps], explain, resolve, table = []) {
  for (const [kind, holder, key, name, detail] of gaps) {
    if (kind === GapKind.REFERENCE) setField(holder, key, resolve(detail, name));
    else if (kind === GapKind.GETTER) forbid(holder, key, () => explain(name, detail));
    else if (kind === GapKind.HIDDEN) Object.defineProperty(holder, key, { enumerable: false });
    else if (kind === GapKind.VIEW)
      Object.setPrototypeOf(
        holder,
        detail[1]
          ? lazyPrototype(detail[0], detail[1])
          : viewPrototype(name, detail[0], explain, table[detail[2]]),
      );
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
