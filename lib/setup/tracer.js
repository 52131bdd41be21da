'use strict';

// Follows an expression back through variables, exports and calls to what its value belongs to.

const { MAKING, NEXUS } = require('./names.js');
const { chainOf, ownKeysOf } = require('./terms.js');

/** @import { App } from './app.js' */
/** @import { Loop, Term, Unit } from './terms.js' */

/**
 * What is known of a value.
 * @typedef {object} Trace
 * @property {Unit[]} holders The top-level variables and exports that lead to it.
 * @property {(string | undefined)[]} keys The members read since the last of the following.
 * @property {string} [package] The package that it comes from.
 * @property {'call' | 'new'} [madeBy] How it came from there, if not by members alone. What a call
 *   gives may be a part of the package, and what is `new` is not.
 * @property {string} [global]
 * @property {string} [module] The file of the app's whose exports it is, or is among.
 * @property {{ file: string, term: Term, context: Context }} [code] Its function, class or object.
 * @property {Trace} [self] The object that it was read from.
 * @property {string} [setup] The file and line of the set-up that it comes from.
 * @property {Trace[]} [given] For an instance of a class of the app's, its constructor's arguments.
 * @property {() => Trace[]} [elements] Those of a list, if the text tells them.
 */

/** @typedef {{ values: Map<Unit, Trace>, self?: Trace | undefined }} Context What a call was given. */

/** An expression is followed so deep, and through so many others in all. */
const MAX_DEPTH = 40;
const MAX_TERMS = 5000;
/** A longer list is data, and only its start is followed. */
const MAX_ELEMENTS = 50;

/** @type {Context} */
const NO_CONTEXT = { values: new Map() };
/** @type {Trace} */
const NOTHING = { holders: [], keys: [] };

/**
 * @param {Trace} trace
 * @param {readonly Unit[]} holders
 * @returns {Trace}
 */
function heldBy(trace, holders) {
  return holders.length === 0
    ? trace
    : { ...trace, holders: [...new Set([...holders, ...trace.holders])] };
}

/**
 * @param {() => Trace[]} elements
 * @returns {Trace}
 */
function listOf(elements) {
  return { ...NOTHING, elements };
}

/**
 * A computed key can only mean an object's one member. That is how esbuild runs a wrapped module.
 * @param {Map<string | undefined, Term>} members
 * @param {string | undefined} key
 */
function memberIn(members, key) {
  if (key) return members.get(key);
  return members.size === 1 ? members.values().next().value : undefined;
}

class Tracer {
  #depth = 0;
  #terms = 0;
  /** @type {WeakMap<Context, Map<Unit, Trace>>} The variables that have been followed. */
  #known = new WeakMap();
  #app;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
  }

  /**
   * @param {string} file
   * @param {Term} term
   * @param {Context} context
   * @returns {Trace}
   */
  trace(file, term, context) {
    if (this.#depth === 0) this.#terms = 0;
    if (this.#depth >= MAX_DEPTH || ++this.#terms > MAX_TERMS) return NOTHING;
    this.#depth++;
    try {
      return this.#trace(file, term, context);
    } finally {
      this.#depth--;
    }
  }

  /** @type {Tracer['trace']} */
  #trace(file, term, context) {
    switch (term.type) {
      case 'import': {
        const target = this.#app.resolve(file, term.specifier);
        return target.file === undefined
          ? { ...NOTHING, package: target.package }
          : this.#module(target.file);
      }
      case 'global':
        return term.name === 'exports' ? this.#module(file) : { ...NOTHING, global: term.name };
      case 'variable':
        return context.values.get(term.unit) ?? this.#unit(file, term.unit, context);
      case 'this':
        return context.self ?? this.trace(file, term.owner, context);
      case 'member':
        if (term.key === 'exports' && ownKeysOf(term)?.length === 0) return this.#module(file);
        return this.member(this.trace(file, term.object, context), term.key);
      case 'call':
        return this.#result(file, term, context);
      case 'unknown': {
        const items = term.items?.slice(0, MAX_ELEMENTS);
        return items ? listOf(() => items.map((each) => this.trace(file, each, context))) : NOTHING;
      }
      default:
        return { ...NOTHING, code: { file, term, context } };
    }
  }

  /**
   * @param {string} file
   * @returns {Trace}
   */
  #module(file) {
    const whole = this.#app.outline(file).exports.get('*');
    return { ...(whole ? this.#unit(file, whole, NO_CONTEXT) : NOTHING), module: file, keys: [] };
  }

  /**
   * @param {string} file
   * @param {Unit} unit
   * @param {Context} context
   */
  #unit(file, unit, context) {
    const [scope, holders] = unit.isTop ? [NO_CONTEXT, [unit]] : [context, []];
    const known = this.#known.get(scope) ?? new Map();
    this.#known.set(scope, known);
    /** @type {Trace | undefined} */
    let trace = known.get(unit);
    if (!trace) {
      // A variable that leads back to itself ends here.
      known.set(unit, heldBy(NOTHING, holders));
      trace = heldBy(unit.term ? this.trace(file, unit.term, scope) : NOTHING, holders);
      // A trace that was cut short may get further another time.
      if (this.#terms > MAX_TERMS) known.delete(unit);
      else known.set(unit, trace);
    }
    return trace;
  }

  /**
   * @param {string} file
   * @param {string} key
   * @param {Set<string>} tried
   * @returns {Trace | undefined}
   */
  #export(file, key, tried) {
    const { exports, variables, stars } = this.#app.outline(file);
    const unit = exports.get(key) ?? (exports.size === 0 ? variables.get(key) : undefined);
    if (unit) return this.#unit(file, unit, NO_CONTEXT);
    tried.add(file);
    const sources = stars.map((star) => this.#unit(file, star, NO_CONTEXT));
    for (const { module } of sources) {
      const found = module && !tried.has(module) ? this.#export(module, key, tried) : undefined;
      if (found) return found;
    }
    const passedOn = sources.find((each) => each.package);
    return passedOn && this.member(passedOn, key);
  }

  /**
   * @param {Trace} object
   * @param {string | undefined} key
   * @returns {Trace}
   */
  member(object, key) {
    const { module, code, keys } = object;
    if (module && key && keys.length === 0) {
      const found = this.#export(module, key, new Set());
      if (found) return { ...found, self: object };
    }
    // For CommonJS, the default export is the module.
    if (key === 'default' && keys.length === 0 && (module || object.package)) return object;
    const [only, other] = key === undefined ? (object.elements?.() ?? []) : [];
    if (only && !other) return heldBy(only, object.holders);
    const inner = code?.term.type === 'object' ? memberIn(code.term.members, key) : undefined;
    const injected = !inner && key ? this.#injected(object, key) : undefined;
    if (injected) return { ...heldBy(injected, object.holders), self: object };
    if (!inner || !code)
      return {
        ...object,
        code: undefined,
        elements: undefined,
        keys: [...keys, key],
        self: object,
      };
    return {
      setup: object.setup,
      ...heldBy(this.trace(code.file, inner, code.context), object.holders),
      self: object,
    };
  }

  /**
   * What an instance's constructor puts in a field, if that has another name, as in `this.rates = rates`.
   * @param {Trace} instance
   * @param {string} key
   */
  #injected(instance, key) {
    const { code, given } = instance;
    const term = code?.term.type === 'object' ? code.term.members.get('constructor') : undefined;
    if (!code || !given || term?.type !== 'function') return undefined;
    const [value] =
      term.steps.find(
        ({ type, subject }) =>
          type === 'assign' &&
          subject.type === 'member' &&
          subject.object.type === 'this' &&
          subject.key === key,
      )?.args ?? [];
    const context = this.contextOf({ ...NOTHING, code: { ...code, term }, self: instance }, given);
    const found = value && this.trace(code.file, value, context);
    return found && (found.holders.length > 0 || chainOf(value).root.type === 'variable')
      ? found
      : undefined;
  }

  /**
   * What a loop over a value is given. Nothing is known of the elements that a package makes.
   * @param {Trace} list
   * @returns {Trace[]} At least one.
   */
  elementsOf(list) {
    const known = list.elements?.().map((each) => heldBy(each, list.holders)) ?? [];
    if (known.length > 0) return known;
    return [list.madeBy && list.package ? NOTHING : this.member(list, undefined)];
  }

  /**
   * @param {Trace} object
   * @returns {Trace[]} Its members, as `Object.values` gives them.
   */
  #valuesOf(object) {
    const { code, module, keys } = object;
    const exported = module && keys.length === 0 ? this.#app.outline(module).exports : new Map();
    const names = [...(code?.term.type === 'object' ? code.term.members : exported).keys()];
    return names.length > 0 && !names.includes('*')
      ? names.slice(0, MAX_ELEMENTS).map((name) => this.member(object, name))
      : this.elementsOf(object);
  }

  /**
   * The contexts in which the body of some nested loops runs.
   * @param {string} file
   * @param {readonly Loop[]} loops
   * @param {Context} context That of the code around them.
   */
  contextsIn(file, loops, context) {
    let contexts = [context];
    for (const { element, list } of loops) {
      contexts = contexts
        .flatMap((outer) =>
          this.elementsOf(this.trace(file, list, outer)).map((each) => ({
            ...outer,
            values: new Map(outer.values).set(element, each),
          })),
        )
        .slice(0, MAX_ELEMENTS);
    }
    return contexts;
  }

  /**
   * The context in which a function of the app's runs.
   * @param {Trace} callee
   * @param {readonly Trace[]} args
   * @returns {Context}
   */
  contextOf({ code, self }, args) {
    const values = new Map(code?.context.values);
    const parameters = code?.term.type === 'function' ? code.term.parameters : [];
    for (const [index, names] of parameters.entries()) {
      for (const [unit, path] of names)
        values.set(
          unit,
          path.reduce((object, key) => this.member(object, key), args[index] ?? NOTHING),
        );
    }
    return { values, self: self ?? code?.context.self };
  }

  /**
   * @param {string} file
   * @param {Term & { type: 'call' }} call
   * @param {Context} context
   * @returns {Trace}
   */
  #result(file, call, context) {
    const callee = this.trace(file, call.callee, context);
    const { code, self } = callee;
    if (callee.package === NEXUS && callee.keys.at(-1) === 'setup')
      return {
        ...NOTHING,
        setup: `${file}:${this.#app.outline(file).positionAt(call.start).line}`,
      };
    if (
      callee.global === 'Object' &&
      ['freeze', 'seal', 'assign'].includes(callee.keys[0] ?? '') &&
      call.args[0]
    )
      return this.trace(file, call.args[0], context);
    if (callee.global === 'Object' && ['values', 'entries'].includes(callee.keys[0] ?? '')) {
      const object = call.args[0] ? this.trace(file, call.args[0], context) : NOTHING;
      // Of an entry, only the value is of interest.
      return listOf(() =>
        this.#valuesOf(object).map((each) =>
          callee.keys[0] === 'values' ? each : listOf(() => [each]),
        ),
      );
    }
    if (call.isNew)
      return code
        ? { ...NOTHING, code, given: call.args.map((each) => this.trace(file, each, context)) }
        : { ...NOTHING, package: callee.package, madeBy: 'new' };
    if (code?.term.type === 'function') {
      const args = call.args.map((each) => this.trace(file, each, context));
      return code.term.returned
        ? this.trace(code.file, code.term.returned, this.contextOf(callee, args))
        : NOTHING;
    }
    // What a method gives may be a part of its object.
    const holders = self && (!callee.package || callee.madeBy) ? self.holders : [];
    const isNew = MAKING.test(callee.keys.at(-1) ?? '') || callee.package?.startsWith('lodash');
    return {
      holders,
      keys: [],
      package: callee.package,
      madeBy: callee.madeBy ?? (isNew ? 'new' : 'call'),
      setup: self?.setup,
    };
  }
}

module.exports = { NO_CONTEXT, Tracer, heldBy };
