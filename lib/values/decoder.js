'use strict';

// Rebuilds what `encoder.js` wrote. Input may come from Redis, so no bytes may lead to a function or
// to an object that exists already, other than through the table. Nor may a value be used before its
// type is checked: a few bytes describe an array of four billion holes, and coercing that is fatal.

const { isNativeError, isSharedArrayBuffer } = require('node:util').types;
const { settings } = require('../config.js');
const { excerpt } = require('../errors.js');
const { Atomic } = require('./atomic.js');
const { Reader } = require('./bytes.js');
const { blankError, completeError, restoreField } = require('./error-parts.js');
const { reviveHandle } = require('./handles.js');
const { remake } = require('./remade.js');
const { readRows } = require('./rows.js');
const { Tag } = require('./tags.js');
const { typeByKey } = require('./types.js');
const { Uncloneable } = require('./uncloneable.js');

/** @import { Portable } from './tags.js' */

/**
 * @param {object} object
 * @param {PropertyKey} key
 * @param {unknown} value
 * @param {boolean} enumerable
 */
function define(object, key, value, enumerable) {
  Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
}

/**
 * @param {readonly any[]} items
 * @param {number} index
 */
function lookUp(items, index) {
  if (index < items.length) return items[index];
  throw new RangeError('A reference leads nowhere');
}

/**
 * @param {string} what
 * @returns {never}
 */
function wrongType(what) {
  throw new RangeError(`${what} has the wrong type`);
}

class Decoder {
  /** @type {unknown[]} */
  #seen = [];
  #in;
  #extras;
  #table;
  #isForeign;
  /** @type {((value: unknown) => void) | undefined} It is told what each type's `decode` gives. */
  onTyped;
  /** @type {unknown[] | undefined} What each query has found. */
  #found;
  /** How many errors enclose the value that is being read. */
  #errorDepth = 0;

  /**
   * @param {Portable} parcel
   * @param {readonly any[]} table What links point into.
   */
  constructor(parcel, table) {
    this.#in = new Reader(parcel);
    this.#extras = parcel.extras;
    this.#table = table;
    this.#isForeign = parcel.isForeign;
  }

  /** Where the next byte is. Reading past the end is not always an error, so this may be beyond it. */
  get position() {
    return this.#in.position;
  }

  /** @returns {any} */
  read(tag = this.#in.byte()) {
    const input = this.#in;
    switch (tag) {
      case Tag.UNDEFINED:
        return undefined;
      case Tag.NULL:
        return null;
      case Tag.FALSE:
      case Tag.TRUE:
        return tag === Tag.TRUE;
      case Tag.COUNT:
        return input.count();
      case Tag.DOUBLE:
        return input.double();
      case Tag.STRING:
        return input.string();
      case Tag.BIGINT:
        return BigInt(input.string());
      case Tag.REGISTERED_SYMBOL:
        return Symbol.for(input.string());
      case Tag.WELL_KNOWN_SYMBOL: {
        const symbol = Reflect.get(Symbol, input.string());
        if (typeof symbol !== 'symbol') throw new RangeError('Unknown well-known symbol');
        return symbol;
      }
      case Tag.SEEN:
        return lookUp(this.#seen, input.count());
      case Tag.LINK: {
        const linked = this.#linked();
        if (!(linked instanceof Uncloneable)) return linked;
        if (this.#errorDepth > 0) return linked.what;
        throw linked.toError('Part of the result');
      }
      case Tag.EXTRA:
        return lookUp(this.#extras, input.count());
      case Tag.HANDLE:
        if (this.#isForeign) throw new RangeError('A handle cannot come from another process');
        return reviveHandle(this.read(), this.list());
      case Tag.INSTANCE: {
        const type = this.#class();
        if (type instanceof Uncloneable) return this.#classless(type);
        if (typeof type !== 'function') wrongType('A class');
        return Object.setPrototypeOf(this.read(), type.prototype);
      }
      case Tag.TYPED:
        return this.#typed();
      case Tag.ROWS:
      case Tag.REMADE:
        if (this.#isForeign) throw new RangeError(`Unknown tag ${tag}`);
        if (tag === Tag.REMADE) return this.keep(remake(input.string(), input.string()));
        return readRows(lookUp(this.#extras, input.count()), input, this);
      default:
        return this.#object(tag);
    }
  }

  /** @param {any[]} [items] */
  list(items = []) {
    for (let left = this.#in.count(); left > 0; left--) items.push(this.read());
    return items;
  }

  /**
   * Reads properties onto an object.
   * @param {any} object
   */
  properties(object) {
    for (let left = this.#in.count(); left > 0; left--) {
      const key = this.read();
      if (typeof key !== 'string' && typeof key !== 'symbol') wrongType('A key');
      if (key === 'length' && Array.isArray(object)) wrongType("An array's key");
      const tag = this.#in.byte();
      if (tag === Tag.DESCRIPTOR) {
        const [enumerable, value, get, set] = [
          this.#in.byte() === 1,
          this.read(),
          this.read(),
          this.read(),
        ];
        if (get || set)
          Object.defineProperty(object, key, { get, set, enumerable, configurable: true });
        else define(object, key, value, enumerable);
      } else if (key in object) {
        // Assigning would reach a setter, such as that of `__proto__`.
        define(object, key, this.read(tag), true);
      } else {
        object[key] = this.read(tag);
      }
    }
    return object;
  }

  /**
   * Numbers an object. A container must be numbered before its contents, which may refer to it.
   * @template T
   * @param {T} object
   */
  keep(object) {
    this.#seen.push(object);
    return object;
  }

  /** @param {number} tag */
  #object(tag) {
    const input = this.#in;
    switch (tag) {
      case Tag.OBJECT:
        return this.properties(this.keep({}));
      case Tag.BARE_OBJECT:
        return this.properties(this.keep(Object.create(null)));
      case Tag.LIST:
        return this.list(this.keep([]));
      case Tag.ARRAY:
        return Object.assign(this.properties(this.keep([])), { length: input.count() });
      case Tag.MAP: {
        const map = this.keep(new Map());
        for (let left = input.count(); left > 0; left--) map.set(this.read(), this.read());
        return this.properties(map);
      }
      case Tag.SET: {
        const set = this.keep(new Set());
        for (let left = input.count(); left > 0; left--) set.add(this.read());
        return this.properties(set);
      }
      case Tag.DATE:
        return this.properties(this.keep(new Date(input.double())));
      case Tag.REGEXP: {
        const pattern = this.keep(new RegExp(input.string(), input.string()));
        pattern.lastIndex = this.read();
        return this.properties(pattern);
      }
      case Tag.BOXED: {
        const primitive = this.read();
        if (primitive === undefined || typeof primitive === 'object') wrongType('A boxed value');
        return this.keep(Object(primitive));
      }
      case Tag.URL:
        return this.keep(new URL(input.string()));
      case Tag.SEARCH_PARAMS:
        return this.keep(new URLSearchParams(input.string()));
      case Tag.ARRAY_BUFFER:
        return this.keep(this.#memory()[0]);
      case Tag.VIEW:
        return this.keep(this.#view());
      case Tag.ATOMIC: {
        const memory = this.read();
        if (!isSharedArrayBuffer(memory)) wrongType("An atomic's memory");
        return this.keep(new Atomic(memory));
      }
      case Tag.ERROR:
        return this.#error();
      default:
        throw new RangeError(`Unknown tag ${tag}`);
    }
  }

  /** @returns {unknown} An `Uncloneable` if a query finds nothing. */
  #linked() {
    const entry = lookUp(this.#table, this.#in.count());
    const query = this.read();
    if (query === undefined) return entry;
    this.#found ??= [];
    return this.#found[typeof query === 'number' ? query : this.#found.push(entry.find(query)) - 1];
  }

  #class() {
    const tag = this.#in.byte();
    return tag === Tag.LINK ? this.#linked() : this.read(tag);
  }

  #typed() {
    const type = typeByKey(this.#in.string(), this.#isForeign);
    const index = this.#seen.push(undefined) - 1;
    /** @type {any} */
    const value = type.decode(this.read());
    const stack = this.read();
    if (
      typeof stack === 'string' &&
      Object(value) === value &&
      (isNativeError(value) || 'message' in value)
    )
      Reflect.defineProperty(value, 'stack', { value: stack, writable: true, configurable: true });
    this.#seen[index] = value;
    this.onTyped?.(value);
    return value;
  }

  /**
   * Reads an instance whose class this thread has not loaded. An error's field keeps its data.
   * @param {Uncloneable} missing
   */
  #classless(missing) {
    if (this.#errorDepth === 0 && !missing.isHarmless) throw missing.toError('Part of the result');
    return this.read();
  }

  /** @returns {[buffer: ArrayBuffer, offset: number, length: number]} */
  #memory() {
    const tag = this.#in.byte();
    if (tag === Tag.EXTRA) return [this.read(tag), this.#in.double(), this.#in.double()];
    if (tag !== Tag.ARRAY_BUFFER) wrongType("A buffer's memory");
    const { buffer, length } = this.#in.bytes();
    return [buffer, 0, length];
  }

  #view() {
    const kind = this.#in.string();
    const [buffer, offset, length] = this.#memory();
    if (kind === 'Buffer') return Buffer.from(buffer, offset, length);
    const View = Reflect.get(globalThis, kind);
    if (kind !== 'DataView' && !View?.BYTES_PER_ELEMENT) {
      throw new RangeError(`Node ${process.version} has no typed array "${excerpt(kind)}"`);
    }
    return new View(buffer, offset, length / (View.BYTES_PER_ELEMENT ?? 1));
  }

  #error() {
    const input = this.#in;
    const name = input.string();
    /** @type {[string, Function | undefined][]} */
    const chain = [];
    for (let left = input.count(); left > 0; left--) {
      const [className, found] = [input.string(), this.#class()];
      const linked = found instanceof Uncloneable ? undefined : found;
      if (linked !== undefined && typeof linked !== 'function') wrongType('A class');
      chain.push([className, linked]);
    }
    const error = this.keep(blankError(chain, settings().errors, name));
    this.#errorDepth++;
    for (const isOwn of [true, false]) {
      for (let left = input.count(); left > 0; left--) {
        const [key, enumerable, value] = [input.string(), input.byte() === 1, this.read()];
        if (isOwn) define(error, key, value, enumerable);
        else restoreField(error, key, value);
      }
    }
    this.#errorDepth--;
    return completeError(error);
  }
}

/**
 * Decodes one value.
 * @param {Portable} parcel
 * @param {readonly any[]} table
 */
function decode(parcel, table) {
  return new Decoder(parcel, table).read();
}

module.exports = { Decoder, decode };
