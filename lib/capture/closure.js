'use strict';

// Gathers what a task needs: a table of its functions, modules and symbols, and the data that they
// close over. The table grows in parts, since a later call may bring an instance of a new class.

const { AsyncLocalStorage } = require('node:async_hooks');
const { types } = require('node:util');
const { framesOf } = require('../call-site.js');
const { settings } = require('../config.js');
const { isNative } = require('../values/classes.js');
const { Encoder, NO_LINKS, encode } = require('../values/encoder.js');
const { snapshotOf } = require('../values/snapshot.js');
const { Uncloneable } = require('../values/uncloneable.js');
const { ClassFinder } = require('./class-finder.js');
const { placeOf, recheckInputs } = require('./counterparts.js');
const { fileOf } = require('./files.js');
const { inOneSession } = require('./internals.js');
const { isOpaque } = require('./opaque.js');
const { Rank, candidatesFor } = require('./origins.js');
const { knownPatches, patchedMembers } = require('./patches.js');
const { callOptions, poolObjects, sources } = require('./recipes.js');
const { Search } = require('./search.js');

/** @import { Link, Parcel } from '../values/tags.js' */
/** @import { Copier } from './copier.js' */
/** @import { Holdings } from './counterparts.js' */
/** @import { Bound, InlineSource, Origin, Part, Recipe, Source } from './recipes.js' */

/**
 * @typedef {object} Options
 * @property {boolean} [isSetup] Its variables may get their values later, and its data may change.
 * @property {boolean} [isTypes] It defines the types, and so cannot use them.
 */

const MAX_ENTRIES = 10_000;

/** @param {string} message */
function captureError(message) {
  return require('./subject.js').captureError(message);
}

class Closure {
  /**
   * This thread's side of the table.
   * @type {unknown[]}
   */
  table = [];
  /**
   * Two for each part: a `Part`, and the contents of its recipes.
   * @type {Parcel[]}
   */
  parcels = [];
  /** @type {Recipe[]} Those of the whole table. */
  recipes = [];
  search;
  /** @type {WeakSet<object> | undefined} For a set-up, the objects that it got as copies. */
  copied;
  /** @type {Map<unknown, number>} */
  #indexes = new Map();
  /** @type {((encoder: Encoder) => void)[]} */
  #contents = [];
  /** @type {Copier | undefined} */
  #copier;
  /** @type {Function[]} The exported classes of instances, whose modules may hold symbols for them. */
  #classes = [];
  #source;

  /**
   * @param {Source} source
   * @param {Options} [options]
   */
  constructor(source, options = {}) {
    this.#source = source;
    this.options = options;
    this.search = new Search(options.isSetup);
    this.table.push(new ClassFinder(this.table));
    this.recipes.push({ kind: 'constant', value: undefined });
    this.#addRoot();
  }

  #addRoot() {
    const source = this.#source;
    if (this.options.isSetup) this.copied = new WeakSet();
    try {
      this.part(() => {
        if ('file' in source) return this.add(source, { kind: 'offloaded', ...source });
        return source.bound ? this.#factory(source, source.bound) : this.copier.root();
      });
    } catch (error) {
      if (!this.search.hasLearnt) throw error;
      this.search.hasLearnt = false;
      this.search.home = undefined;
      this.#copier = undefined;
      this.#addRoot();
    }
  }

  /** It loads the parser, which an offloaded module has no need of. */
  get copier() {
    const source = /** @type {InlineSource} */ (this.#source);
    this.#copier ??= new (require('./copier.js').Copier)(this, source);
    return this.#copier;
  }

  /**
   * The linker for a call's arguments: it takes in their classes.
   * @param {unknown} value
   * @returns {Link | undefined}
   */
  link(value) {
    const index = this.#indexes.get(value);
    if (index !== undefined) return [index];
    if (typeof value === 'symbol' && !placeOf(value) && !this.#symbolOrigin(value))
      return undefined;
    return [this.part(() => this.entry(value, true))];
  }

  isOpaque = isOpaque;

  /** @param {unknown} value */
  has(value) {
    return this.#indexes.has(value);
  }

  /**
   * Adds entries, and leaves no trace if any fails.
   * @param {() => number} add
   */
  part(add) {
    const size = this.table.length;
    recheckInputs();
    this.#contents = [];
    try {
      return inOneSession(() => {
        const index = add();
        const encoder = new Encoder({
          exact: true,
          link: (value, isClass) => this.#linkCaptured(value, isClass),
          isOpaque,
          types: this.options.isTypes ? [] : undefined,
        });
        // Writing one entry's contents may add further entries.
        for (const write of this.#contents) write(encoder);
        const contents = encoder.finish();
        /** @type {Part} */
        const part = [
          this.recipes.slice(size),
          index,
          settings().strict,
          this.options.isSetup ? patchedMembers() : knownPatches(),
        ];
        this.parcels.push(encode(part, 'a constant', RECIPE_LINKS), contents);
        return index;
      });
    } catch (thrown) {
      for (const value of this.table.splice(size)) this.#indexes.delete(value);
      this.recipes.length = size;
      throw thrown;
    } finally {
      this.#contents = [];
      this.search.forget();
    }
  }

  /**
   * @param {unknown} value
   * @param {Recipe} recipe
   * @param {(encoder: Encoder) => void} [writeContents]
   */
  add(value, recipe, writeContents) {
    if (this.table.length > MAX_ENTRIES)
      throw captureError(
        `The task brings over ${MAX_ENTRIES} functions and modules. Use Nexus.offload`,
      );
    this.#indexes.set(value, this.table.length);
    this.recipes.push(recipe);
    if (writeContents) this.#contents.push(writeContents);
    return this.table.push(value) - 1;
  }

  /**
   * @param {unknown} value
   * @param {Origin} origin
   */
  addExport(value, origin) {
    const data = origin.isConstant ? { ...Object(value) } : value;
    const snapshot = origin.mayDiffer || origin.isConstant ? snapshotOf(data) : undefined;
    return this.add(value, { kind: 'export', origin, snapshot });
  }

  /**
   * @param {InlineSource} source
   * @param {Bound} bound
   */
  #factory({ site }, { file, name, variables, modules = [], cure }) {
    this.search.home = fileOf(framesOf(site)[0]?.url ?? '');
    /** @type {Recipe} */
    const recipe = { kind: 'factory', file, name, variables: Object.keys(variables), modules };
    return this.add({}, recipe, (encoder) => {
      for (const [key, value] of Object.entries(variables))
        this.copier.write({ name: key, value, cure }, () => encoder.write(value));
    });
  }

  /**
   * @param {any} value
   * @param {boolean} [isClass]
   * @returns {Link | undefined} Nothing for data, which is copied.
   */
  #linkCaptured(value, isClass) {
    const isLinked =
      typeof value !== 'object' ||
      this.#indexes.has(value) ||
      sources.has(value) ||
      poolObjects.has(value) ||
      placeOf(value) ||
      (!types.isProxy(value) && value instanceof AsyncLocalStorage) ||
      this.search.ofObject(value);
    if (isLinked) return [this.entry(value, isClass)];
    this.copied?.add(value);
  }

  /**
   * @param {any} value
   * @param {boolean} [isClass] Whether it is the class of an instance.
   * @returns {number}
   */
  entry(value, isClass = false) {
    const index =
      this.#indexes.get(value) ?? this.counterpart(value) ?? this.#newEntry(value, isClass);
    if (isClass && this.recipes[index].kind === 'export' && !this.#classes.includes(value))
      this.#classes.push(value);
    return index;
  }

  /**
   * Adds a value that a set-up holds.
   * @param {unknown} value
   */
  counterpart(value) {
    const found = placeOf(value);
    if (
      !found ||
      (found.place.path[0] === 'table' && this.#hasMovedOn(value, found.holder.holdings))
    )
      return undefined;
    // A package is the same on the worker by either way, and is there in every pool.
    const rank = candidatesFor(value)[0]?.exporter.rank;
    const origin = this.search.known(value);
    if (origin && rank <= Rank.PACKAGE && !origin.mayDiffer) return this.addExport(value, origin);
    return this.add(value, {
      kind: 'counterpart',
      place: found.place,
      site: found.holder.site,
      origin,
    });
  }

  /**
   * Whether a variable of a class that a set-up copied has been given another value since.
   * @param {unknown} value
   * @param {Holdings} holdings
   */
  #hasMovedOn(value, { table, variables }) {
    const before = variables[table.indexOf(value)] ?? {};
    if (typeof value !== 'function' || Object.keys(before).length === 0) return false;
    const now = new (require('./subject.js').Subject)(value).captures();
    return now.some(
      ({ variable: { name }, value: each }) =>
        before[name] !== undefined && !Object.is(before[name], each),
    );
  }

  /**
   * @param {any} value
   * @param {boolean} isClass
   */
  #newEntry(value, isClass) {
    if (Object(value) !== value && typeof value !== 'symbol')
      return this.add(value, { kind: 'constant', value });
    if (!types.isProxy(value) && value instanceof AsyncLocalStorage) {
      const id = require('./storages.js').searchForStorage(value);
      const origin = new Search().known(value);
      return this.add(value, origin ? { kind: 'export', origin } : { kind: 'storage', id });
    }
    if (poolObjects.has(value)) return this.add(value, { kind: 'pool', name: value.name });
    const source = sources.get(value);
    let origin = this.search.known(value);
    if (typeof value === 'symbol') origin ??= this.#symbolOrigin(value);
    else if (typeof value === 'object' && !source) origin ??= this.search.ofObject(value);
    if (origin) return this.addExport(value, origin);
    if (typeof value === 'symbol')
      return this.add(value, { kind: 'symbol', description: value.description });
    if (source) return this.#task(value, source);
    if (typeof value !== 'function')
      throw new Uncloneable('an object that a class needs when it is defined');
    return this.copier.function(value, isClass);
  }

  /** @param {symbol} symbol */
  #symbolOrigin(symbol) {
    return this.search.ofObject(symbol) ?? this.search.through(this.#classes, symbol);
  }

  /**
   * @param {object} task
   * @param {Source | { file: string }} source
   */
  #task(task, source) {
    if (!('fn' in source || 'name' in source))
      return this.add(task, { kind: 'offload', ...source });
    const { signal, timeout } = callOptions.get(task) ?? {};
    if (signal) throw new Uncloneable('a task with a signal of its own');
    return this.add(task, { kind: 'task', timeout }, (encoder) => {
      if ('name' in source) this.add(source, { kind: 'offloaded', ...source });
      else if (source.scope && !isNative(source.fn)) this.copier.withScope(source.fn, source.scope);
      this.copier.write({ name: 'a task' }, () =>
        encoder.write('fn' in source ? source.fn : source),
      );
    });
  }
}

/** Recipes are plain data, whatever types the app has. */
const RECIPE_LINKS = { ...NO_LINKS, types: [] };

module.exports = { Closure };
