'use strict';

// A task as it exists on a worker: its side of the table that `lib/capture/closure.js` describes.

const { AsyncLocalStorage } = require('node:async_hooks');
const { createRequire } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { promisify } = require('node:util');
const { META } = require('../../capture/recipes.js');
const { NexusError } = require('../../errors.js');
const { Decoder, decode } = require('../../values/decoder.js');
const { snapshotOf } = require('../../values/snapshot.js');
const { offload, taskOf } = require('../index.js');
const { Guard } = require('./guard.js');
const { evaluate, loadExport, loadOrigin } = require('./modules.js');

/** @import { Code, Origin, Recipe } from '../../capture/recipes.js' */
/** @import { Link } from '../../values/tags.js' */
/** @import { Portable } from '../shared/protocol.js' */

/**
 * An entry, and what completes it once the whole table is there.
 * @typedef {{ value: any, isCopy?: boolean, fill?: (contents: Decoder) => void }} Made
 */

/** @type {Map<number, AsyncLocalStorage<unknown>>} */
const storages = new Map();

/** @type {WeakMap<object, Uint8Array | undefined>} Modules' data, before tasks could change it. */
const firstSeen = new WeakMap();

/** Takes Istanbul's `counters().s[0]++` and `counters().b[0][1]++`, and keeps nothing of use. */
function coverageCounters() {
  const branch = {};
  const counters = { f: {}, s: {}, b: new Proxy({}, { get: () => branch }) };
  return () => counters;
}

/** Node resolves from a module only for that module's own code, and a guess could differ. */
function refuseToResolve() {
  const message =
    'A task cannot call import.meta.resolve. Call it outside the task, which then captures the URL';
  throw new NexusError('ERR_NEXUS_CAPTURE', message);
}

/** @param {string | undefined} file */
function importMeta(file) {
  if (!file) return undefined;
  const meta = path.isAbsolute(file)
    ? { url: pathToFileURL(file).href, filename: file, dirname: path.dirname(file) }
    : { url: file };
  return Object.defineProperty(meta, 'resolve', { value: refuseToResolve });
}

/**
 * A function whose target is known only later.
 * @param {(contents: Decoder) => Function} read
 * @returns {Made}
 */
function forwarding(read) {
  /** @type {Function} */
  let target;
  /**
   * @this {unknown}
   * @param {unknown[]} args
   */
  function forward(...args) {
    return target.apply(this, args);
  }
  return {
    value: forward,
    fill(contents) {
      target = read(contents);
    },
  };
}

class Instance {
  /** @type {any[]} */
  table = [];
  /** How many of the task's parcels it has taken in. */
  loaded = 0;
  guard = new Guard();
  /** @type {Function} */
  fn = () => {};
  /** @type {Map<unknown, Link | undefined>} */
  #links = new Map();
  /** @type {Set<unknown>} Entries that belong to the worker rather than to the task. */
  #foreign = new Set();
  /** @type {[name: string, value: unknown][]} */
  #unwatched = [];

  /** @param {readonly Portable[]} parcels All that the task has. Those not yet taken in, are. */
  async load(parcels) {
    while (this.loaded < parcels.length) {
      /** @type {[recipes: Recipe[], root: number]} */
      const [recipes, root] = decode(parcels[this.loaded], []);
      const fills = [];
      for (const recipe of recipes) {
        const { value, isCopy, fill } = await this.#make(recipe);
        this.#links.set(value, [this.table.push(value) - 1]);
        if (!isCopy && !['code', 'members'].includes(recipe.kind)) this.#foreign.add(value);
        if (fill) fills.push(fill);
      }
      // A failed call may have changed the last copy of the extras, so each load gets its own.
      const { extras, ...range } = parcels[this.loaded + 1];
      const contents = new Decoder(
        { ...range, extras: extras.length > 0 ? structuredClone(extras) : extras },
        this.table,
      );
      for (const fill of fills) fill(contents);
      for (const [name, value] of this.#unwatched.splice(0))
        this.guard.watch(name, value, (each) => this.#foreign.has(each));
      if (this.loaded === 0) this.fn = this.table[root];
      this.loaded += 2;
    }
  }

  /**
   * The linker for results. A class counts as captured if a captured module exports it.
   * @param {unknown} value
   */
  link(value) {
    if (!this.#links.has(value)) {
      const found = this.table.flatMap((entry, index) => {
        const isModule = this.#foreign.has(entry) && Object(entry) === entry;
        const name = typeof value === 'function' ? value.name : '';
        return isModule && Object.hasOwn(entry, name) && entry[name] === value
          ? [/** @type {Link} */ ([index, name])]
          : [];
      });
      return found[0];
    }
    return this.#links.get(value);
  }

  /**
   * @param {Recipe} recipe
   * @returns {Promise<Made>}
   */
  async #make(recipe) {
    switch (recipe.kind) {
      case 'code':
        return this.#compile(recipe);
      case 'export':
        return recipe.snapshot
          ? this.#data(recipe.origin, recipe.snapshot)
          : loadOrigin(recipe.origin);
      case 'offloaded':
        return { value: await loadExport(recipe.file, recipe.name) };
      case 'offload':
        return { value: offload(recipe.file) };
      case 'require':
        return { value: createRequire(recipe.file) };
      case 'constant':
        return { value: recipe.value };
      case 'symbol':
        return { value: Symbol(recipe.description) };
      case 'storage':
        if (!storages.has(recipe.id)) storages.set(recipe.id, new AsyncLocalStorage());
        return { value: storages.get(recipe.id) };
      case 'coverage':
        return { value: coverageCounters() };
      case 'promisified':
        return forwarding((contents) => promisify(contents.read()));
      case 'bound':
        return forwarding((contents) => {
          const [target, ...bound] = contents.list();
          this.#unwatched.push([`what ${target.name} is bound to`, bound]);
          return target.bind(...bound);
        });
      case 'task': {
        const { value: fn, fill } = forwarding((contents) => contents.read());
        return { value: taskOf({ fn }), fill };
      }
      case 'members': {
        const value = {};
        return { value, fill: (contents) => contents.properties(value) };
      }
    }
  }

  /**
   * Data that was found among a module's exports. If a fresh load gives the same, it is the module's
   * and has to stay one with it. If not, the app put it there or changed it, and it is the app's.
   * @param {Origin} origin
   * @param {Uint8Array} snapshot
   * @returns {Promise<Made>}
   */
  async #data(origin, snapshot) {
    const { value: own } = await loadOrigin(origin).catch(() => ({ value: undefined }));
    if (typeof own === 'object' && own !== null) {
      if (!firstSeen.has(own)) firstSeen.set(own, snapshotOf(own));
      const first = firstSeen.get(own);
      if (first && Buffer.compare(first, snapshot) === 0) return { value: own };
    }
    const value = decode({ bytes: snapshot, start: 0, end: snapshot.length, extras: [] }, []);
    this.#unwatched.push([String(origin.path.at(-1) ?? path.basename(origin.specifier)), value]);
    return { value, isCopy: true };
  }

  /**
   * @param {Code} code
   * @returns {Made}
   */
  #compile({ name, expression, isStrict, variables, eager, inherits, file, line, column }) {
    const parameters = [META, ...eager.map(([variable]) => variable)];
    const declarations = variables.length > 0 ? `let ${variables};` : '';
    // The padding puts the function where it was, for stack traces.
    const padding = '\n'.repeat(line) + ' '.repeat(line > 0 ? Math.min(column, 200) : 0);
    const factory = evaluate(
      `function (${parameters}) { ${isStrict ? "'use strict';" : ''} ${declarations} ` +
        `return [(...$nexusValues) => { [${variables}] = $nexusValues; }, ${padding}${expression}]; }`,
      file,
    );
    const [bind, fn] = factory(importMeta(file), ...eager.map(([, index]) => this.table[index]));
    if (fn.name !== name) Object.defineProperty(fn, 'name', { value: name });
    if (inherits !== undefined) Object.setPrototypeOf(fn.prototype, this.table[inherits].prototype);
    return {
      value: fn,
      fill: (contents) => {
        const values = variables.map(() => contents.read());
        bind(...values);
        contents.properties(fn);
        contents.properties(fn.prototype);
        // A function that names itself can change itself without being anyone's variable.
        if (fn.prototype) this.#unwatched.push([name, fn]);
        this.#unwatched.push(
          ...variables.map(
            (variable, index) => /** @type {[string, unknown]} */ ([variable, values[index]]),
          ),
        );
      },
    };
  }
}

module.exports = { Instance };
