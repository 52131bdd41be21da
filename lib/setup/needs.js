'use strict';

// Tells whether a task would miss a change that the main thread makes to some value.

const { globalOfPatch } = require('../capture/patches.js');
const { isOrdinary } = require('./names.js');

/** @import { Patch } from '../capture/patches.js' */
/** @import { App } from './app.js' */
/** @import { Reach } from './reach.js' */
/** @import { Term, Unit } from './terms.js' */
/** @import { Trace } from './tracer.js' */

/**
 * What a task has on a worker.
 * @typedef {object} Task
 * @property {Reach} reach
 * @property {Set<string>} packages Those that the task or any set-up names.
 * @property {Set<string>} loaded The app's files that the worker loads.
 * @property {Set<string>} setups The file and line of each set-up whose result it uses.
 * @property {Map<Term, string>} copied The functions and classes that are copied, each with its file.
 * @property {boolean} readsMetadata Whether its code calls `Reflect.getMetadata` or the like.
 * @property {Patch[]} lacking The patches to the language's own objects that the worker lacks, polyfills aside.
 * @property {Patch[]} patches Those that it lacks and that the task's own code relies on.
 * @property {Map<Unit, Term[]>} readOnly The variables that it reads and that only other code changes.
 * @property {Set<string>} copies The file and name of each variable whose value is copied.
 */

class Needs {
  /** @type {Map<string, boolean>} */
  #packages = new Map();
  #app;
  #task;

  /**
   * @param {App} app
   * @param {Task} task
   */
  constructor(app, task) {
    this.#app = app;
    this.#task = task;
  }

  /**
   * Whether a task uses a package, or one that shares its state.
   * @param {string | undefined} name
   */
  usesPackage(name) {
    if (!name || isOrdinary(name) || name.startsWith('node:')) return false;
    if (!this.#packages.has(name)) {
      const app = this.#app;
      const used = [...this.#task.reach.packages].filter(
        (each) => !each.startsWith('node:') && !isOrdinary(each),
      );
      this.#packages.set(
        name,
        used.some(
          (each) => each === name || app.isPluginOf(each, name) || app.isPluginOf(name, each),
        ),
      );
    }
    return this.#packages.get(name) === true;
  }

  /**
   * Whether the task would miss an assignment to a global. One of the language's own classes counts
   * if what replaced it has a member that the task uses.
   * @param {string} name
   */
  usesGlobal(name) {
    const { reach, patches } = this.#task;
    return reach.globals.has(name) || patches.some((patch) => globalOfPatch(patch) === name);
  }

  /**
   * Whether a value is one of the language's own objects, with a patch that the task would miss.
   * @param {Trace} trace
   * @param {string} [key] The member that is changed, if that is known.
   */
  isPatched({ global, keys }, key) {
    const owner = [global, ...keys].join('.');
    return this.#task.patches.some(
      (patch) => patch.owner === owner && patch.key === (key ?? patch.key),
    );
  }

  /**
   * Whether a change to a value on the main thread is one that the task would miss.
   * @param {Trace} trace
   * @param {string} file Where the change is made.
   * @param {string} [key] The member that is changed.
   */
  isUsed({ package: name, madeBy, holders, module, keys, setup, code }, file, key) {
    const { reach, setups, copies, loaded } = this.#task;
    if (name && (isOrdinary(name) || (name.startsWith('node:') && !madeBy))) return false;
    if (setup && setups.has(setup)) return true;
    // What is inside a field may have other names, so only the field itself can be known to be unread.
    if (key && code?.term.type === 'object' && !reach.hasField(code.term, key)) return false;
    if (holders.some((unit) => reach.has(unit))) return true;
    if (module && !name) return reach.hasName(module, keys[0] ?? key);
    if (!this.usesPackage(name) || madeBy === 'new') return false;
    // What a function of the task's modules makes for itself is its own, and a copy has its changes.
    const isApart =
      holders.length === 0 ? loaded.has(file) : copies.has(`${file}:${holders[0].name}`);
    return !(madeBy && isApart);
  }

  /**
   * Whether the task would miss the metadata that a value is given. A copy has none of it.
   * @param {Trace | undefined} target
   * @param {string} file
   */
  missesMetadataOf(target, file) {
    const { copied, reach, readsMetadata } = this.#task;
    const isRead =
      readsMetadata ||
      [...reach.packages].some(
        (name) => !isOrdinary(name) && this.#app.mentions(name, 'reflect-metadata'),
      );
    if (!target || !isRead) return false;
    const { code } = target.keys.at(-1) === 'prototype' && target.self ? target.self : target;
    return (code !== undefined && copied.has(code.term)) || this.isUsed(target, file);
  }
}

module.exports = { Needs };
