'use strict';

// One function, examined: its text, where it was written, and the values of its outer variables.

const { framesOf } = require('../call-site.js');
const { NexusError } = require('../errors.js');
const { anchorOffset, syntaxOf } = require('../syntax/function.js');
const { isFunction, positionAt } = require('../syntax/parse.js');
const { sourceOf } = require('../values/classes.js');
const { canInspect, inspectFunction, scopeWith } = require('./internals.js');
const { isUserGlobal } = require('./origins.js');
const { scriptAt, scriptNear } = require('./scripts.js');
const { originalPlace } = require('./source-maps.js');

/** @import { Trace } from '../call-site.js' */
/** @import { Variable } from '../syntax/function.js' */
/** @import { Internals } from './internals.js' */
/** @import { Script } from './scripts.js' */

/** Istanbul's counters, which Jest and nyc add to the code under test. */
const COVERAGE = /^cov_\w+$/;
/** The value of a variable that has none yet. */
const UNSET = Symbol('unset');
/** After this many looks into a script's functions, parsing it is likely to cost less than more would. */
const LOOKS_BEFORE_PARSING = 8;

/** @type {WeakMap<Function, Internals['location']>} */
const locations = new WeakMap();

/**
 * @param {string} message
 * @param {unknown} [cause]
 */
function captureError(message, cause) {
  return new NexusError('ERR_NEXUS_CAPTURE', message, cause ? { cause } : undefined);
}

class Subject {
  /** @type {Internals | undefined} */
  #internals;
  /** @type {Script | undefined} */
  #script;
  #scope;
  #site;

  /**
   * @param {Function} fn
   * @param {Record<string, unknown>} [scope] Its variables, if the user gave them.
   * @param {Trace} [site] Where the task was made, which is mostly where the function was written.
   */
  constructor(fn, scope, site) {
    this.fn = fn;
    this.source = sourceOf.call(fn);
    this.#scope = scope;
    this.#site = site;
  }

  get title() {
    return this.fn.name ? `function "${this.fn.name}"` : 'function';
  }

  get #place() {
    const location = canInspect() ? this.location : undefined;
    if (!location || !this.script.file) return '';
    const { file, line } = originalPlace(
      this.script.url,
      location.lineNumber,
      location.columnNumber,
    );
    return ` at ${file}:${line + 1}`;
  }

  get syntax() {
    try {
      return syntaxOf(this.source);
    } catch (cause) {
      throw captureError(
        `The text of the task's ${this.title} could not be parsed. Use Nexus.offload`,
        cause,
      );
    }
  }

  /** Whether the text is all there is to it. */
  get isSelfContained() {
    return this.syntax.variables.length === 0 && !this.syntax.needsFile;
  }

  /** @returns {Internals} */
  get internals() {
    this.#internals ??= this.#inspect();
    return this.#internals;
  }

  /** @returns {Internals} */
  #inspect() {
    if (this.#scope && !canInspect()) return { scopes: [] };
    try {
      const internals = inspectFunction(this.fn);
      locations.set(this.fn, internals.location);
      return internals;
    } catch (cause) {
      throw captureError(
        `The variables of the task's ${this.title} cannot be read, since ${Object(cause).message}. ` +
          'Give them with Nexus.task(fn, { scope: { … } }), or use Nexus.offload',
        cause,
      );
    }
  }

  get location() {
    return this.#internals?.location ?? locations.get(this.fn) ?? this.internals.location;
  }

  /**
   * Examines a function without the inspector, if this one's variable is a constant that was declared
   * as that very function. The two then share the scopes from the variable's outwards.
   * @param {string} name
   * @param {Function} fn The variable's value.
   * @returns {Subject | undefined}
   */
  neighbour(name, fn) {
    const { script, location: own } = this;
    if (this.#scope || !own || !script.id || script.looks++ < LOOKS_BEFORE_PARSING)
      return undefined;
    const key = `${own.lineNumber}:${own.columnNumber}:${name}`;
    if (!script.neighbours.has(key)) script.neighbours.set(key, this.#declaredAt(name));
    const location = script.neighbours.get(key);
    const { scopes } = this.internals;
    const scope = location && scopeWith(scopes, name);
    if (!scope) return undefined;
    const subject = new Subject(fn);
    subject.#internals = { scopes: scopes.slice(scopes.indexOf(scope)), location };
    subject.#script = script;
    return subject;
  }

  /**
   * @param {string} name
   * @returns {Internals['location']} That of the function which a variable has held from the start.
   */
  #declaredAt(name) {
    const binding = this.bindingOf(name);
    const node = binding?.kind === 'function' ? binding.node : binding?.node.init;
    const isFixed =
      binding &&
      binding.kind !== 'var' &&
      !binding.isAssigned &&
      binding.node.id === binding.identifier;
    if (!isFixed || !isFunction(node)) return undefined;
    const { line, column } = positionAt(this.text.starts, anchorOffset(node, this.text.source));
    return { scriptId: this.script.id, lineNumber: line, columnNumber: column };
  }

  #callers = () => [
    ...new Set(
      framesOf(this.#site)
        .slice(0, 3)
        .map(({ url }) => url),
    ),
  ];

  /** Whether its script can be told without the debugger. */
  get isScriptKnown() {
    this.#script ??= scriptNear(this.location, this.source, this.#callers);
    return this.#script !== undefined;
  }

  get script() {
    this.#script ??=
      scriptNear(this.location, this.source, this.#callers) ?? scriptAt(this.location);
    return this.#script;
  }

  /** The text of its script. */
  get text() {
    return this.script.text(this.source, this.location);
  }

  /**
   * The declaration of one of its outer variables, if its file can be read.
   * @param {string} name
   */
  bindingOf(name) {
    const { location, source } = this;
    const start = location && this.text.find(source, location.lineNumber, location.columnNumber);
    return start === undefined
      ? undefined
      : this.text.bindingOf(name, start, start + source.length);
  }

  /**
   * The members by which the declaration of one of its variables reads the value from another.
   * @param {string} name
   */
  keysLeadingTo(name) {
    const { declaredKeys, id } = this.script;
    const key = `${this.location?.lineNumber}:${this.location?.columnNumber}:${name}`;
    if (id && !declaredKeys.has(key)) {
      const keys = this.text.keysOf(this.bindingOf(name));
      declaredKeys.set(key, keys.every((each) => each !== undefined) ? keys : []);
    }
    return declaredKeys.get(key) ?? [];
  }

  /**
   * Its outer variables, less the standard globals, which every thread has.
   * @returns {{ variable: Variable, value: unknown }[]} A value may be `UNSET`.
   */
  captures() {
    const { variables, obstacle } = this.syntax;
    if (obstacle) {
      throw captureError(
        `The ${this.title}${this.#place} uses ${obstacle}, which cannot come along. Read what it needs into a variable, or pass that as an argument`,
      );
    }
    return variables.flatMap((variable) => {
      if (COVERAGE.test(variable.name)) return [{ variable, value: COVERAGE }];
      const holder = this.#holderOf(variable);
      try {
        return holder ? [{ variable, value: holder[variable.name] }] : [];
      } catch {
        return [{ variable, value: UNSET }];
      }
    });
  }

  /**
   * @param {Variable} variable
   * @returns {Record<string, unknown> | undefined}
   */
  #holderOf({ name, paths }) {
    const scope = scopeWith(this.#scope ? [this.#scope] : this.internals.scopes, name);
    if (scope) return scope;
    if (isUserGlobal(name)) return globalThis;
    const missing =
      (name === 'globalThis' || name === 'global') && paths?.map(([key]) => key).find(isUserGlobal);
    if (missing) {
      throw captureError(
        `The task's ${this.title} reads ${name}.${missing}, which workers do not have. Write "${missing}" alone`,
      );
    }
    if (this.#scope && !(name in globalThis)) {
      throw captureError(
        `The task's ${this.title} uses "${name}". Add it to the task's scope option`,
      );
    }
  }
}

module.exports = { COVERAGE, Subject, UNSET, captureError };
