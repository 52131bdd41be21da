'use strict';

// Gathers what a task needs: a table of its functions, modules and symbols, and the data that they
// close over. The table grows in parts, since a later call may bring an instance of a new class.

const { AsyncLocalStorage } = require('node:async_hooks');
const { isBuiltin } = require('node:module');
const { types } = require('node:util');
const workerThreads = require('node:worker_threads');
const { comesFrom } = require('../call-site.js');
const { snapshotOf } = require('../values/snapshot.js');
const { classOf, isNative, isStandard } = require('../values/classes.js');
const { Encoder, NO_LINKS, encode } = require('../values/encoder.js');
const { Uncloneable } = require('../values/uncloneable.js');
const { canInspect, loadedModules } = require('./inspector.js');
const { fileOf, packageOf } = require('./files.js');
const { addedKeys } = require('./members.js');
const { indexExports, originOf, refreshOrigins } = require('./origins.js');
const { PARENT, sources } = require('./recipes.js');
const { COVERAGE, Subject, captureError } = require('./subject.js');

/** @import { Link, Parcel } from '../values/tags.js' */
/** @import { Origin, Recipe, Source } from './recipes.js' */
/** @import { Variable } from './syntax.js' */

const MAX_ENTRIES = 10_000;
/** Primitives have no identity to trace to a module, so these exports are known by name. */
const PER_THREAD = ['isMainThread', 'threadId'];
/** A file may reach its own helpers through these. Only what it names is taken. */
const COMMONJS = ['exports', 'module'];

const CAPTURE_ADVICE =
  'which cannot be copied to a worker. Pass the data that the task needs as an argument, make it ' +
  'inside the task, or make it a direct export of a module, which each worker then loads for itself';

/** @type {WeakMap<object, number>} */
const storageIds = new WeakMap();
let nextStorageId = 0;

/**
 * Whether an object only stands for a module, as those do that transpilers and test runners make.
 * @param {any} value
 */
function isModuleWrapper(value) {
  if (typeof value !== 'object' || value === null) return false;
  if (value[Symbol.toStringTag] === 'Module' || Object.hasOwn(value, '__esModule')) return true;
  return (
    Object.hasOwn(value, 'default') &&
    originOf(Object.getOwnPropertyDescriptor(value, 'default')?.value) !== undefined
  );
}

class Closure {
  /**
   * This thread's side of the table.
   * @type {unknown[]}
   */
  table = [];
  /**
   * Two for each part: its recipes with the index of the entry asked for, and their contents.
   * @type {Parcel[]}
   */
  parcels = [];
  /** @type {Map<unknown, number>} */
  #indexes = new Map();
  /** @type {Recipe[]} */
  #recipes = [];
  /** @type {((encoder: Encoder) => void)[]} */
  #contents = [];
  /** @type {string | undefined} The file that the task is written in. Its code is copied. */
  #home;
  /** @type {Record<string, unknown> | undefined} */
  #scope;

  /** @param {Source} source */
  constructor(source) {
    if ('file' in source) {
      this.#part(() => this.#add(source, { kind: 'offloaded', ...source }));
      return;
    }
    const { fn, scope, site } = source;
    this.#scope = scope;
    this.#part(() => {
      const subject = new Subject(fn, scope);
      if (!isNative(fn) && subject.isSelfContained && addedKeys(fn).flat().length === 0)
        return this.#code(subject, false);
      refreshOrigins();
      // Whether a file happens to export its own task's function must not change what that does.
      const isLocal = !isNative(fn) && (scope || comesFrom(site, subject.file ?? ''));
      if (!isLocal && !isNative(fn) && !originOf(fn)) subject.indexExports();
      if (!isLocal && (isNative(fn) || originOf(fn) || subject.owner === 'Node'))
        return this.#entry(fn);
      this.#home = subject.file;
      return this.#code(subject, true);
    });
  }

  /**
   * The linker for a call's arguments: it takes in their classes.
   * @param {unknown} value
   * @returns {Link | undefined}
   */
  link(value) {
    const index = this.#indexes.get(value);
    if (index !== undefined) return [index];
    if (typeof value === 'symbol') return undefined;
    refreshOrigins();
    return [this.#part(() => this.#entry(value))];
  }

  /**
   * Node's classes keep their state in places of their own, even those written in JavaScript.
   * @param {Function} type
   */
  isOpaque(type) {
    if (!this.#indexes.has(type)) refreshOrigins();
    const origin = originOf(type);
    return origin !== undefined && (origin.via === 'global' || isBuiltin(origin.specifier));
  }

  /**
   * Adds entries, and leaves no trace if any fails.
   * @param {() => number} add
   */
  #part(add) {
    const size = this.table.length;
    this.#recipes = [];
    this.#contents = [];
    try {
      const index = add();
      const encoder = new Encoder({
        exact: true,
        link: (value) => this.#linkCaptured(value),
        isOpaque: (type) => this.isOpaque(type),
      });
      // Writing one entry's contents may add further entries.
      for (const write of this.#contents) write(encoder);
      const contents = encoder.finish();
      this.parcels.push(encode([this.#recipes, index], 'a constant', NO_LINKS), contents);
      return index;
    } catch (thrown) {
      for (const value of this.table.splice(size)) this.#indexes.delete(value);
      throw thrown;
    }
  }

  /**
   * @param {unknown} value
   * @param {Recipe} recipe
   * @param {(encoder: Encoder) => void} [writeContents]
   */
  #add(value, recipe, writeContents) {
    if (this.table.length >= MAX_ENTRIES) {
      throw captureError(
        `The task brings over ${MAX_ENTRIES} functions and modules. Use Nexus.offload`,
      );
    }
    this.#indexes.set(value, this.table.length);
    this.#recipes.push(recipe);
    if (writeContents) this.#contents.push(writeContents);
    return this.table.push(value) - 1;
  }

  /**
   * @param {any} value
   * @returns {Link | undefined} Nothing for data, which is copied.
   */
  #linkCaptured(value) {
    const isData =
      typeof value === 'object' && !(value instanceof AsyncLocalStorage) && !sources.has(value);
    if (isData && !this.#indexes.has(value) && !originOf(value, this.#home)) return undefined;
    return [this.#entry(value)];
  }

  /**
   * @param {any} value
   * @returns {number}
   */
  #entry(value) {
    const known = this.#indexes.get(value);
    if (known !== undefined) return known;
    if (value instanceof AsyncLocalStorage) return this.#storage(value);
    const origin = originOf(value, this.#home);
    if (origin)
      return this.#add(value, {
        kind: 'export',
        origin,
        snapshot: origin.mayDiffer ? snapshotOf(value) : undefined,
      });
    if (typeof value === 'symbol')
      return this.#add(value, { kind: 'symbol', description: value.description });
    if (Object(value) !== value) return this.#add(value, { kind: 'constant', value });

    const source = sources.get(value);
    if (!source) return this.#function(value);
    if (!('fn' in source || 'name' in source))
      return this.#add(value, { kind: 'offload', ...source });
    return this.#add(value, { kind: 'task' }, (encoder) => {
      if ('name' in source) this.#add(source, { kind: 'offloaded', ...source });
      else if (source.scope) this.#code(new Subject(source.fn, source.scope), true);
      this.#write('a task', () => encoder.write('fn' in source ? source.fn : source));
    });
  }

  /**
   * A worker's copy must be the one that the user's modules there use, if any exports it.
   * @param {AsyncLocalStorage<unknown>} storage
   */
  #storage(storage) {
    if (!originOf(storage) && !storageIds.has(storage)) {
      for (const { url } of loadedModules()) {
        if (!packageOf(fileOf(url) ?? '')) indexExports(url);
      }
    }
    const origin = originOf(storage);
    if (origin) return this.#add(storage, { kind: 'export', origin });
    const id = storageIds.get(storage) ?? nextStorageId++;
    storageIds.set(storage, id);
    return this.#add(storage, { kind: 'storage', id });
  }

  /**
   * A function that no known module exports.
   * @param {any} fn
   */
  #function(fn) {
    if (typeof fn !== 'function')
      throw new Uncloneable('an object that a class needs when it is defined');
    if (types.isProxy(fn)) throw new Uncloneable('a Proxy');
    // Without an inspector, the task's scope has to serve its helpers too.
    const subject = new Subject(fn, canInspect() ? undefined : this.#scope);
    if (isNative(fn)) {
      const { bound } = subject.internals;
      if (!bound) throw new Uncloneable(`the native ${subject.title}`);
      return this.#add(fn, { kind: 'bound' }, (encoder) =>
        this.#write(`the bound ${subject.title}`, () =>
          encoder.list([bound[0], bound[1], ...bound[2]]),
        ),
      );
    }
    if (subject.file !== this.#home) subject.indexExports();
    const origin = originOf(fn, this.#home);
    if (origin) return this.#add(fn, { kind: 'export', origin });
    if (fn.cache && fn.resolve && fn.extensions) {
      return this.#add(fn, { kind: 'require', file: fileOfRequire(fn) });
    }
    const { owner } = subject;
    if (!owner || subject.file === this.#home) return this.#code(subject, true);

    const original = owner === 'Node' && subject.internals.scopes[0]?.original;
    if (
      original &&
      Object.getOwnPropertySymbols(fn).includes(Symbol.for('nodejs.util.promisify.custom'))
    ) {
      return this.#add(fn, { kind: 'promisified' }, (encoder) =>
        this.#write(`the promisified ${subject.title}`, () => encoder.write(original)),
      );
    }
    throw new Uncloneable(
      `a ${fn.prototype ? 'class or function' : 'function'} that ${owner} made and does not export`,
    );
  }

  /**
   * @param {Subject} subject
   * @param {boolean} isLocated Whether to ask the inspector where it was written.
   */
  #code(subject, isLocated) {
    const { fn, syntax } = subject;
    if (isLocated) subject.indexImports();
    const captures = subject.captures();
    const late = captures.filter(({ variable }) => !variable.isEager);
    /** @type {[string, number][]} */
    const eager = captures
      .filter(({ variable }) => variable.isEager)
      .map(({ variable, value }) => [variable.name, this.#entry(value)]);

    const above = fn.prototype && Object.getPrototypeOf(fn.prototype);
    const parent = syntax.isClass ? Object.getPrototypeOf(fn) : above && classOf(above);
    if (syntax.isClass && parent.prototype) eager.push([PARENT, this.#entry(parent)]);
    const isExtending =
      !syntax.isClass && parent && !(isStandard(parent) && parent.name === 'Object');

    const location = isLocated ? subject.internals.location : undefined;
    /** @type {Recipe} */
    const recipe = {
      kind: 'code',
      name: String(fn.name),
      expression: syntax.expression,
      isStrict: syntax.isStrict,
      variables: late.map(({ variable }) => variable.name),
      eager,
      inherits: isExtending ? this.#entry(parent) : undefined,
      file: isLocated ? subject.file : undefined,
      line: location?.lineNumber ?? 0,
      column: location?.columnNumber ?? 0,
    };
    return this.#add(fn, recipe, (encoder) => {
      for (const { variable, value } of late) {
        this.#write(variable.name, () => encoder.write(this.#standIn(variable, value)));
      }
      const [own, inherited] = addedKeys(fn);
      this.#write(fn.name, () => encoder.properties(fn, own));
      this.#write(`${fn.name}.prototype`, () => encoder.properties(fn.prototype, inherited));
    });
  }

  /**
   * What to write for a variable. That is its value, unless that is tooling's or this thread's.
   * @param {Variable} variable
   * @param {any} value
   */
  #standIn({ name, members }, value) {
    if (PER_THREAD.includes(name) && value === Reflect.get(workerThreads, name)) {
      /** @type {Origin} */
      const origin = { via: 'require', specifier: 'node:worker_threads', path: [name] };
      this.#add(origin, { kind: 'export', origin });
      return origin;
    }
    if (value === COVERAGE) {
      if (!this.#indexes.has(value)) this.#add(value, { kind: 'coverage' });
    } else if (
      (isModuleWrapper(value) ||
        (members && COMMONJS.includes(name) && typeof value === 'object')) &&
      !this.#indexes.has(value) &&
      !originOf(value, this.#home)
    ) {
      const keys = members ?? Object.keys(value);
      const picked = Object.fromEntries(keys.map((key) => [key, value[key]]));
      this.#add(picked, { kind: 'members' }, (encoder) =>
        this.#write(name, () => encoder.properties(picked, Object.keys(picked))),
      );
      return picked;
    }
    return value;
  }

  /**
   * @param {string} name The variable that an error is to blame.
   * @param {() => void} write
   */
  #write(name, write) {
    try {
      write();
    } catch (thrown) {
      if (!(thrown instanceof Uncloneable)) throw thrown;
      throw captureError(`The task uses "${name}". ${thrown.describe(name)}, ${CAPTURE_ADVICE}`);
    }
  }
}

/**
 * A `require` tells which file it is for only through an error.
 * @param {NodeJS.Require} required
 */
function fileOfRequire(required) {
  try {
    required.resolve('./\u2205');
  } catch (error) {
    const file = /** @type {{ requireStack?: string[] }} */ (error).requireStack?.[0];
    if (file) return file;
  }
  throw new Uncloneable('a `require` whose file is unknown');
}

module.exports = { Closure };
