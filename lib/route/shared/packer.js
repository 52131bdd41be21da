'use strict';

// Prepares the fields of a request for the other thread. A task's arguments have to cross whole, but
// a request carries loggers, sessions and strategies that its handler may never touch. So what cannot
// cross leaves a gap, which `unpack.js` fills with a stand-in.

const { isProxy } = require('node:util').types;
const { classChain, isStandard } = require('../../values/classes.js');
const { addresses } = require('../../values/handles.js');
const { UNREADABLE, setField } = require('./fields.js');
const { homeOf, isDataHolder, membersOf } = require('./prototypes.js');
const { trialFor } = require('./trial.js');
const { PER_VALUE, isPlain, weighPlain } = require('./weigh.js');

/** @import { Linker } from '../../values/encoder.js' */
/** @import { Bag } from './protocol.js' */

/**
 * @typedef {[kind: number, holder: any, key: PropertyKey, name: string, detail: any]} Gap
 *   `name` is the place as a user would write it.
 */

/**
 * @template T
 * @typedef {[value: T, gaps: Gap[]]} Packed
 */

/** The comments say what a gap's detail is. */
const GapKind = Object.freeze({
  /** What the value is. */
  FUNCTION: 0,
  OBJECT: 1,
  GETTER: 2,
  /** Whatever `refer` gave: the other thread has a counterpart of the value. */
  REFERENCE: 3,
  /**
   * `[Members, Home?, entry?]`. The holder is a copy of the data of an instance. Its members work only
   * if a package's module has them. `entry` is its class in the task's table.
   */
  VIEW: 4,
  /** Nothing. The property is there, but is not enumerable. */
  HIDDEN: 5,
});

/** The encoder's own limit is 1,000, and it also counts the message around a field. */
const MAX_DEPTH = 900;
const LEFT_OUT = Symbol('left out');

/** @param {object} value */
function describe(value) {
  if (isProxy(value)) return 'a Proxy';
  const [className] = membersOf(value);
  return className ? `an instance of ${className}` : 'an object with methods';
}

/** @param {object} instance Whether the encoding refuses it only for want of a `constructor`. */
function isClassless(instance) {
  return membersOf(instance)[0] === '' && homeOf(instance) !== undefined;
}

/**
 * @param {string} parent
 * @param {PropertyKey} key
 */
function nameOf(parent, key) {
  if (typeof key === 'symbol' || /^\d+$/.test(String(key))) return `${parent}[${String(key)}]`;
  return /^[\w$]+$/.test(String(key)) ? `${parent}.${key}` : `${parent}[${JSON.stringify(key)}]`;
}

class Packer {
  /** @type {Gap[]} */
  gaps = [];
  /** The weight of all that was packed. See `weigh.js`. */
  weight = 0;
  /** @type {[name: string, weight: number]} */
  heaviest = ['', 0];
  /** @type {Map<object, object> | undefined} */
  #copies;
  #trial;
  #refer;
  #mayShare;

  /**
   * @param {Linker} linker
   * @param {(value: any, name: string) => unknown} refer Names the other thread's counterpart of a
   *   function or object, if there is one.
   * @param {boolean} [mayShare] Whether plain data can go without asking `refer` about its parts.
   */
  constructor(linker, refer, mayShare = true) {
    this.#trial = trialFor(linker);
    this.#refer = refer;
    this.#mayShare = mayShare;
  }

  /**
   * Makes a record of the caller's own fit to be encoded.
   * @param {Bag} fields
   * @param {string} name
   */
  fields(fields, name) {
    for (const key of Reflect.ownKeys(fields)) {
      const before = this.weight;
      // A private field of a middleware's is not worth taking apart.
      const mayView = typeof key !== 'string' || key[0] !== '_';
      fields[key] = this.#member(fields, fields, key, name, 0, mayView);
      if (this.weight - before > this.heaviest[1])
        this.heaviest = [nameOf(name, key), this.weight - before];
    }
    return fields;
  }

  /**
   * @param {unknown} value
   * @param {any} holder Gets what can be encoded of the value.
   * @param {PropertyKey} key
   * @param {string} name
   */
  put(value, holder, key, name) {
    const packed = this.#pack(value, holder, key, name, 0, true);
    holder[key] = packed === LEFT_OUT ? undefined : packed;
  }

  /**
   * @param {any} source
   * @param {any} copy
   * @param {PropertyKey} key
   * @param {string} parent
   * @param {number} depth
   * @param {boolean} mayView
   */
  #member(source, copy, key, parent, depth, mayView) {
    let value;
    try {
      value = source[key];
      if (Object(value) === value || typeof value === 'symbol')
        value = this.#pack(value, copy, key, nameOf(parent, key), depth, mayView);
      else this.weight += weighPlain(value);
    } catch {
      value = this.#pack(UNREADABLE, copy, key, nameOf(parent, key), depth, mayView);
    }
    return value === LEFT_OUT ? undefined : value;
  }

  /** @param {Gap} gap */
  #gap(...gap) {
    this.gaps.push(gap);
    return LEFT_OUT;
  }

  /**
   * @param {any} value
   * @param {any} holder
   * @param {PropertyKey} key
   * @param {string} name
   * @param {number} depth
   * @param {boolean} mayView
   */
  #pack(value, holder, key, name, depth, mayView) {
    if (value === UNREADABLE)
      return this.#gap(GapKind.GETTER, holder, key, name, 'a getter that throws');
    if (!this.#trial.isShared(value))
      return this.#gap(GapKind.GETTER, holder, key, name, 'a symbol that only this thread has');
    if (Object(value) !== value || addresses.has(value)) return value;
    const reference = this.#refer(value, name);
    if (reference !== undefined) return this.#gap(GapKind.REFERENCE, holder, key, name, reference);
    if (typeof value === 'function')
      return this.#gap(GapKind.FUNCTION, holder, key, name, 'a function');
    if (this.#copies?.has(value)) return this.#copies.get(value);
    if (depth > MAX_DEPTH)
      return this.#gap(GapKind.OBJECT, holder, key, name, `nested over ${MAX_DEPTH} levels deep`);

    const isRecord = isPlain(value);
    const weight = isRecord ? this.#weighShared(value) : this.#weighWhole(value);
    if (!Number.isNaN(weight)) {
      this.weight += weight;
      return value;
    }
    if (isRecord) return this.#copy(value, name, depth, mayView);
    if (!isProxy(value) && isDataHolder(value) && (mayView || isClassless(value)))
      return this.#view(value, name, depth);
    return this.#gap(GapKind.OBJECT, holder, key, name, describe(value));
  }

  /** @param {object} record */
  #weighShared(record) {
    try {
      return this.#mayShare ? weighPlain(record) : NaN;
    } catch {
      return NaN; // A getter failed. The slower walk finds out which.
    }
  }

  /** @param {object} instance */
  #weighWhole(instance) {
    return isProxy(instance) ? NaN : this.#trial.sizeOf(instance);
  }

  /**
   * @param {any} value
   * @param {string} name
   * @param {number} depth
   * @param {boolean} mayView
   */
  #copy(value, name, depth, mayView) {
    const isBare = Object.getPrototypeOf(value) === null;
    const copy = Array.isArray(value) ? new Array(value.length) : isBare ? Object.create(null) : {};
    this.#copies ??= new Map();
    this.#copies.set(value, copy);
    this.weight += PER_VALUE;
    for (const key of sharedKeys(value)) {
      setField(copy, key, this.#member(value, copy, key, name, depth + 1, mayView));
      if (!isEnumerable(value, key)) this.#gap(GapKind.HIDDEN, copy, key, name, undefined);
    }
    return copy;
  }

  /**
   * @param {object} instance
   * @param {string} name
   * @param {number} depth
   */
  #view(instance, name, depth) {
    const copy = this.#copy(instance, name, depth, false);
    // One that refers to its request, as a session does, would act on the request's copy.
    const isApart = !this.gaps.some(
      ([kind, holder]) => kind === GapKind.REFERENCE && holder === copy,
    );
    const isOpen = !classChain(instance).some(
      (type) => !isStandard(type) && this.#trial.linker.isOpaque?.(type, instance),
    );
    const home = isApart && isOpen ? homeOf(instance) : undefined;
    const linker = /** @type {Linker & { has?: (value: unknown) => boolean }} */ (
      this.#trial.linker
    );
    const captured = classChain(instance).find((type) => linker.has?.(type));
    const entry = captured && linker.link(captured)?.[0];
    this.#gap(GapKind.VIEW, copy, '', name, [membersOf(instance), home, entry]);
    return copy;
  }
}

/**
 * @param {object} object
 * @param {PropertyKey} key
 */
function isEnumerable(object, key) {
  return Object.prototype.propertyIsEnumerable.call(object, key);
}

/**
 * The keys that mean the same on another thread.
 * @param {object} record
 */
function sharedKeys(record) {
  return Reflect.ownKeys(record).filter((key) =>
    typeof key === 'string' ? key !== 'length' || !Array.isArray(record) : Symbol.keyFor(key),
  );
}

module.exports = { GapKind, Packer, nameOf };
