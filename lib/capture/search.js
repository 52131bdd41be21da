'use strict';

// Finds the module that a value comes from. It looks first among those that the capturing files
// import, and only then in the whole app, so that a capture's cost does not grow with the app.

const { types } = require('node:util');
const { classChain, classOf, constantsOf, isNative } = require('../values/classes.js');
const { packageOf } = require('./files.js');
const { hidesState } = require('../values/hidden-state.js');
const { snapshotOf } = require('../values/snapshot.js');
const { forwardedBy, runForwarders } = require('./forwarders.js');
const { canInspect, inspectFunction, scopeWith, variablesIn } = require('./internals.js');
const origins = require('./origins.js');

/** @import { Candidate, Exporter } from './origins.js' */
/** @import { Origin } from './recipes.js' */
/** @import { Script } from './scripts.js' */
/** @import { Subject } from './subject.js' */

const { Rank, candidatesFor, originFrom } = origins;

const DATA_TAGS = /^\[object (Array|Map|Set|Date|RegExp|\w+Array|\w*ArrayBuffer|DataView)\]$/;
/** The most exported functions whose scopes are searched for a class that is not exported. */
const MAX_ANCHORS = 25;

/** @type {WeakSet<object>} Values for which the whole app has been searched in vain. */
const homeless = new WeakSet();
/** @type {WeakMap<Script, Set<string | undefined>>} */
const importedKeys = new WeakMap();
/** @type {WeakMap<Script, import('../syntax/imports.js').Import[]>} */
const importLists = new WeakMap();

/**
 * Whether an object is only data at its first level, and so is no module or service.
 * @param {object} value
 */
function isPlainData(value) {
  if (types.isProxy(value)) return false;
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Array.prototype) return true;
  if (prototype !== Object.prototype && prototype !== null) {
    const type = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
    return (
      ArrayBuffer.isView(value) ||
      (typeof type === 'function' && isNative(type) && DATA_TAGS.test(`[object ${type.name}]`))
    );
  }
  if (types.isModuleNamespaceObject(value)) return false;
  return Object.getOwnPropertyNames(value).every((key) => {
    const descriptor = Object.getOwnPropertyDescriptor(value, key) ?? {};
    return 'value' in descriptor && typeof descriptor.value !== 'function';
  });
}

/**
 * The top-level variables that a function's file gets from other modules.
 * @param {Subject} subject
 */
function importsFor(subject) {
  let list = importLists.get(subject.script);
  if (!list) {
    const { program } = subject.text;
    list = program ? require('../syntax/imports.js').importsOf(program) : [];
    importLists.set(subject.script, list ?? []);
  }
  return list ?? [];
}

/**
 * The names that a function's file reads of the modules that it requires.
 * @param {Subject} subject
 */
function importedKeysOf(subject) {
  let keys = importedKeys.get(subject.script);
  if (!keys) {
    const { keysReadOf } = require('../syntax/imports.js');
    keys = keysReadOf(subject.text.program ?? {}, importsFor(subject));
    importedKeys.set(subject.script, keys);
  }
  return keys;
}

/** @param {string | undefined} file */
function childrenOf(file) {
  const owner = file && packageOf(file);
  return ((file && require.cache[file]?.children) || []).flatMap(
    (child) =>
      origins.indexCommonJS(child, Boolean(owner) && packageOf(child.filename ?? '') === owner) ??
      [],
  );
}

/** Enters every CommonJS module. */
function allCommonJS() {
  // A module is listed before those that it requires. From the end, then, the module that defines a
  // value comes before those that pass it on.
  const modules = Object.keys(require.cache)
    .reverse()
    .flatMap((file) => require.cache[file] ?? []);
  const [inner, outer] = [new Set(), new Set()];
  for (const { filename, children = [] } of modules) {
    const owner = packageOf(filename ?? '');
    for (const child of children)
      (packageOf(child.filename ?? '') === owner ? inner : outer).add(child);
  }
  return modules.flatMap(
    (each) => origins.indexCommonJS(each, inner.has(each) && !outer.has(each)) ?? [],
  );
}

/** @param {Candidate} candidate */
function isWholeModule({ exporter, path }) {
  return [...exporter.origin.path, ...path].every((key) => key === 'default');
}

/** The search for one capture's values. */
class Search {
  /** @type {string | undefined} The file that the task is written in. It is never loaded. */
  home;
  /** Whether a value that was refused has since been found among the exports. */
  hasLearnt = false;
  /** @type {Set<Exporter>} What the capturing files import. */
  #near = new Set();
  /** @type {Map<Script, Map<string, Exporter>>} The same for each file, by variable if it is known. */
  #entered = new Map();
  /** @type {Exporter[] | undefined} */
  #all;
  /** @type {Map<unknown, [Exporter, string]>} What the capturing files get through forwarders. */
  #forwarded = new Map();
  /** @type {[Subject, Exporter[]][]} The files that are not yet in that, each with what it requires. */
  #unread = [];
  #isSetup;

  /** @param {boolean} [isSetup] A set-up changes what it gets, so that must never be a copy of an export. */
  constructor(isSetup = false) {
    this.#isSetup = isSetup;
  }

  /**
   * Enters the modules that a function's file imports.
   * @param {Subject} subject
   */
  enter(subject) {
    const { script } = subject;
    let bindings = this.#entered.get(script);
    if (bindings) return bindings;
    bindings = new Map();
    this.#entered.set(script, bindings);
    origins.indexBuiltIns();
    if (!script.isModule) {
      const children = childrenOf(script.file);
      // Bundlers and test runners keep no record of who requires what.
      const required = children.length > 0 ? children : this.#everyCommonJS();
      for (const exporter of required) this.#near.add(exporter);
      this.#unread.push([subject, required]);
      return bindings;
    }
    const top = subject.internals.scopes.slice(-1);
    for (const binding of script.file ? importsFor(subject) : []) {
      if (binding.via !== 'import' || !scopeWith(top, binding.local)) continue;
      try {
        const exporter = origins.indexImport(script.file ?? '', binding, top[0][binding.local]);
        this.#near.add(exporter);
        bindings.set(binding.local, exporter);
      } catch {
        // It is not initialised yet.
      }
    }
    return bindings;
  }

  /** Ends a capture. The app may load more modules before the next. */
  forget() {
    this.#all = undefined;
    this.#near.clear();
    this.#forwarded.clear();
    this.#unread = [];
    this.#entered.clear();
  }

  #everyCommonJS() {
    this.#all ??= allCommonJS();
    return this.#all;
  }

  /**
   * Where a variable's value comes from, if the way in which its file imports it matters. A module
   * of the app's may configure a package and export it again.
   * @param {Subject} subject
   * @param {string} name
   * @param {unknown} value
   */
  asImported(subject, name, value) {
    const imported = this.enter(subject).get(name);
    if (imported && imported.root === value && imported.rank > Rank.BUILT_IN) {
      const usable = candidatesFor(value, this.home);
      const bound = usable.find(({ exporter }) => exporter === imported);
      if (bound && usable[0].exporter.rank > Rank.BUILT_IN) return originFrom(bound, value);
    }
    if (subject.script.isModule) return undefined;
    this.#runGettersNamed(this.#near, [name], value);
    const best = this.#best(value);
    // The module that configures it may be behind one that only passes it on.
    const own = () =>
      candidatesFor(value, this.home).filter(({ exporter }) => exporter.rank === Rank.USER);
    for (let known = 0; known < own().length; known++) childrenOf(own()[known].exporter.file);
    const others = own().filter(({ exporter }) => exporter !== best?.exporter);
    if (!best || best.exporter.rank <= Rank.BUILT_IN || others.length === 0) return undefined;
    const specifier = importsFor(subject).find(({ local }) => local === name)?.specifier;
    const through = require('./passed-on.js').configuringModule(
      subject.script.file ?? '',
      specifier,
      best,
      others,
    );
    return through && originFrom(through, value);
  }

  /**
   * The same for a package that comes as a member of a module which a transpiler has wrapped.
   * @param {Subject} subject
   * @param {string} name The variable that holds the wrapper.
   * @param {string} key
   * @param {unknown} value
   */
  memberAsImported(subject, name, key, value) {
    const imported = importsFor(subject).find(({ local }) => local === name);
    if (imported?.via !== 'require' || !this.known(value)) return undefined;
    const file = require('./passed-on.js').resolve(subject.script.file ?? '', imported.specifier);
    const exporter = [...this.#near].find((each) => each.file === file && each.rank === Rank.USER);
    if (!exporter) return undefined;
    runForwarders(exporter, (each) => each === key);
    return this.asImported(subject, name, value);
  }

  /**
   * @param {Iterable<Exporter>} exporters
   * @param {string[]} names
   * @param {any} value Nothing is run if a module is known to export it.
   */
  #runGettersNamed(exporters, names, value) {
    if (candidatesFor(value, this.home).length > 0) return;
    if (typeof value === 'function')
      names.push(Object.getOwnPropertyDescriptor(value, 'name')?.value);
    for (const exporter of exporters) {
      if (exporter.getters.length > 0) runForwarders(exporter, (key) => names.includes(key));
    }
  }

  /**
   * Of the app's modules, that which defines a value is loaded, and not one that passes it on.
   * @param {unknown} value
   * @returns {Candidate | undefined}
   */
  #best(value) {
    const known = candidatesFor(value, this.home);
    // A plugin may export the package that it extends, as moment-timezone does, and has to be loaded.
    const wholes = known.filter(
      (each) => each.exporter.rank === Rank.PACKAGE && isWholeModule(each),
    );
    const plugin = wholes.find(({ exporter }) =>
      wholes.some((host) => exporter.owner?.startsWith(`${host.exporter.owner}-`)),
    );
    let best =
      known[0]?.exporter.rank === Rank.PACKAGE
        ? (plugin ??
          known.find((each) => wholes.includes(each) && this.#near.has(each.exporter)) ??
          known[0])
        : known[0];
    for (
      const tried = new Set();
      best?.exporter.rank === Rank.USER && !tried.has(best.exporter);
    ) {
      tried.add(best.exporter);
      const below = childrenOf(best.exporter.file);
      const all = candidatesFor(value, this.home);
      if (all[0].exporter.rank < Rank.USER) return all[0];
      best = all.find(({ exporter }) => below.includes(exporter) && !tried.has(exporter)) ?? best;
    }
    return best;
  }

  /**
   * The origin of a value among the modules that have been entered.
   * @param {unknown} value
   */
  known(value) {
    const best = this.#best(value);
    return best && originFrom(best, value);
  }

  /**
   * The origin of an object or a symbol. Plain data is sought only among the near modules.
   * @param {any} value
   */
  ofObject(value) {
    if (this.#isSetup) this.findForwarded(value);
    const origin = this.known(value);
    if (origin || (typeof value === 'object' && (homeless.has(value) || isPlainData(value))))
      return origin;
    origins.deepenBuiltIns();
    this.#everyCommonJS();
    if (typeof value === 'symbol') this.findForwarded(value);
    const found =
      this.known(value) ?? (typeof value === 'object' ? this.#ofConstant(value) : undefined);
    if (!found && typeof value === 'object') homeless.add(value);
    return found;
  }

  /**
   * Looks for a value that must not be copied among what the capturing files import from the app's
   * compiled modules. The other exports of those stay unknown, and so are copied as the app has them.
   * @param {unknown} value
   * @returns {boolean} Whether it has become known.
   */
  findForwarded(value) {
    for (const [subject, required] of this.#unread.splice(0)) {
      for (const exporter of required)
        for (const [each, key] of forwardedBy(exporter, (name) =>
          importedKeysOf(subject).has(name),
        ))
          this.#forwarded.set(each, [exporter, key]);
    }
    const [exporter, key] = this.#forwarded.get(value) ?? [];
    if (!exporter || this.known(value)) return false;
    runForwarders(exporter, (each) => each === key);
    return this.known(value) !== undefined;
  }

  /**
   * The origin of one of the instances that a class keeps as its constants. Code compares those by
   * identity, as it does the members of an enum.
   * @param {any} value
   */
  #ofConstant(value) {
    const type = types.isProxy(value) ? undefined : classOf(Object.getPrototypeOf(value) ?? {});
    const key = type && constantsOf(type).get(value);
    const isData =
      key !== undefined && !classChain(value).some(hidesState) && snapshotOf({ ...value });
    if (!isData) return undefined;
    this.findForwarded(type);
    const origin = this.known(type);
    return origin && { ...origin, path: [...origin.path, key], isConstant: true };
  }

  /**
   * The origin of a function that is not among the near modules' plain exports.
   * @param {Subject} subject
   * @param {() => boolean} [isAtHome] Whether it was written in the task's file, and so is copied.
   */
  ofFunction(subject, isAtHome) {
    const { fn } = subject;
    /** @type {(() => unknown)[]} From the cheapest to the dearest. */
    const steps = [
      () => origins.indexBuiltIns(),
      () => this.#runGettersNamed(this.#near, [], fn),
      () => this.#runGettersNamed(this.#everyCommonJS(), [], fn),
      () => origins.deepenBuiltIns(),
      () => subject.script.isModule && origins.indexExports(subject.script.url),
      () => this.#runForwarders(subject.script),
    ];
    if (homeless.has(fn)) return undefined;
    for (const [index, step] of steps.entries()) {
      // Finding its script may take the debugger, so that comes after the first steps.
      if (index === 4 && isAtHome?.()) return undefined;
      step();
      const origin = this.known(fn);
      if (origin) return origin;
    }
    // A module that is still loading may export it yet.
    if (require.cache[subject.script.file ?? '']?.loaded !== false && !subject.script.isModule)
      homeless.add(fn);
  }

  /**
   * The modules that belong with a script, its own first.
   * @param {Script} script
   */
  #relatives({ file, owner }) {
    const all = [...this.#everyCommonJS(), ...origins.esExporters()];
    const same = all.filter((each) => file && each.file === file);
    return [...same, ...all.filter((each) => owner && each.owner === owner && each.file !== file)];
  }

  /** @param {Script} script */
  #runForwarders(script) {
    for (const exporter of this.#relatives(script)) runForwarders(exporter);
  }

  /**
   * The origin of a class that its package passes on from another file, or keeps to itself. The
   * latter is reached through the outer variables of a function that is exported.
   * @param {Subject} subject
   * @returns {Origin | undefined}
   */
  ofHiddenClass(subject) {
    const { fn, script } = subject;
    if (!script.file || script.file === this.home) return undefined;
    const anchors = () => this.#relatives(script).flatMap(({ functions }) => functions);
    const direct = this.through(anchors().slice(0, MAX_ANCHORS), fn);
    if (direct || !script.isModule || !script.owner) return direct;
    for (const each of require('./scripts.js').allScripts())
      if (each.isModule && each.owner === script.owner) origins.indexExports(each.url);
    return this.known(fn);
  }

  /**
   * The origin of a value that is an outer variable of one of some exported functions.
   * @param {readonly Function[]} anchors
   * @param {unknown} value
   * @returns {Origin | undefined}
   */
  through(anchors, value) {
    for (const anchor of canInspect() ? anchors : []) {
      const origin = types.isProxy(anchor) ? undefined : this.known(anchor);
      if (!origin || origin.via === 'global' || origin.specifier.startsWith('node:')) continue;
      const { scopes } = inspectFunction(anchor);
      const found = variablesIn(scopes).find(
        ([name, each]) => each === value && scopeWith(scopes, name)?.[name] === value,
      );
      if (found) return { ...origin, variable: found[0] };
    }
  }
}

module.exports = { Search, allCommonJS, isPlainData };
