'use strict';

// One function, examined: its text, where it was written, and the values of its outer variables.

const { framesOf } = require('../call-site.js');
const { NexusError } = require('../errors.js');
const { syntaxOf } = require('../syntax/function.js');
const { sourceOf } = require('../values/classes.js');
const { canInspect, inspectFunction, scopeWith } = require('./internals.js');
const { isUserGlobal } = require('./origins.js');
const { scriptAt, scriptNear } = require('./scripts.js');

/** @import { Trace } from '../call-site.js' */
/** @import { Variable } from '../syntax/function.js' */
/** @import { Internals } from './internals.js' */
/** @import { Script } from './scripts.js' */

/** Istanbul's counters, which Jest and nyc add to the code under test. */
const COVERAGE = /^cov_\w+$/;
/** The value of a variable that has none yet. */
const UNSET = Symbol('unset');
/** After this many looks at one function, its file is parsed to see whether more are needed. */
const LOOKS_BEFORE_PARSING = 16;

/**
 * What is kept of each function. `scopes` is there once its variables are known to be constants, and
 * holds only those, which the function keeps alive anyway.
 * @type {WeakMap<Function, { looks: number, location: Internals['location'], scopes?: Internals['scopes'] }>}
 */
const seen = new WeakMap();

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
    const known = seen.get(this.fn);
    if (known?.scopes) return { scopes: known.scopes, location: known.location };
    try {
      const internals = inspectFunction(this.fn);
      seen.set(this.fn, { looks: (known?.looks ?? 0) + 1, location: internals.location });
      return internals;
    } catch (cause) {
      throw captureError(
        `The variables of the task's ${this.title} cannot be read, since ${Object(cause).message}. ` +
          'Give them with Nexus.task(fn, { scope: { … } }), or use Nexus.offload',
        cause,
      );
    }
  }

  /** The variables of its ES module, as a list of one scope. */
  get topScope() {
    const { scopes } = seen.get(this.fn)?.scopes ? inspectFunction(this.fn) : this.internals;
    return scopes.slice(-1);
  }

  get location() {
    return (seen.get(this.fn) ?? this.internals).location;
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
   * Its outer variables, less the standard globals, which every thread has.
   * @returns {{ variable: Variable, value: unknown }[]} A value may be `UNSET`.
   */
  captures() {
    const { variables, obstacle } = this.syntax;
    if (obstacle) {
      throw captureError(
        `The task's ${this.title} uses ${obstacle}, which cannot come along. Pass what it needs as an argument`,
      );
    }
    const captures = variables.flatMap((variable) => {
      if (COVERAGE.test(variable.name)) return [{ variable, value: COVERAGE }];
      const holder = this.#holderOf(variable);
      try {
        return holder ? [{ variable, value: holder[variable.name] }] : [];
      } catch {
        return [{ variable, value: UNSET }];
      }
    });
    if (!this.#scope) this.#keepIfConstant(captures);
    return captures;
  }

  /**
   * Spares the inspector for a helper that many closures use.
   * @param {{ variable: Variable, value: unknown }[]} captures
   */
  #keepIfConstant(captures) {
    const known = seen.get(this.fn);
    if (known?.looks !== LOOKS_BEFORE_PARSING || known.scopes) return;
    const isConstant = captures.every(({ variable, value }) => {
      const binding =
        value === undefined || value === UNSET ? undefined : this.bindingOf(variable.name);
      // The exporting module may assign to an import, and a `var` in a loop is initialised anew.
      return binding && binding.kind !== 'import' && binding.kind !== 'var' && !binding.isAssigned;
    });
    if (isConstant)
      known.scopes = [
        Object.fromEntries(captures.map(({ variable, value }) => [variable.name, value])),
      ];
  }

  /**
   * @param {Variable} variable
   * @returns {Record<string, unknown> | undefined}
   */
  #holderOf({ name, members }) {
    const scope = scopeWith(this.#scope ? [this.#scope] : this.internals.scopes, name);
    if (scope) return scope;
    if (isUserGlobal(name)) return globalThis;
    const missing = (name === 'globalThis' || name === 'global') && members?.find(isUserGlobal);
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
