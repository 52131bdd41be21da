'use strict';

// Copies values into bytes. Unlike a structured clone, it keeps Buffers, error fields and classes,
// and refuses what it cannot keep. `decoder.js` mirrors it.

const { types } = require('node:util');
const { Atomic, memoryOf } = require('./atomic.js');
const { recycle } = require('./bytes.js');
const classes = require('./classes.js');
const { Draft } = require('./draft.js');
const { errorClasses, inheritedFields, ownFields } = require('./error-parts.js');
const { addresses } = require('./handles.js');
const { hidesState } = require('./hidden-state.js');
const { hasHole, isEmptyRoot, keysOf } = require('./keys.js');
const { recipeFor } = require('./remade.js');
const { columnsOf, writeRows } = require('./rows.js');
const { salvage } = require('./salvage.js');
const { Tag } = require('./tags.js');
const { typesInForce } = require('./types.js');
const { Uncloneable } = require('./uncloneable.js');

/** @import { Link, Parcel } from './tags.js' */
/** @import { Type } from './types.js' */

/**
 * How an encoder deals with what is not data.
 * @typedef {object} Linker
 * @property {(value: any, isClass?: boolean) => Link | undefined} link Asked of symbols and
 *   classes. It may throw `Uncloneable` to say why there is no link.
 * @property {(type: Function, instance: object) => boolean} [isOpaque] Whether an instance must not
 *   be copied on account of one of its classes. Without it, the class's text alone decides.
 * @property {boolean} [exact] For captured variables: ask of every function and object as well, and
 *   keep accessors and hidden properties.
 * @property {boolean} [isDataOnly] Use only the tags of the first stored format, and `TYPED`.
 * @property {boolean} [isStored] The reader may be another release, and knows only named types.
 * @property {readonly Type[] | undefined} [types] In place of those in force.
 * @property {number} [large] In place of `LARGE`.
 */

const MAX_DEPTH = 1000;
/** From this many bytes on, a string or buffer travels as an extra. */
const LARGE = 32 * 1024;

/** @type {readonly never[]} */
const NONE = Object.freeze([]);
const UNLINKED = Object.freeze({ tag: Tag.OBJECT, isLinked: false });

class Encoder {
  #out = new Draft();
  /** @type {Set<object> | undefined} The objects whose types' encodings are being written. */
  #beingEncoded;
  #depth = 0;
  #linker;
  #moved;
  #large;
  #types;
  /** @type {Map<unknown, Link | undefined> | undefined} The classes of the instances so far. */
  #classLinks;
  /** Whether it only tries out a part of an error, and can skip the errors inside. */
  #isTrial = false;
  #isOutOfStack = false;
  /** @type {Set<string> | undefined} The keys of the types that were used. */
  typeKeys;

  /**
   * @param {Linker} linker
   * @param {readonly unknown[]} [moved] Buffers and ports that the caller is about to transfer.
   */
  constructor(linker, moved = NONE) {
    this.#linker = linker;
    this.#moved = moved;
    this.#large = linker.large ?? LARGE;
    this.#types = linker.types ?? typesInForce();
  }

  /** @returns {Parcel} */
  finish() {
    return this.#out.toParcel();
  }

  /**
   * @param {unknown} value
   * @throws {Uncloneable}
   */
  write(value) {
    const out = this.#out;
    if (typeof value === 'number') {
      out.number(value);
    } else if (typeof value === 'string') {
      if (value.length >= this.#large) this.#out.extra(value, value.length);
      else this.#out.text(Tag.STRING, value);
    } else if (value === undefined || value === null) {
      out.byte(value === null ? Tag.NULL : Tag.UNDEFINED);
    } else if (typeof value === 'boolean') {
      out.byte(value ? Tag.TRUE : Tag.FALSE);
    } else if (typeof value === 'bigint') {
      this.#out.text(Tag.BIGINT, String(value));
    } else if (typeof value === 'symbol') {
      this.#symbol(value);
    } else if (typeof value === 'function') {
      this.#function(value);
    } else if (!(this.#linker.exact && this.#link(value))) {
      this.#object(value);
    }
  }

  /** @param {Function} fn */
  #function(fn) {
    const address = addresses.get(fn);
    if (address) {
      this.#out.byte(Tag.HANDLE);
      this.write(address.anchor.id);
      this.list(address.path);
      return this.#out.hold(address.anchor);
    }
    // An instance may hold its own class.
    const link = this.#linker.exact ? this.#linker.link(fn) : this.#classLinks?.get(fn);
    if (!link) throw new Uncloneable('a function');
    this.#out.link(link);
  }

  /**
   * Writes a call's arguments, which unlike an array of the user's need no examination.
   * @param {readonly unknown[]} items
   */
  list(items) {
    // A getter among the items may change the length.
    const { length } = items;
    this.#out.count(length);
    for (let index = 0; index < length; index++) this.#member(index, items[index]);
  }

  /**
   * Writes the given own properties of an object.
   * @param {any} object
   * @param {readonly PropertyKey[]} keys
   */
  properties(object, keys, isExact = this.#linker.exact) {
    this.#out.count(keys.length);
    for (const key of keys) {
      this.#member(key, key);
      const descriptor = isExact && Object.getOwnPropertyDescriptor(object, key);
      if (descriptor && !(descriptor.enumerable && 'value' in descriptor)) {
        this.#out.byte(Tag.DESCRIPTOR);
        this.#out.byte(Number(descriptor.enumerable));
        for (const part of [descriptor.value, descriptor.get, descriptor.set])
          this.#member(key, part);
      } else {
        this.#member(key, object[key]);
      }
    }
  }

  /**
   * Writes a value that is under a key, which an error then names.
   * @param {PropertyKey} key
   * @param {unknown} value
   */
  #member(key, value) {
    try {
      this.write(value);
    } catch (thrown) {
      throw Uncloneable.within(thrown, key, value);
    }
  }

  /**
   * @param {unknown} value
   * @param {boolean} [isClass]
   */
  #link(value, isClass) {
    const link = this.#linker.link(value, isClass);
    if (link) this.#out.link(link);
    return link;
  }

  /** @param {symbol} symbol */
  #symbol(symbol) {
    const registered = Symbol.keyFor(symbol);
    const name = symbol.description?.replace('Symbol.', '') ?? '';
    if (registered !== undefined) this.#out.text(Tag.REGISTERED_SYMBOL, registered);
    else if (Reflect.get(Symbol, name) === symbol) this.#out.text(Tag.WELL_KNOWN_SYMBOL, name);
    else if (!this.#link(symbol)) throw new Uncloneable('a symbol not made by Symbol.for');
  }

  /** @param {any} value */
  #object(value) {
    const index = this.#out.seen.meet(value);
    if (index !== undefined) {
      if (this.#beingEncoded?.has(value))
        throw new Uncloneable("part of what its own type's encode() gives");
      return this.#out.tagged(Tag.SEEN, index);
    }
    const type = this.#types.length > 0 ? this.#typeOf(value) : undefined;
    if (!type && types.isProxy(value)) throw new Uncloneable('a Proxy');
    if (++this.#depth > MAX_DEPTH) {
      throw new Uncloneable(`nested over ${MAX_DEPTH} levels deep`, 'ERR_NEXUS_TOO_LARGE');
    }

    const prototype = Object.getPrototypeOf(value);
    if (type) this.#typed(type, value);
    else if (prototype === Object.prototype) this.#record(Tag.OBJECT, value);
    else if (prototype === Array.prototype) this.#array(value);
    else if (prototype === null) this.#record(Tag.BARE_OBJECT, value);
    else if (classes.isCommon(value, prototype)) this.#instance(value, UNLINKED);
    else if (classes.isError(value)) this.#error(value);
    else if (!this.#special(value)) this.#instance(value, this.#admit(value, prototype));
    this.#depth--;
  }

  /** @param {object} value */
  #typeOf(value) {
    const { isStored } = this.#linker;
    return this.#types.find((type) => (type.isNamed || !isStored) && value instanceof type.class);
  }

  /**
   * @param {Type} type
   * @param {any} value
   */
  #typed(type, value) {
    this.#out.text(Tag.TYPED, type.key);
    this.typeKeys ??= new Set();
    this.typeKeys.add(type.key);
    this.#beingEncoded ??= new Set();
    this.#beingEncoded.add(value);
    try {
      this.write(type.encode(value));
    } finally {
      this.#beingEncoded.delete(value);
    }
    this.write(classes.isError(value) ? value.stack : undefined);
  }

  /**
   * @param {readonly unknown[]} list
   * @param {string[]} keys
   */
  #rows(list, keys) {
    writeRows(list, keys, this.#out, (index, key, value) => {
      if (key === undefined) return this.#member(index, value);
      // The row is a level of its own.
      this.#depth++;
      try {
        this.#member(key, value);
      } catch (thrown) {
        throw Uncloneable.within(thrown, index, undefined);
      }
      this.#depth--;
    });
  }

  /**
   * @param {number} tag
   * @param {object} value
   */
  #record(tag, value) {
    this.#out.byte(tag);
    this.properties(value, keysOf(value, this.#linker.exact));
  }

  /** @param {unknown[]} array */
  #array(array) {
    // Listing an array's keys would make a string of each index. Its values give the count as well.
    if (Object.values(array).length === array.length && !hasHole(array)) {
      const { exact, isDataOnly } = this.#linker;
      const keys = exact || isDataOnly || this.#types.length > 0 ? undefined : columnsOf(array);
      if (keys) return this.#rows(array.toSpliced(0, 0), keys);
      this.#out.byte(Tag.LIST);
      this.list(array);
    } else {
      this.#record(Tag.ARRAY, array);
      this.#out.count(array.length);
    }
  }

  /**
   * Writes the kinds whose class is implied, and tells whether `value` is one.
   * @param {any} value
   */
  #special(value) {
    if (ArrayBuffer.isView(value)) {
      const kind = Buffer.isBuffer(value) ? 'Buffer' : Reflect.get(value, Symbol.toStringTag);
      if (value.constructor.name !== kind) throw new Uncloneable(`a subclass of ${kind}`);
      this.#out.text(Tag.VIEW, kind);
      const { buffer, byteOffset, byteLength } = value;
      this.#out.memory(buffer, byteOffset, byteLength, this.#moved.includes(buffer), this.#large);
    } else if (types.isArrayBuffer(value)) {
      this.#out.byte(Tag.ARRAY_BUFFER);
      this.#out.memory(value, 0, value.byteLength, this.#moved.includes(value), this.#large);
    } else if (value instanceof Atomic) {
      this.#out.byte(Tag.ATOMIC);
      this.#out.extra(memoryOf(value), 0);
    } else if (value.constructor === URL || value.constructor === URLSearchParams) {
      this.#out.text(value.constructor === URL ? Tag.URL : Tag.SEARCH_PARAMS, String(value));
    } else if (types.isBoxedPrimitive(value)) {
      this.#out.byte(Tag.BOXED);
      this.write(value.valueOf());
    } else if (
      types.isSharedArrayBuffer(value) ||
      classes.isHostCloned(value) ||
      this.#moved.includes(value)
    ) {
      // Extras are not numbered among the objects: `postMessage` keeps their identity.
      this.#out.seen.forget(value);
      this.#out.extra(value, 0);
    } else {
      const recipe = this.#linker.isDataOnly ? undefined : recipeFor(value);
      if (!recipe) return false;
      this.#out.text(Tag.REMADE, recipe[0]);
      this.#out.string(recipe[1]);
    }
    return true;
  }

  /**
   * Refuses an instance that a copy would not match, and links any other to its class. This is apart
   * from `#instance`, whose frame stays on the stack for each level: on arm64 the stack is short.
   * @param {any} value
   * @param {object} prototype
   */
  #admit(value, prototype) {
    const type = classes.classOfInstance(value);
    const chain = classes.classChain(value);
    const linker = this.#linker;
    /** @param {Function} each */
    const isOpaque = (each) =>
      linker.isOpaque && !classes.isNative(each) ? linker.isOpaque(each, value) : hidesState(each);
    if (type ? chain.some(isOpaque) : !isEmptyRoot(prototype)) {
      const name = chain.find((each) => each.name !== 'Object')?.name || value[Symbol.toStringTag];
      throw new Uncloneable(
        name ? `an instance of ${name}` : 'an object that inherits from another',
      );
    }
    const link = type && !classes.isStandard(type) ? this.#classLink(type) : undefined;
    if (link) {
      this.#out.byte(Tag.INSTANCE);
      this.#out.link(link);
    } else if (chain.some(classes.hasMembers)) {
      throw new Uncloneable(`an instance of ${type?.name || 'a class'} that only this thread has`);
    }
    return { tag: type ? Tag.OBJECT : Tag.BARE_OBJECT, isLinked: Boolean(link) };
  }

  /**
   * @param {any} value
   * @param {{ tag: number, isLinked: boolean }} admitted What `#admit` gave.
   */
  #instance(value, { tag, isLinked }) {
    // A class may keep its state in hidden properties.
    const isExact = isLinked || this.#linker.exact;
    if (Array.isArray(value)) return this.#array(value);
    if (types.isMap(value)) {
      this.#out.byte(Tag.MAP);
      this.#entries(Array.from(Map.prototype.entries.call(value)));
    } else if (types.isSet(value)) {
      this.#out.byte(Tag.SET);
      this.list(Array.from(Set.prototype.values.call(value)));
    } else if (types.isDate(value)) {
      this.#out.byte(Tag.DATE);
      this.#out.double(Date.prototype.getTime.call(value));
    } else if (types.isRegExp(value)) {
      this.#out.text(Tag.REGEXP, value.source);
      this.#out.string(value.flags);
      this.write(value.lastIndex);
    } else {
      this.#out.byte(tag);
    }
    this.properties(value, keysOf(value, isExact), isExact);
  }

  /** @param {Function} type */
  #classLink(type) {
    this.#classLinks ??= new Map();
    try {
      if (!this.#classLinks.has(type)) this.#classLinks.set(type, this.#linker.link(type, true));
      return this.#classLinks.get(type);
    } catch (thrown) {
      if (!(thrown instanceof Uncloneable)) throw thrown;
      throw new Uncloneable(`an instance of ${type.name || 'a class'}, ${thrown.what}`);
    }
  }

  /** @param {[unknown, unknown][]} entries */
  #entries(entries) {
    this.#out.count(entries.length);
    // Iterators would make this frame twice as large.
    for (let index = 0; index < entries.length; index++) {
      const key = entries[index][0];
      const step = typeof key === 'string' ? key : index;
      this.#member(step, key);
      this.#member(step, entries[index][1]);
    }
  }

  /** @param {any} error */
  #error(error) {
    if (this.#isTrial) return;
    const chain = errorClasses(error);
    this.#out.text(Tag.ERROR, String(error.name));
    this.#out.count(chain.length);
    for (const type of chain) {
      this.#out.string(type.name);
      const isLinked =
        !classes.isStandard(type) &&
        this.#attempt(() => this.#link(type, true) || this.write(undefined));
      if (!isLinked) this.write(undefined);
    }
    for (const fields of [ownFields(error), inheritedFields(error)]) {
      this.#out.count(fields.length);
      for (const [key, value] of fields) {
        this.#out.string(key);
        this.#out.byte(Number(Object.prototype.propertyIsEnumerable.call(error, key)));
        // One odd part, such as a socket, must cost the caller neither the error nor the data beside it.
        if (!this.#attempt(() => this.write(value))) this.#salvage(value);
      }
    }
  }

  /** @param {unknown} field One of an error's, which cannot cross whole. */
  #salvage(field) {
    const rest = () => salvage(field, (part) => this.#canWrite(part), MAX_DEPTH - this.#depth);
    // Only a lack of stack fails twice. Each enclosing error would then double the attempts.
    this.#isOutOfStack ||= !this.#attempt(() => this.write(rest()));
    if (this.#isOutOfStack) this.write('[nested too deep]');
  }

  /** @param {unknown} value */
  #canWrite(value) {
    const trial = new Encoder(this.#linker, this.#moved);
    trial.#isTrial = true;
    trial.#depth = this.#depth;
    const isWritten = trial.#attempt(() => trial.write(value));
    recycle(trial.finish());
    return isWritten;
  }

  /**
   * @param {() => unknown} write
   * @returns {boolean} False, with nothing written, if that fails.
   */
  #attempt(write) {
    const [takeBack, depth, handles] = [this.#out.mark(), this.#depth, this.#out.handles];
    try {
      write();
      if (!this.#linker.isStored || this.#out.handles === handles) return true;
    } catch {
      // A getter that fails is one more part that cannot cross.
    }
    takeBack();
    this.#depth = depth;
    return false;
  }
}

/**
 * Encodes one value.
 * @param {unknown} value
 * @param {string} name What an error calls it.
 * @param {Linker} linker
 * @param {readonly unknown[]} [moved] Buffers and ports that the caller is about to transfer.
 */
function encode(value, name, linker, moved) {
  const encoder = new Encoder(linker, moved);
  try {
    encoder.write(value);
  } catch (thrown) {
    throw thrown instanceof Uncloneable ? thrown.toError(name) : thrown;
  }
  return encoder.finish();
}

/** @type {Linker} */
const NO_LINKS = { link: () => undefined, isDataOnly: true };

module.exports = { Encoder, NO_LINKS, encode };
