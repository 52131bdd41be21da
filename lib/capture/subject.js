'use strict';

// One function, examined: its text, where it was written, and the values of its outer variables.

const { NexusError } = require('../errors.js');
const { sourceOf } = require('../values/classes.js');
const { fileOf, packageOf } = require('./files.js');
const { canInspect, inspectFunction, scriptById } = require('./inspector.js');
const { indexExports, indexImports, isUserGlobal } = require('./origins.js');
const { syntaxOf } = require('./syntax.js');

/** @import { Internals } from './inspector.js' */
/** @import { Variable } from './syntax.js' */

/** Istanbul's counters, which Jest and nyc add to the code under test. */
const COVERAGE = /^cov_\w+$/;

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
  #scope;

  /**
   * @param {Function} fn
   * @param {Record<string, unknown>} [scope] Its variables, if the user gave them.
   */
  constructor(fn, scope) {
    this.fn = fn;
    this.#scope = scope;
    this.title = fn.name ? `function "${fn.name}"` : 'function';
  }

  get syntax() {
    try {
      return syntaxOf(sourceOf.call(this.fn));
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
    try {
      this.#internals ??= this.#scope && !canInspect() ? { scopes: [] } : inspectFunction(this.fn);
    } catch (cause) {
      throw captureError(
        `The variables of the task's ${this.title} cannot be read, since node:inspector is not available. ` +
          'Give them with Nexus.task(fn, { scope: { … } }), or use Nexus.offload',
        cause,
      );
    }
    return this.#internals;
  }

  get #script() {
    const { location } = this.internals;
    return location ? scriptById(location.scriptId) : { url: '', isModule: false };
  }

  /** A path, or the URL of a module that was downloaded. */
  get file() {
    const { url, isModule } = this.#script;
    return isModule && /^https?:/.test(url) ? url : fileOf(url);
  }

  /** Whose code it is, if not the user's. */
  get owner() {
    if (this.#script.url.startsWith('node:')) return 'Node';
    return this.file && packageOf(this.file);
  }

  /** Makes known what the ES module that it was written in exports. */
  indexExports() {
    if (this.#script.isModule) indexExports(this.#script.url);
  }

  /** Makes known what that module imports. */
  indexImports() {
    const { location, scopes } = this.internals;
    const top = scopes.at(-1);
    if (location && top && this.file && this.#script.isModule)
      indexImports(location.scriptId, this.file, top);
  }

  /**
   * Its outer variables, less the standard globals, which every thread has.
   * @returns {{ variable: Variable, value: unknown }[]}
   */
  captures() {
    const { variables, obstacle } = this.syntax;
    if (obstacle) {
      throw captureError(
        `The task's ${this.title} uses ${obstacle}, which cannot come along. Pass what it needs as an argument`,
      );
    }
    return variables.flatMap((variable) => {
      const { name } = variable;
      if (variable.isAssigned) {
        throw captureError(
          `The task's ${this.title} assigns to "${name}", which is declared outside it, so the change would ` +
            'be lost. Return the value, or share it through Nexus.atomic or a SharedArrayBuffer. ' +
            "If this is a bundled package's code, keep that package external",
        );
      }
      if (COVERAGE.test(name)) return [{ variable, value: COVERAGE }];
      const holder = this.#holderOf(variable);
      try {
        return holder ? [{ variable, value: holder[name] }] : [];
      } catch (cause) {
        throw captureError(
          `The task uses "${name}" before that is initialised. Call it later`,
          cause,
        );
      }
    });
  }

  /**
   * @param {Variable} variable
   * @returns {Record<string, unknown> | undefined}
   */
  #holderOf({ name, members }) {
    const scopes = this.#scope ? [this.#scope] : this.internals.scopes;
    const scope = scopes.find((each) => Object.getOwnPropertyNames(each).includes(name));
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

module.exports = { COVERAGE, Subject, captureError };
