'use strict';

// Walks the code that the app runs as it starts and that workers do not run, and finds the
// statements whose purpose is an effect on something that a task uses.

const {
  CONFIGURING,
  ENDING,
  INITIALISING,
  ITERATING,
  LISTENING,
  LOGGING,
  MUTATING,
  NEXUS,
  NOT_CONFIGURING,
  PREPARING,
  RECURRING,
  REQUEST_NAMES,
  STARTING,
  TIMING,
  WAITING,
  isOrdinary,
} = require('./names.js');
const { chainOf } = require('./terms.js');
const { NO_CONTEXT, Tracer, heldBy } = require('./tracer.js');
const { writeOf } = require('./writes.js');

/** @import { App } from './app.js' */
/** @import { Needs, Task } from './needs.js' */
/** @import { FunctionTerm, Range, Step, Term, Unit } from './terms.js' */
/** @import { Context, Trace } from './tracer.js' */
/** @typedef {{ file: string, range: Range, inner?: Range | undefined }} Spot See `Step`. */

/** Start-up code is followed through so many calls, and for so many steps in all. */
const MAX_DEPTH = 12;
const MAX_STEPS = 2_000_000;
/** A function is walked again for other arguments, but only so often. */
const MAX_VISITS = 20;

/** @param {FunctionTerm} fn */
function isHandler(fn) {
  return fn.parameters.some(([first]) => REQUEST_NAMES.has(first?.[0].name));
}

/**
 * @param {string} file
 * @param {Step} step
 * @returns {Spot}
 */
function spotOf(file, { range, inner }) {
  return { file, range, inner };
}

/** @param {Trace} trace */
function isGlobalObject({ global, keys }) {
  return keys.length === 0 && (global === 'global' || global === 'globalThis');
}

/**
 * The keys that a call such as `Object.assign` or `Object.defineProperty` gives its first argument.
 * @param {Term | undefined} second Its second argument.
 */
function keysGivenBy(second) {
  if (second?.type === 'object') return [...second.members.keys()];
  return second?.type === 'unknown' ? [second.text] : [];
}

class StartUp {
  /** @type {Map<string, Spot>} */
  found = new Map();
  /** @type {Map<FunctionTerm, number>} */
  #visits = new Map();
  /** @type {FunctionTerm[]} */
  #stack = [];
  /** @type {Unit[]} The variables that lead to the function which is being walked, or to its caller. */
  #holders = [];
  #steps = 0;
  /**
   * The callbacks that run for each request, on workers, or by a timer that start-up sets.
   * @type {(NonNullable<Trace['code']> & { timer?: Spot | undefined })[]}
   */
  #later = [];
  /** @type {Spot | undefined} The timer whose callback is being walked. */
  #timer;
  /** @type {'start-up' | 'later'} The code that is being walked. */
  #phase = 'start-up';
  #app;
  #needs;
  #task;
  #tracer;

  /**
   * @param {App} app
   * @param {Task} task
   * @param {Needs} needs
   */
  constructor(app, task, needs) {
    this.#app = app;
    this.#needs = needs;
    this.#task = task;
    this.#tracer = new Tracer(app);
  }

  /** @param {string} file */
  walkFile(file) {
    this.#walk(file, this.#app.outline(file).top, NO_CONTEXT, undefined, false);
  }

  /**
   * Start-up may reach a function in ways that cannot be followed, as through a list of steps. So
   * in any function that no request is seen to reach, what plainly configures a package counts too.
   * @param {Set<string>} files
   */
  walkRest(files) {
    const all = [...files].flatMap((file) =>
      this.#app.outline(file).functions.map((term) => ({ file, term })),
    );
    for (const { file, term } of all)
      if (isHandler(term) || this.#task.copied.has(term))
        this.#later.push({ file, term, context: NO_CONTEXT });
    this.#phase = 'later';
    const startUp = new Set(this.#visits.keys());
    for (const { file, term, context, timer } of this.#later) {
      this.#timer = timer;
      if (term.type === 'function') this.#walk(file, term, context, undefined, false);
    }
    /** The end of the latest function that runs later, as do those inside it. */
    let skipped = { file: '', end: 0 };
    for (const { file, term } of all) {
      if (this.#task.loaded.has(file) || (file === skipped.file && term.range[0] < skipped.end))
        continue;
      if (this.#visits.has(term) && !startUp.has(term)) skipped = { file, end: term.range[1] };
      if (this.#visits.has(term)) continue;
      for (const step of term.steps.filter((each) => this.#isPlainlyConfiguring(file, each)))
        this.#report(spotOf(file, step));
    }
  }

  /** @param {Spot} spot */
  #report(spot) {
    this.found.set(`${spot.file}:${spot.range[0]}`, spot);
  }

  /**
   * @param {string} file
   * @param {Step} step
   */
  #isPlainlyConfiguring(file, { type, subject, args }) {
    if (type === 'assign' ? subject.type !== 'member' : type !== 'call' || args.length === 0)
      return false;
    const { package: name, madeBy, keys } = this.#tracer.trace(file, subject, NO_CONTEXT);
    const method = keys.at(-1) ?? '';
    const isNamedSo = (CONFIGURING.test(method) && method !== 'locale') || method === 'extend';
    return (
      !madeBy &&
      this.#needs.usesPackage(name) &&
      (type === 'assign' || (isNamedSo && !name?.startsWith('lodash')))
    );
  }

  /**
   * @param {string} file
   * @param {FunctionTerm} fn
   * @param {Context} context
   * @param {Spot | undefined} blamed The call to report in place of what it does inside.
   * @param {boolean} isDropped Whether nothing uses what the function gives.
   */
  #walk(file, fn, context, blamed, isDropped) {
    const visits = this.#visits.get(fn) ?? 0;
    if (visits >= MAX_VISITS || this.#stack.length > MAX_DEPTH || this.#stack.includes(fn)) return;
    this.#visits.set(fn, visits + 1);
    this.#stack.push(fn);
    for (const step of fn.steps) {
      if (this.#steps > MAX_STEPS) break;
      const isReturned = fn.returned?.type === 'call' && fn.returned.callee === step.subject;
      // A timer keeps only the main thread's instance of a module up to date.
      const written = this.#timer && writeOf(this.#app.outline(file), step)?.unit;
      if (this.#timer && written && this.#task.readOnly.has(written)) this.#report(this.#timer);
      const taken = isDropped && isReturned ? { ...step, isDropped } : step;
      for (const each of this.#tracer.contextsIn(file, step.loops, context)) {
        this.#steps++;
        if (this.#isLost(file, taken, each, blamed) && this.#phase === 'start-up')
          this.#report(blamed ?? spotOf(file, step));
      }
    }
    this.#stack.pop();
  }

  /**
   * @param {string} file
   * @param {Step} step
   * @param {Context} context
   * @param {Spot | undefined} blamed
   */
  #isLost(file, step, context, blamed) {
    const { subject } = step;
    const { reach } = this.#task;
    if (step.type === 'load')
      return this.#needs.usesPackage(this.#tracer.trace(file, subject, context).package);
    if (step.type !== 'assign') return this.#isLostCall(file, step, context, blamed);
    if (subject.type === 'variable')
      return [subject.unit, ...this.#keepersOf(subject)].some((unit) => reach.has(unit));
    if (subject.type === 'global') return this.#needs.usesGlobal(subject.name);
    if (subject.type !== 'member') return false;
    const object = heldBy(
      this.#tracer.trace(file, subject.object, context),
      this.#keepersOf(subject),
    );
    if (isGlobalObject(object)) return this.#needs.usesGlobal(subject.key ?? '');
    if (this.#needs.isPatched(object, subject.key)) return true;
    return this.#needs.isUsed(object, file, subject.key);
  }

  /**
   * @param {string} file
   * @param {Step} step
   * @param {Context} context
   * @param {Spot | undefined} blamed
   */
  #isLostCall(file, step, context, blamed) {
    const tracer = this.#tracer;
    const callee = heldBy(tracer.trace(file, step.subject, context), this.#keepersOf(step.subject));
    const args = step.args.map((each) => tracer.trace(file, each, context));
    const name =
      (step.subject.type === 'member' ? step.subject.key : (callee.keys.at(-1) ?? callee.global)) ??
      '';
    if (LOGGING.has(name) || ENDING.has(name) || callee.global === 'console') return false;
    // What waits for a signal or for the process's end is no part of its start.
    if (callee.global === 'process' && name === 'once') return false;
    this.#walkCallbacks(file, callee, name, step, args, blamed);

    const own =
      step.type === 'new' && callee.code?.term.type === 'object'
        ? tracer.member({ holders: [], keys: [], code: callee.code, given: args }, 'constructor')
        : callee;
    if (own.code?.term.type === 'function') {
      const { term, file: home } = own.code;
      const isTasks =
        this.#task.copied.has(term) || own.holders.some((unit) => this.#task.reach.units.has(unit));
      const object = own.self?.code?.term;
      const isPreparing =
        PREPARING.test(name) &&
        object?.type === 'object' &&
        !this.#task.reach.namesMember(object, name);
      // What the task's own code does, it does on the worker too.
      if (this.#task.copied.has(term) || (isTasks && !step.isDropped && !isPreparing)) return false;
      const inner =
        blamed ?? (this.#task.loaded.has(home) || own.self?.setup ? spotOf(file, step) : undefined);
      const outer = this.#holders;
      if (own.holders.length > 0) this.#holders = own.holders;
      this.#walk(home, term, tracer.contextOf(own, args), inner, step.isDropped);
      this.#holders = outer;
      return false;
    }
    // A package's function may be the callback itself, as in `plugins.forEach(dayjs.extend)`.
    if (name === 'forEach' && args[0]?.package && !args[0].madeBy)
      return this.#needs.isUsed(args[0], file);
    if (step.type === 'new' || ITERATING.has(name) || WAITING.has(name)) return false;
    if (
      !step.isDropped &&
      !(callee.global === 'Object' && MUTATING.has(name) && args[0]?.holders.length)
    ) {
      if (callee.madeBy && INITIALISING.test(name) && callee.holders.length > 0)
        return this.#needs.isUsed(callee, file);
      // `set(object, …)` and `set(schema)` make values, and `locale()` reads one.
      const isGiven =
        name === 'set'
          ? step.args.length === 1 && step.args[0].type === 'object'
          : args.length > 0 || name === 'init';
      return (
        CONFIGURING.test(name) &&
        isGiven &&
        !callee.madeBy &&
        this.#needs.usesPackage(callee.package)
      );
    }
    if (NOT_CONFIGURING.has(name) && callee.package) return false;
    if (callee.global === 'Reflect' && name === 'defineMetadata')
      return this.#needs.missesMetadataOf(args[2], file);
    const isGeneric = callee.global !== undefined || callee.package?.startsWith('lodash');
    if (isGeneric && MUTATING.has(name)) {
      if (args.length === 0) return false;
      return isGlobalObject(args[0])
        ? keysGivenBy(step.args[1]).some((key) => key && this.#needs.usesGlobal(key))
        : this.#needs.isPatched(args[0]) || this.#needs.isUsed(args[0], file);
    }
    // A plugin that is handed an object of the app's own making changes only that.
    if (
      !callee.madeBy &&
      args[0]?.madeBy === 'new' &&
      this.#app.isPluginOf(callee.package ?? '', args[0].package ?? '')
    )
      return this.#needs.isUsed(args[0], file);
    if (this.#needs.isUsed(callee, file)) return true;
    // A plugin of another package is handed the module that it extends.
    const isPlugin =
      callee.package && !callee.package.startsWith('node:') && !isOrdinary(callee.package);
    if (!isPlugin || (callee.madeBy && callee.keys.length > 0)) return false;
    // A polyfill may wait to be called, as with `shim()`.
    if (this.#app.mayPatch(file, callee.package ?? '', this.#task.patches)) return true;
    const given = args.flatMap((arg) => [arg, ...this.#membersOf(arg)]);
    return given.some(
      (arg) =>
        (arg.setup ||
          (arg.package && (arg.madeBy || arg.keys.length <= 1) && arg.holders.length > 0)) &&
        this.#needs.isUsed(arg, file),
    );
  }

  /**
   * A local variable of a call that has returned lives on in the functions which that call made.
   * @param {Term} term
   * @returns {Unit[]} What keeps those, if the expression starts at such a variable.
   */
  #keepersOf(term) {
    const { root } = chainOf(term);
    const owner = root.type === 'variable' ? root.unit.owner : undefined;
    return owner && !this.#stack.includes(owner) ? this.#holders : [];
  }

  /** @param {Trace} trace The members of an object that is written in a call. */
  #membersOf(trace) {
    const term = trace.holders.length === 0 ? trace.code?.term : undefined;
    return term?.type === 'object'
      ? [...term.members.keys()].map((key) => this.#tracer.member(trace, key))
      : [];
  }

  /**
   * Walks the functions that a call is given, if it runs them as the app starts.
   * @param {string} file
   * @param {Trace} callee
   * @param {string} name
   * @param {Step} step
   * @param {readonly Trace[]} args
   * @param {Spot | undefined} blamed
   */
  #walkCallbacks(file, callee, name, step, args, blamed) {
    const isKnown = ITERATING.has(name) || WAITING.has(name) || STARTING.has(name);
    // A package mostly keeps a callback for later, and the app's own function is walked with it.
    const isKept =
      callee.code || (callee.package && !callee.package.startsWith('node:')) || callee.setup;
    const isLater =
      !isKnown && (RECURRING.has(name) || TIMING.has(name) || callee.package === NEXUS);
    const isTimer = TIMING.has(name) && this.#phase === 'start-up';
    const outer = callee.package === NEXUS ? undefined : this.#timer;
    const timer = isTimer ? (blamed ?? spotOf(file, step)) : outer;
    if (isLater || (this.#phase === 'later' && !isKnown))
      return void this.#later.push(
        ...args.flatMap(({ code }) =>
          code?.term.type === 'function' && (isTimer || !this.#visits.has(code.term))
            ? [{ ...code, timer }]
            : [],
        ),
      );
    if (!isKnown && (isKept || LISTENING.has(name) || (step.type === 'new' && name !== 'Promise')))
      return;
    for (const [index, arg] of args.entries()) {
      const { code } = arg;
      if (code?.term.type !== 'function' || !(isKnown || step.args[index].type === 'function'))
        continue;
      const isTasks =
        this.#task.copied.has(code.term) ||
        arg.holders.some((unit) => this.#task.reach.units.has(unit));
      if (isHandler(code.term) || isTasks) continue;
      const isDropped = step.isDropped && !['filter', 'reduce'].includes(name);
      for (const given of this.#argumentsOfCallback(name, callee.self)) {
        const context = this.#tracer.contextOf({ ...arg, self: undefined }, given);
        this.#walk(code.file, code.term, context, blamed, isDropped);
      }
    }
  }

  /**
   * @param {string} method
   * @param {Trace | undefined} self The object that it is called on.
   * @returns {Trace[][]} The arguments of each call that it makes of its callback.
   */
  #argumentsOfCallback(method, self) {
    // The callback of `import('x').then(…)` is given the module.
    if (self && method === 'then' && !self.madeBy) return [[self]];
    const isOverElements = ['forEach', 'map', 'flatMap'].includes(method);
    return self && isOverElements ? this.#tracer.elementsOf(self).map((each) => [each]) : [[]];
  }
}

module.exports = { StartUp };
