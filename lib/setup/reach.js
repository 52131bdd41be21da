'use strict';

// What a task's code can get at: the packages that it uses, and the top-level variables and exports
// of the app's own modules. A module's other exports, an object's other methods, and the packages
// that only those use, stay out.

const { UNKNOWN, chainOf, ownKeysOf } = require('./terms.js');

/** @import { App, Target } from './app.js' */
/** @import { Term, Unit } from './terms.js' */

/**
 * What else has the members that are read of a variable: what it is another name for, or its class.
 * @param {Term} term Its value.
 * @param {Unit} unit
 */
function sourceOf(term, unit) {
  const source = term.type === 'call' && term.isNew ? term.callee : term;
  const { root } = chainOf(source);
  const isNamed = root.type === 'import' || (root.type === 'variable' && root.unit !== unit);
  return isNamed ? source : undefined;
}

/**
 * Whether an expression is another or the start of it, as `a.b` is of `a.b.c`.
 * @param {Term} start
 * @param {Term} term
 * @returns {boolean}
 */
function leadsTo(start, term) {
  return term === start || (term.type === 'member' && leadsTo(start, term.object));
}

class Reach {
  /** @type {Set<string>} */
  packages = new Set();
  /** @type {Map<Unit, string>} Each with its file. */
  units = new Map();
  /** @type {Map<Unit, Map<string, readonly (string | undefined)[]>>} What is read of each unit. */
  paths = new Map();
  /** @type {Map<string, Set<string | undefined>>} The names read of each file. Undefined is all. */
  names = new Map();
  /** @type {Set<string>} */
  globals = new Set();
  /** @type {Set<Term>} The expressions in those units that can run. */
  reads = new Set();
  /** @type {(() => void)[]} Chains of imports can be deeper than the stack. */
  #pending = [];
  /** @type {Set<string | undefined>} What any function reads of `this`. */
  #looseKeys = new Set();
  /** @type {Map<Term, Set<string | undefined>>} What is used of each object or class. Undefined is all. */
  #members = new Map();
  #app;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
  }

  /**
   * @param {Target} target
   * @param {readonly (string | undefined)[]} keys
   */
  add(target, keys) {
    this.#module(target, keys);
    this.#follow();
  }

  /**
   * @param {string} file
   * @param {Term} term An expression in that file.
   */
  addTerm(file, term) {
    this.#term(file, term, []);
    this.#follow();
  }

  /** Takes in all that the things which have been added lead to. */
  #follow() {
    for (let isGrowing = true; isGrowing; ) {
      for (let next = this.#pending.pop(); next; next = this.#pending.pop()) next();
      for (const file of this.names.keys()) {
        for (const statement of this.#app.outline(file).statements)
          if (!this.units.has(statement) && this.#serves(file, statement))
            this.#unit(file, statement, []);
      }
      // A function may have been made a method of any object.
      for (const [unit, file] of this.#looseKeys.size > 0 ? this.units : []) {
        for (const key of unit.term?.type === 'object' ? unit.term.members.keys() : [])
          if (this.#looseKeys.has(key)) this.#unit(file, unit, [key]);
      }
      isGrowing = this.#pending.length > 0;
    }
  }

  /**
   * Whether a file's member is used. Any member is, of a module that is used whole.
   * @param {string} file
   * @param {string | undefined} name
   */
  hasName(file, name) {
    const names = this.names.get(file);
    return names !== undefined && (name === undefined || names.has(undefined) || names.has(name));
  }

  /**
   * Whether a variable is used. One that was taken from a call's result shares its state with the others.
   * @param {Unit} unit
   */
  has(unit) {
    const isPart = unit.term?.type === 'member' && chainOf(unit.term).root.type === 'call';
    return this.units.has(unit) || (isPart && unit.reads.every((read) => this.reads.has(read)));
  }

  /**
   * Whether the task is known to use a member of an object or class, and not just the whole of it.
   * @param {Term} object
   * @param {string} key
   */
  namesMember(object, key) {
    return this.#members.get(object)?.has(key) === true;
  }

  /**
   * Whether an object's field may be read. It may, unless the object is known to be used in part.
   * @param {Term} object Its literal or its class.
   * @param {string} key
   */
  hasField(object, key) {
    const used = this.#members.get(object);
    const isAccessor = object.type === 'object' && object.members.get(key)?.type === 'function';
    return (
      !used ||
      isAccessor ||
      key === 'prototype' ||
      used.has(undefined) ||
      used.has(key) ||
      this.#looseKeys.has(key)
    );
  }

  /**
   * Whether a top-level statement acts on something that is used, as one that adds a plugin does.
   * @param {string} file
   * @param {Unit} statement
   */
  #serves(file, statement) {
    let term = statement.term ?? UNKNOWN;
    for (let depth = 0; depth < 20; depth++) {
      const { root } = chainOf(term);
      const own = ownKeysOf(term);
      if (own) return this.hasName(file, own[0]);
      if (root.type === 'import') {
        const target = this.#app.resolve(file, root.specifier);
        return target.file === undefined
          ? this.packages.has(target.package) && !target.package.startsWith('node:')
          : this.names.has(target.file);
      }
      if (root.type === 'function') return true;
      if (root.type === 'variable' && this.units.has(root.unit)) return true;
      const next =
        root.type === 'call' ? root.callee : root.type === 'variable' ? root.unit.term : undefined;
      if (!next) return false;
      term = next;
    }
    return false;
  }

  /**
   * @param {Target} target
   * @param {readonly (string | undefined)[]} keys
   */
  #module({ file, package: name }, keys) {
    if (file === undefined) return void this.packages.add(name);
    const { exports, variables, stars, isModule, hasUnknownExports } = this.#app.outline(file);
    const path =
      keys[0] === 'default' && !isModule && !exports.has('default') ? keys.slice(1) : keys;
    const [key, ...rest] = path;
    if (!this.names.has(file))
      for (const child of this.#app.computedChildrenOf(file))
        this.#pending.push(() => this.#module({ file: child }, []));
    const names = this.names.get(file) ?? new Set();
    this.names.set(file, names);
    const isNew = !names.has(key);
    names.add(key);
    const whole = exports.get('*');
    const isUnknown = !whole && hasUnknownExports;
    // A test runner exports through getters, which have the names of the variables.
    const named =
      key === undefined ? undefined : (exports.get(key) ?? (isUnknown && variables.get(key)));
    if (named) return this.#unit(file, named, rest);
    for (const unit of whole ? [...stars, whole] : stars) this.#unit(file, unit, path);
    if (!isNew) return;
    if (key === undefined || isUnknown)
      for (const unit of exports.values()) this.#unit(file, unit, []);
    if (isUnknown) for (const unit of variables.values()) this.#unit(file, unit, []);
  }

  /**
   * @param {string} file
   * @param {Unit} unit
   * @param {readonly (string | undefined)[]} path The members of it that are read.
   */
  #unit(file, unit, path) {
    const { term } = unit;
    const isNew = !this.units.has(unit);
    this.units.set(unit, file);
    // Variables that name each other in a circle would make the path grow for ever.
    const keys = path.slice(0, 8);
    if (!this.#addPath(unit, keys)) return;
    const source = term && unit.name ? sourceOf(term, unit) : undefined;
    if (source) this.#pending.push(() => this.#term(file, source, keys));
    if (source && source !== term) this.#pending.push(() => this.#term(file, source, ['new']));
    const object = term?.type === 'object' ? term : undefined;
    const [key] = keys;
    const isWhole =
      key === undefined || key === 'prototype' || key === 'constructor' || object?.isOpen;
    if (object)
      this.#members.set(
        object,
        (this.#members.get(object) ?? new Set()).add(isWhole ? undefined : key),
      );
    if (!isNew && !object) return;
    for (const read of unit.reads) {
      const method = object?.methodOf.get(read);
      if (this.reads.has(read) || (method !== undefined && method !== key && !isWhole)) continue;
      this.reads.add(read);
      if (source && leadsTo(read, source)) continue;
      const { root, keys: own } = chainOf(read);
      this.#pending.push(() => {
        if (root.type === 'this' && root.owner === object) this.#unit(file, unit, own);
        if (root.type === 'this') this.#looseKeys.add(own[0]);
        this.#term(file, read, []);
      });
    }
  }

  /**
   * @param {Unit} unit
   * @param {readonly (string | undefined)[]} keys
   * @returns {boolean} Whether it is new.
   */
  #addPath(unit, keys) {
    const paths = this.paths.get(unit) ?? new Map();
    this.paths.set(unit, paths);
    return paths.size < paths.set(keys.join('.'), keys).size;
  }

  /**
   * @param {string} file
   * @param {Term} term
   * @param {readonly (string | undefined)[]} more
   */
  #term(file, term, more) {
    const { root, keys: own } = chainOf(term);
    const keys = [...own, ...more];
    const exported = ownKeysOf(term);
    if (root.type === 'import') this.#module(this.#app.resolve(file, root.specifier), keys);
    else if (root.type === 'variable' && root.unit.isTop) this.#unit(file, root.unit, keys);
    else if (root.type === 'this' && this.#app.outline(file).exports.has(keys[0] ?? ''))
      this.#module({ file }, keys);
    else if (exported) this.#module({ file }, [...exported, ...more]);
    else if (root.type === 'global')
      this.globals.add(['global', 'globalThis'].includes(root.name) ? (keys[0] ?? '') : root.name);
  }
}

module.exports = { Reach };
