'use strict';

// Finds the top-level variables of a module whose values are made from a random number or the time.
// Each thread that loads the module draws again, so these are worth comparing beyond their text.

const { ITERATING } = require('./names.js');
const { chainOf } = require('./terms.js');
const { NO_CONTEXT, Tracer } = require('./tracer.js');

/** @import { App } from './app.js' */
/** @import { Reach } from './reach.js' */
/** @import { Step, Term, Unit } from './terms.js' */
/** @import { Trace } from './tracer.js' */
/** @typedef {'random' | 'time' | undefined} Draw */

/** A name is only a reason to compare the values, so this may match too much. */
const RANDOM = /random|uuid|nanoid|cuid|ulid|shuffle|generateKey|genSalt/i;
/** Calls are followed no deeper. */
const MAX_DEPTH = 12;

class Draws {
  /** @type {Map<readonly Step[], Draw>} */
  #known = new Map();
  /** @type {Set<Unit>} The variables that get a random value by assignment. */
  #assigned = new Set();
  /** @type {Map<Term, Step[]>} See `#stepsOfInstance`. */
  #instances = new Map();
  #app;
  #reach;
  #tracer;

  /**
   * @param {App} app
   * @param {Reach} reach
   */
  constructor(app, reach) {
    this.#reach = reach;
    this.#app = app;
    this.#tracer = new Tracer(app);
  }

  /**
   * What is drawn for a variable or an export as its file loads.
   * @param {string} file
   * @param {Unit} unit
   * @returns {Draw}
   */
  of(file, unit) {
    this.#in(file, this.#app.outline(file).top.steps, 0);
    return this.#assigned.has(unit) ? 'random' : this.#in(file, unit.steps, 0);
  }

  /**
   * @param {string} file
   * @param {readonly Step[]} steps
   * @param {number} depth
   * @returns {Draw}
   */
  #in(file, steps, depth) {
    if (depth <= MAX_DEPTH && !this.#known.has(steps)) {
      // A function that calls itself ends here.
      this.#known.set(steps, undefined);
      this.#known.set(steps, strongest(steps.map((step) => this.#by(file, step, depth))));
    }
    return this.#known.get(steps);
  }

  /**
   * @param {string} file
   * @param {Step} step
   * @param {number} depth
   * @returns {Draw}
   */
  #by(file, { type, subject, args, before }, depth) {
    if (type === 'assign') {
      const { root } = chainOf(subject);
      // A time that is assigned is mostly a record of when something was last done.
      if (root.type === 'variable' && this.#in(file, before, depth) === 'random')
        this.#assigned.add(root.unit);
      return undefined;
    }
    if (type === 'load') return undefined;
    const callee = this.#tracer.trace(file, subject, NO_CONTEXT);
    if (callee.code) return this.#byOwn(callee, type === 'new', depth + 1);
    const name = callee.keys.at(-1) ?? callee.global ?? '';
    // A package's main function goes by the package's name, as do the versions of a UUID.
    const isMain = !callee.madeBy && /^(v\d)?$/.test(name);
    if (RANDOM.test(isMain ? (callee.package ?? '') : name)) return 'random';
    const isNow = name === 'Date' ? args.length === 0 : name === 'now';
    if (isNow || callee.keys.includes('hrtime')) return 'time';
    const callbacks = ITERATING.has(name) || name === 'from' ? args : [];
    return strongest(
      callbacks.map((each) =>
        this.#byOwn(this.#tracer.trace(file, each, NO_CONTEXT), false, depth + 1),
      ),
    );
  }

  /**
   * @param {Trace} callee A function or class of the app's.
   * @param {boolean} isNew
   * @param {number} depth
   * @returns {Draw}
   */
  #byOwn({ code }, isNew, depth) {
    if (code?.term.type === 'function') return this.#in(code.file, code.term.steps, depth);
    if (code?.term.type !== 'object' || !isNew) return undefined;
    const { file, term } = code;
    if (!this.#instances.has(term)) this.#instances.set(term, this.#stepsOfInstance(term));
    return this.#in(file, this.#instances.get(term) ?? [], depth);
  }

  /**
   * The steps that make an instance, but for those of the fields that the task does not read.
   * @param {Term & { type: 'object' }} type
   */
  #stepsOfInstance(type) {
    const made = type.members.get('constructor');
    const own = made?.type === 'function' ? made.steps : [];
    const fields = [...type.fields];
    for (const { subject, before } of own)
      if (subject.type === 'member' && subject.object.type === 'this')
        fields.push([subject.key, before]);
    const unread = new Set(
      fields.flatMap(([key, steps]) => (key && !this.#reach.hasField(type, key) ? steps : [])),
    );
    return [...[...type.fields.values()].flat(), ...own].filter((step) => !unread.has(step));
  }
}

/** @param {Draw[]} draws */
function strongest(draws) {
  return draws.includes('random') ? 'random' : draws.find(Boolean);
}

module.exports = { Draws };
