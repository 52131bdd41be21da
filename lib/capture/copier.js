'use strict';

// Adds the functions that no module exports to a closure, as text with their outer variables.

const path = require('node:path');
const { types } = require('node:util');
const workerThreads = require('node:worker_threads');
const { framesOf } = require('../call-site.js');
const { PARENT } = require('../syntax/stand-ins.js');
const { classOf, isNative, isStandard } = require('../values/classes.js');
const { addresses } = require('../values/handles.js');
const { Uncloneable } = require('../values/uncloneable.js');
const { enterIfReached, holders, placeOf } = require('./counterparts.js');
const { fileOf } = require('./files.js');
const { canInspect, promisifiedFrom } = require('./internals.js');
const { HELPERS } = require('./interop.js');
const { addedKeys } = require('./members.js');
const { placementNear, placementOf } = require('./placement.js');
const { isPlainData } = require('./search.js');
const { COVERAGE, Subject, UNSET, captureError } = require('./subject.js');

/** @import { Variable } from '../syntax/function.js' */
/** @import { Closure } from './closure.js' */
/** @import { Placement } from './placement.js' */
/** @import { InlineSource, Origin } from './recipes.js' */
/** @import { Script } from './scripts.js' */

/** Primitives have no identity to trace to a module, so these exports are known by name. */
const PER_THREAD = ['isMainThread', 'threadId'];
/** A file may reach its own helpers through these. Only what it names is taken. */
const COMMONJS = ['exports', 'module'];

/**
 * A `require` tells which file it is for only through an error. Jest's tells only the folder, which
 * `createRequire` takes as well.
 * @param {NodeJS.Require} required
 */
function fileOfRequire(required) {
  try {
    required.resolve('./\u2205');
  } catch (error) {
    const file = /** @type {{ requireStack?: string[] }} */ (error).requireStack?.[0];
    if (file) return file;
  }
  const folder = required.resolve.paths?.('./')?.[0];
  if (folder) return path.join(folder, path.sep);
  throw new Uncloneable('a `require` whose file is unknown');
}

/**
 * @param {Subject | undefined} subject
 * @param {string} name
 */
function declarationOf(subject, name) {
  const binding = subject?.bindingOf(name);
  return subject && binding && { binding, text: subject.text, url: subject.script.url };
}

class Copier {
  /** @type {Record<string, unknown>[]} For a set-up, the outer variables of each entry. */
  variables = [];
  /** @type {{ entry: number, fn: Function, name: string }[]} Its variables that have no value yet. */
  unset = [];
  /** @type {Script | undefined} */
  #homeScript;
  /** @type {Map<Function, Subject>} Helpers that need no inspection of their own. */
  #neighbours = new Map();
  /** @type {Blamed} The variable that is being written. */
  #blamed = { name: '' };
  #closure;
  #source;

  /**
   * @param {Closure} closure
   * @param {InlineSource} source
   */
  constructor(closure, source) {
    this.#closure = closure;
    this.#source = source;
  }

  get #who() {
    return this.#closure.options.isSetup ? 'The set-up' : 'The task';
  }

  /** Adds the task's own function. */
  root() {
    const { fn, scope, site } = this.#source;
    const closure = this.#closure;
    const held = closure.counterpart(fn);
    if (held !== undefined) return held;
    /** @type {number | undefined} */
    let index;
    this.write({ name: fn.name || 'its function' }, () => {
      index = isNative(fn) ? closure.entry(fn) : this.#root(new Subject(fn, scope, site));
    });
    return /** @type {number} */ (index);
  }

  /** @param {Subject} subject */
  #root(subject) {
    const { fn, scope, site } = this.#source;
    const { search } = this.#closure;
    if (subject.isSelfContained && addedKeys(fn).flat().length === 0)
      return this.#code(subject, placementNear(subject, site));
    const { script } = subject;
    // Whether a file happens to export its own task's function must not change what that does.
    const isLocal = scope || (script.file && script.file === fileOf(framesOf(site)[0]?.url ?? ''));
    if (!isLocal) {
      const origin = search.known(fn) ?? search.ofFunction(subject);
      if (origin) return this.#closure.addExport(fn, origin);
      if (script.owner === 'Node') return this.#closure.entry(fn);
    }
    search.home = script.file;
    if (script.id) this.#homeScript = script;
    return this.#code(subject, placementOf(subject));
  }

  /**
   * Adds a function that is not among the known modules' exports.
   * @param {any} fn
   * @param {boolean} isClass Whether it is the class of an instance.
   * @returns {number}
   */
  function(fn, isClass) {
    const closure = this.#closure;
    const { search } = closure;
    if (types.isProxy(fn)) {
      const origin = search.ofObject(fn);
      if (origin) return closure.addExport(fn, origin);
      throw new Uncloneable('a Proxy');
    }
    if (Object.hasOwn(fn, 'resolve') && fn.cache && fn.extensions)
      return closure.add(fn, { kind: 'require', file: fileOfRequire(fn) });
    // Without an inspector, the task's scope has to serve its helpers too.
    const subject =
      this.#neighbours.get(fn) ??
      new Subject(fn, canInspect() ? undefined : this.#source.scope, this.#source.site);
    this.#neighbours.delete(fn);
    if (isNative(fn)) return this.#native(subject);
    const isAtHome = () => search.home !== undefined && subject.script.file === search.home;
    if (
      canInspect() &&
      subject.isScriptKnown &&
      (subject.script === this.#homeScript || isAtHome())
    )
      return this.#code(subject, placementOf(subject));

    const origin = search.ofFunction(subject, isAtHome);
    if (origin) return closure.addExport(fn, origin);
    const { owner, file } = subject.script;
    const isPortable = this.#source.bound?.isPortable;
    if (!owner || isAtHome() || (file && isPortable?.(file)))
      return this.#code(subject, placementOf(subject));
    if (owner === 'debug' && isPortable) return closure.add(fn, { kind: 'silent' });

    const hidden = isClass ? search.ofHiddenClass(subject) : undefined;
    if (hidden) return closure.addExport(fn, hidden);
    const original = owner === 'Node' && promisifiedFrom(fn);
    if (original) {
      return closure.add(fn, { kind: 'promisified' }, (encoder) =>
        this.write({ name: `the promisified ${subject.title}` }, () => encoder.write(original)),
      );
    }
    throw new Uncloneable(
      `a ${fn.prototype ? 'class or function' : 'function'} that ${owner} made and does not export`,
    );
  }

  /** @param {Subject} subject */
  #native(subject) {
    const { fn, title } = subject;
    const origin = this.#closure.search.ofObject(fn);
    if (origin) return this.#closure.addExport(fn, origin);
    const { bound } = subject.internals;
    if (!bound) throw new Uncloneable(`the native ${title}`);
    const blamed = this.#blamed;
    return this.#closure.add(fn, { kind: 'bound' }, (encoder) =>
      this.write({ ...blamed, root: `what ${blamed.name} is bound to` }, () =>
        encoder.list([bound[0], bound[1], ...bound[2]]),
      ),
    );
  }

  /**
   * Adds the function of a task that was given its variables.
   * @param {Function} fn
   * @param {Record<string, unknown>} scope
   */
  withScope(fn, scope) {
    const subject = new Subject(fn, scope);
    this.#code(subject, placementOf(subject));
  }

  /**
   * @param {Subject} subject
   * @param {Placement} placement
   */
  #code(subject, placement) {
    const closure = this.#closure;
    const { fn, syntax } = subject;
    const captures = this.#capturesOf(subject);
    const late = captures.filter(({ variable }) => !variable.isEager);
    for (const { variable, value } of captures) this.#addImported(subject, variable.name, value);
    /** @type {[string, number][]} */
    const eager = captures
      .filter(({ variable }) => variable.isEager)
      .map(({ variable, value }) => [variable.name, closure.entry(value)]);

    const above = fn.prototype && Object.getPrototypeOf(fn.prototype);
    const parent = syntax.isClass ? Object.getPrototypeOf(fn) : above && classOf(above);
    const isExtending = syntax.isClass
      ? Boolean(parent.prototype)
      : parent && !(isStandard(parent) && parent.name === 'Object');
    if (isExtending) closure.search.enter(subject);
    const parentEntry = isExtending ? closure.entry(parent, true) : undefined;
    if (syntax.isClass && parentEntry !== undefined) eager.push([PARENT, parentEntry]);

    const entry = closure.add(
      fn,
      {
        kind: 'code',
        name: String(fn.name),
        expression: syntax.expression,
        isStrict: syntax.isStrict,
        isClass: syntax.isClass,
        variables: late.map(({ variable }) => variable.name),
        paths: late.map(({ variable }) => variable.paths),
        loads: syntax.loads,
        eager,
        inherits: syntax.isClass ? undefined : parentEntry,
        ...placement,
      },
      (encoder) => {
        for (const { variable, value } of late) {
          this.write({ name: variable.name, subject, value }, () =>
            encoder.write(this.#standIn(subject, variable, value)),
          );
        }
        const [own, inherited] = addedKeys(fn);
        this.write({ name: fn.name }, () => encoder.properties(fn, own));
        this.write({ name: `${fn.name}.prototype` }, () =>
          encoder.properties(fn.prototype, inherited),
        );
      },
    );
    if (closure.options.isSetup) {
      this.variables[entry] = Object.fromEntries(
        late.map(({ variable, value }) => [variable.name, value]),
      );
      for (const { variable, value } of late)
        if (value === undefined) this.unset.push({ entry, fn, name: variable.name });
    }
    return entry;
  }

  /** @param {Subject} subject */
  #capturesOf(subject) {
    const { isSetup } = this.#closure.options;
    const assigned = subject.syntax.variables.find(({ isAssigned }) => isAssigned)?.name;
    if (assigned) {
      const declared = declarationOf(subject, assigned);
      const where = declared ? `at ${require('./refusal.js').placeOfDeclaration(declared)}` : '';
      const cure = isSetup
        ? `Return the value: const ${assigned} = Nexus.setup(() => …). For a cache that a function fills, declare the variable inside the set-up`
        : `Return the value, or share it through Nexus.atomic, a SharedArrayBuffer or Nexus.onMain. For a value that is made at first use, write const ${assigned} = Nexus.setup(() => …), which repeats that on each worker`;
      throw captureError(
        `${this.#who}'s ${subject.title} assigns to "${assigned}", which is declared outside it${where && ` ${where}`}, so the change would be lost. ${cure}. ` +
          "If this is a bundled package's code, keep that package external",
      );
    }
    return subject.captures().map(({ variable, value }) => {
      if (value === UNSET && !isSetup)
        throw captureError(
          `The task uses "${variable.name}" before that is initialised. Call it later`,
        );
      return { variable, value: value === UNSET ? undefined : value };
    });
  }

  /**
   * Adds a variable's value as its file imports it, if that matters.
   * @param {Subject} subject
   * @param {string} name
   * @param {unknown} value
   */
  #addImported(subject, name, value) {
    const closure = this.#closure;
    if (Object(value) !== value && typeof value !== 'symbol') return;
    if (closure.has(value) || addresses.has(/** @type {any} */ (value))) return;
    const neighbour = typeof value === 'function' && subject.neighbour(name, value);
    if (neighbour) return void this.#neighbours.set(value, neighbour);
    const origin = closure.search.asImported(subject, name, value);
    if (placeOf(value)) return;
    if (origin) return void closure.addExport(value, origin);
    const mayBeHeld =
      holders.size > 0 &&
      typeof value !== 'symbol' &&
      !closure.search.known(value) &&
      (typeof value === 'function' ? isNative(value) : !isPlainData(Object(value)));
    const keys = mayBeHeld ? subject.keysLeadingTo(name) : [];
    if (keys.length > 0) enterIfReached(value, keys);
  }

  /** Adds a part with the set-up's variables that have got their values since it was captured. */
  captureLate() {
    const closure = this.#closure;
    const found = this.unset.flatMap((each) => {
      const subject = new Subject(each.fn);
      const value = subject.captures().find(({ variable }) => variable.name === each.name)?.value;
      return value === undefined || value === UNSET ? [] : [{ each, subject, value }];
    });
    if (found.length === 0) return;
    closure.part(() => {
      for (const { each, subject, value } of found) {
        const { entry, name } = each;
        this.#addImported(subject, name, value);
        closure.add({}, { kind: 'late', entry, name }, (encoder) =>
          this.write({ name, subject, value }, () => encoder.write(value)),
        );
      }
      return 0;
    });
    this.unset = this.unset.filter((each) => !found.some((one) => one.each === each));
  }

  /**
   * Whether an object only stands for a module, as those do that transpilers and test runners make.
   * @param {any} value
   */
  #isModuleWrapper(value) {
    if (typeof value !== 'object' || value === null) return false;
    // Vitest's wrapper is a Proxy. That of a container may throw at a key that it does not know.
    if (types.isProxy(value) && !(Symbol.toStringTag in value || 'default' in value)) return false;
    if (value[Symbol.toStringTag] === 'Module' || Object.hasOwn(value, '__esModule')) return true;
    const wrapped = Object.getOwnPropertyDescriptor(value, 'default')?.value;
    return Object(wrapped) === wrapped && this.#closure.search.ofObject(wrapped) !== undefined;
  }

  /**
   * What to write for a variable or a module's member. That is its value, unless that is this thread's.
   * @param {string} name
   * @param {unknown} value
   */
  #ofThread(name, value) {
    if (!PER_THREAD.includes(name) || value !== Reflect.get(workerThreads, name)) return value;
    return this.#fromModule('node:worker_threads', name);
  }

  /**
   * What to write for an export that the worker is to take from its own module.
   * @param {string} specifier
   * @param {string} name
   */
  #fromModule(specifier, name) {
    /** @type {Origin} */
    const origin = { via: 'require', specifier, path: [name] };
    this.#closure.add(origin, { kind: 'export', origin });
    return origin;
  }

  /**
   * What to write for a variable. That is its value, unless that is tooling's or this thread's.
   * @param {Subject} subject
   * @param {Variable} variable
   * @param {any} value
   */
  #standIn(subject, { name, paths }, value) {
    const closure = this.#closure;
    const members = paths?.map(([key]) => key);
    if (PER_THREAD.includes(name)) return this.#ofThread(name, value);
    if (closure.has(value)) return value;
    if (HELPERS.includes(name) && typeof value === 'function')
      return this.#fromModule(require.resolve('./interop.js'), 'asNamespace');
    if (value === COVERAGE) closure.add(value, { kind: 'coverage' });
    const isOwnExports = members && COMMONJS.includes(name) && typeof value === 'object';
    if (value === COVERAGE || !(isOwnExports || this.#isModuleWrapper(value))) return value;
    if (placeOf(value) || closure.search.ofObject(value)) return value;
    const keys = members ?? Object.keys(value);
    const picked = Object.fromEntries(keys.map((key) => [key, this.#ofThread(key, value[key])]));
    for (const [key, member] of Object.entries(picked)) {
      const isOpen = Object(member) === member && !closure.has(member) && !placeOf(member);
      const origin = isOpen && closure.search.memberAsImported(subject, name, key, member);
      if (origin) closure.addExport(member, origin);
    }
    const blamed = this.#blamed;
    closure.add(picked, { kind: 'members' }, (encoder) =>
      this.write(blamed, () => encoder.properties(picked, Object.keys(picked))),
    );
    return picked;
  }

  /**
   * @param {Blamed} blamed
   * @param {() => void} write
   */
  write(blamed, write) {
    this.#blamed = blamed;
    try {
      write();
    } catch (thrown) {
      if (!(thrown instanceof Uncloneable)) throw thrown;
      const { name, root = name, subject, value } = blamed;
      const { search } = this.#closure;
      search.hasLearnt = [value, ...thrown.holders].some((each) => search.findForwarded(each));
      const cure =
        blamed.cure ??
        // A line in a package is not the user's to rewrite.
        (subject?.script.owner ? this.#source.bound?.cure : undefined) ??
        require('./refusal.js').cureFor(name, declarationOf(subject, name), [
          value,
          ...thrown.holders,
        ]);
      throw captureError(
        `${this.#who} uses "${name}". ${thrown.describe(root)}, which cannot be copied to a worker. ` +
          `Plain data can go as an argument.\n${cure}`,
      );
    } finally {
      this.#blamed = { name: '' };
    }
  }
}

/**
 * The variable that an error is to blame.
 * @typedef {object} Blamed
 * @property {string} name
 * @property {string} [root] What the error calls the value that is being written.
 * @property {Subject} [subject] The function that uses it.
 * @property {unknown} [value]
 * @property {string | undefined} [cure] In place of the usual advice.
 */

module.exports = { Copier };
