'use strict';

// A task as it exists on a worker: its side of the table that `lib/capture/closure.js` describes.

const { AsyncLocalStorage } = require('node:async_hooks');
const { createRequire } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { promisify } = require('node:util');
const { FINDER, queryFor } = require('../../capture/class-finder.js');
const { follow, holders } = require('../../capture/counterparts.js');
const { NexusError } = require('../../errors.js');
const { META } = require('../../syntax/stand-ins.js');
const { Decoder, decode } = require('../../values/decoder.js');
const { snapshotOf } = require('../../values/snapshot.js');
const { offload, taskOf } = require('../index.js');
const { Guard } = require('./guard.js');
const { useLoaderHooks } = require('./loader-hooks.js');
const { checkSetup, explainFailure } = require('./lost-setup.js');
const { evaluate, loadExport, loadOrigin } = require('./modules.js');
const { usageOf } = require('./usage.js');

/** @import { Code, Origin, Part, Recipe } from '../../capture/recipes.js' */
/** @import { Usage } from '../../setup/survey.js' */
/** @import { Link } from '../../values/tags.js' */
/** @import { Portable } from '../shared/protocol.js' */

/**
 * An entry, and what completes it once the whole table is there.
 * @typedef {{ value: any, isCopy?: boolean, fill?: (contents: Decoder) => void }} Made
 */

/** @type {Map<number, AsyncLocalStorage<unknown>>} */
const storages = new Map();

/** @type {WeakMap<object, Uint8Array | undefined>} Modules' data, before tasks could change it. */
let firstSeen = new WeakMap();

/** Is called after a set-up, whose changes to a module count as part of its loading. */
function forgetModuleData() {
  firstSeen = new WeakMap();
}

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

/**
 * @param {Recipe & { kind: 'counterpart' }} recipe
 * @returns {Promise<Made>}
 */
async function counterpartOf({ place, site, origin }) {
  const holdings = holders.get(place.setup)?.holdings;
  if (!holdings && origin) return loadOrigin(origin);
  const value = holdings && follow(holdings, place.path);
  if (value !== undefined) return { value };
  const trouble = holdings
    ? `has nothing at "${place.path.slice(1).join('.')}" on a worker. It has to make the same on every thread`
    : "does not run in the task's pool. Add that pool to its `pools` option";
  throw new NexusError(
    'ERR_NEXUS_CAPTURE',
    `The task uses a value from the Nexus.setup at ${site}, which ${trouble}`,
  );
}

/**
 * On a worker, the calls of any pool run on the spot.
 * @param {string} name
 */
function standInPool(name) {
  return createRequire(__filename)('../../index.js').pool({ name });
}

class Instance {
  /** @type {any[]} The first entry is the main thread's `ClassFinder`. */
  table = [undefined];
  /** @type {Record<string, unknown>[]} The outer variables of each function in the table. */
  variables = [];
  /** How many of the task's parcels it has taken in. */
  loaded = 0;
  guard = new Guard();
  /** @type {Function} */
  fn = () => {};
  /** @type {Usage} */
  usage = { uses: [], setups: [], functions: [], copies: [], patches: [], members: [] };
  /** @type {Set<unknown>} The worker's own values that copied data holds. */
  held = new Set();
  /** @type {Recipe[]} */
  #recipes = [{ kind: 'constant', value: undefined }];
  /** @type {((values: unknown[]) => void)[]} These set the variables of each function. */
  #binders = [];
  /** @type {Map<unknown, Link | undefined>} */
  #links = new Map();
  /** @type {Set<unknown>} Entries that belong to the worker rather than to the task. */
  #foreign = new Set();
  /** @type {Function[]} The classes of its results so far. */
  #classes = [];
  /** @type {[name: string, value: unknown, user?: Code][]} */
  #unwatched = [];
  #options;

  /** @param {{ isSetup?: boolean, changesModules?: boolean | undefined }} [options] */
  constructor(options = {}) {
    this.#options = options;
  }

  /** @param {readonly Portable[]} parcels All that the task has. Those not yet taken in, are. */
  async load(parcels) {
    while (this.loaded < parcels.length) {
      /** @type {Part} */
      const [recipes, root, isStrict, patches] = decode(parcels[this.loaded], []);
      const fills = [];
      for (const recipe of recipes) {
        const { value, isCopy, fill } = await this.#make(recipe).catch(async (error) => {
          const all = [...this.#recipes, ...recipes.slice(recipes.indexOf(recipe))];
          await explainFailure(usageOf(all, this, patches));
          throw error;
        });
        this.#links.set(value, [this.table.push(value) - 1]);
        this.#recipes.push(recipe);
        if (!isCopy && !['code', 'members'].includes(recipe.kind)) this.#foreign.add(value);
        if (fill) fills.push(fill);
      }
      // A failed call may have changed the last copy of the extras, so each load gets its own.
      const { extras, ...range } = parcels[this.loaded + 1];
      const contents = new Decoder(
        { ...range, extras: extras.length > 0 ? structuredClone(extras) : extras },
        this.table,
      );
      contents.onTyped = (value) => this.guard.typed.add(value);
      for (const fill of fills) fill(contents);
      const { isSetup = false } = this.#options;
      for (const [name, value, user] of this.#unwatched.splice(0))
        if (!isSetup) this.guard.watch(name, value, (each) => this.#meets(each, value), user);
      this.usage = usageOf(this.#recipes, this, patches);
      const { uses, setups, patches: missing, readsMetadata } = this.usage;
      if (uses.length + setups.length + missing.length > 0 || readsMetadata)
        await checkSetup(this.usage, isSetup, isStrict);
      if (this.loaded === 0) {
        const fn = this.table[root];
        this.fn = this.#recipes[root].kind === 'factory' ? await fn() : fn;
      }
      this.loaded += 2;
    }
  }

  /**
   * Notes a value that is found in a variable.
   * @param {unknown} value
   * @param {unknown} root The variable's own value.
   * @returns {boolean} Whether it is the worker's own.
   */
  #meets(value, root) {
    if (this.isCopy(value)) return false;
    if (value !== root && !this.isPartial(root)) this.held.add(value);
    return true;
  }

  /** @param {unknown} value Whether it came as a copy, and is not the worker's own. */
  isCopy(value) {
    return !this.#foreign.has(value);
  }

  /** @param {unknown} value Whether it is a copy of only those members of an object that are used. */
  isPartial(value) {
    return this.#recipes[this.table.indexOf(value)]?.kind === 'members';
  }

  /**
   * Gives a variable of a copied function another value.
   * @param {number} entry
   * @param {string} name
   * @param {unknown} value
   */
  rebind(entry, name, value) {
    this.variables[entry][name] = value;
    this.#binders[entry](Object.values(this.variables[entry]));
  }

  /**
   * The linker for results.
   * @param {any} value
   * @returns {Link | undefined}
   */
  link(value) {
    let link = this.#links.get(value);
    if (!link) {
      const modules = [...this.table.entries()].filter(
        ([index]) => this.#recipes[index].kind === 'export',
      );
      const isOffloaded = this.#recipes[1].kind === 'offloaded';
      const query = queryFor(value, { modules, classes: this.#classes, isOffloaded });
      link = query && [FINDER, JSON.stringify(query)];
      if (link) this.#links.set(value, link);
    }
    if (link && typeof value === 'function' && !this.#classes.includes(value))
      this.#classes.push(value);
    return link;
  }

  /** @type {typeof import('../../capture/opaque.js').isOpaque} */
  isOpaque(type, instance) {
    return require('../../capture/opaque.js').isOpaque(type, instance);
  }

  /**
   * @param {Recipe} recipe
   * @returns {Promise<Made>}
   */
  async #make(recipe) {
    switch (recipe.kind) {
      case 'code':
        if (recipe.loads.some(([via, name]) => via === 'import' && name.startsWith('.')))
          await useLoaderHooks();
        return this.#compile(recipe);
      case 'export':
        return recipe.snapshot
          ? this.#data(recipe.origin, recipe.snapshot)
          : loadOrigin(recipe.origin);
      case 'factory':
        return this.#factory(recipe);
      case 'counterpart':
        return counterpartOf(recipe);
      case 'late':
        return {
          value: {},
          fill: (contents) => this.rebind(recipe.entry, recipe.name, contents.read()),
        };
      case 'silent':
        return { value: Object.assign(() => {}, { enabled: false }) };
      case 'pool':
        return { value: standInPool(recipe.name) };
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
        const task = taskOf({ fn });
        return {
          value: recipe.timeout === undefined ? task : task.with({ timeout: recipe.timeout }),
          fill,
        };
      }
      case 'members': {
        const value = {};
        return { value, fill: (contents) => contents.properties(value) };
      }
    }
  }

  /**
   * @param {Recipe & { kind: 'factory' }} recipe
   * @returns {Promise<Made>}
   */
  async #factory({ file, name, variables }) {
    const make = await loadExport(file, name);
    return forwarding((contents) => {
      const entries = variables.map(
        (key) => /** @type {[string, unknown]} */ ([key, contents.read()]),
      );
      this.#unwatched.push(...entries);
      return () => make(Object.fromEntries(entries));
    });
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
      if (this.#options.changesModules) return { value: own };
      if (!firstSeen.has(own)) firstSeen.set(own, snapshotOf(origin.isConstant ? { ...own } : own));
      const first = firstSeen.get(own);
      if (first && Buffer.compare(first, snapshot) === 0) return { value: own };
    }
    const value = decode({ bytes: snapshot, start: 0, end: snapshot.length, extras: [] }, []);
    if (origin.isConstant) {
      const { value: type } = await loadOrigin({ ...origin, path: origin.path.slice(0, -1) });
      Object.setPrototypeOf(value, Object(type).prototype);
    }
    this.#unwatched.push([String(origin.path.at(-1) ?? path.basename(origin.specifier)), value]);
    return { value, isCopy: true };
  }

  /**
   * @param {Code} code
   * @returns {Made}
   */
  #compile(code) {
    const { name, expression, isStrict, variables, eager, inherits, file } = code;
    const entry = this.table.length;
    const parameters = [META, ...eager.map(([variable]) => variable)];
    const declarations = variables.length > 0 ? `let ${variables};` : '';
    const factory = evaluate(
      `function (${parameters}) { ${isStrict ? "'use strict';" : ''} ${declarations} ` +
        `return [($nexusValues) => { [${variables}] = $nexusValues; }, `,
      expression,
      ']; }',
      code,
    );
    const [bind, fn] = factory(importMeta(file), ...eager.map(([, index]) => this.table[index]));
    if (fn.name !== name) Object.defineProperty(fn, 'name', { value: name });
    if (inherits !== undefined) Object.setPrototypeOf(fn.prototype, this.table[inherits].prototype);
    return {
      value: fn,
      fill: (contents) => {
        const values = variables.map(() => contents.read());
        bind(values);
        this.#binders[entry] = bind;
        this.variables[entry] = Object.fromEntries(
          variables.map((variable, index) => [variable, values[index]]),
        );
        contents.properties(fn);
        contents.properties(fn.prototype);
        // A function that names itself can change itself without being anyone's variable.
        if (fn.prototype) this.#unwatched.push([name, fn]);
        for (const [index, variable] of variables.entries())
          this.#unwatched.push([variable, values[index], code]);
      },
    };
  }
}

module.exports = { Instance, forgetModuleData };
