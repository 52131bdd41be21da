'use strict';

// All that capture knows of Node's and V8's internals. A self-test at first use turns a change in
// them into a clear error, where it would otherwise read as a function without variables.
//
// Functions are looked into through sessions with this thread's own inspector. Such a session opens
// no port, and answers before `post` returns. None is left connected for long, since Node keeps all
// that the app logs meanwhile.

const { Module } = require('node:module');
const { runInThisContext } = require('node:vm');
const { NexusError } = require('../errors.js');
const { now, setTimeout } = require('../timers.js');

/** @import { Session } from 'node:inspector' */

/**
 * @typedef {object} Internals
 * @property {Record<string, any>[]} scopes The variables in reach, innermost first, globals aside.
 * @property {{ scriptId: string, lineNumber: number, columnNumber: number }} [location]
 * @property {[target: Function, self: unknown, args: unknown[]]} [bound]
 */

/** @typedef {{ name: string, value?: any }} Slot */

/** @typedef {{ id: string, url: string, isModule: boolean }} ListedScript */

/** @typedef {{ session: Session, holderId: string, isLingering: boolean }} Connection */

const GROUP = 'nexus-parallel';
/** Copies the arguments, which the inspector names by id, to where this file can reach them. */
const HAND_OVER = 'function (...values) { this.value = values }';
/** After so many connections within so many milliseconds, the next one stays for that long. */
const BURST = 8;
const LINGER = 100;

/** Values pass through here on their way to and from the inspector. */
/** @type {{ value: any }} */
const holder = { value: undefined };
/** @type {Connection | undefined} */
let connection;
let sharers = 0;
/** @type {any} */
let realGlobal;
let burst = { start: 0, count: 0 };
/** @type {Error | null | undefined} Why functions cannot be looked into. Null if they can. */
let trouble;
/** @type {Session | undefined} */
let lastingDebugger;

/**
 * @param {Session} session
 * @param {string} method
 * @param {object} [parameters]
 * @returns {any}
 */
function post(session, method, parameters) {
  /** @type {[Error | null, unknown] | undefined} */
  let answer;
  session.post(method, parameters, (error, result) => {
    answer = [error, result];
  });
  if (!answer) throw new Error(`The inspector did not answer ${method}`);
  if (answer[0]) throw answer[0];
  return answer[1];
}

/** Throws where Node has no inspector or forbids it. */
function connect() {
  const session = new (require('node:inspector').Session)();
  session.connect();
  return session;
}

/** @returns {Connection} */
function open() {
  const session = connect();
  if (now() - burst.start > LINGER) burst = { start: now(), count: 0 };
  const isLingering = ++burst.count > BURST;
  if (isLingering) setTimeout(close, LINGER).unref();
  // The only way to get a first id is to evaluate an expression, in the real global scope, which
  // under Jest is not ours. The holder is there for this one call.
  realGlobal ??= runInThisContext('globalThis');
  realGlobal[Symbol.for(GROUP)] = holder;
  try {
    const expression = `globalThis[Symbol.for('${GROUP}')]`;
    const holderId = post(session, 'Runtime.evaluate', { expression }).result.objectId;
    return { session, holderId, isLingering };
  } finally {
    delete realGlobal[Symbol.for(GROUP)];
  }
}

function close() {
  // A debugger that attaches later would want to show what was logged.
  if (connection?.isLingering && !isDebugged())
    post(connection.session, 'Runtime.discardConsoleEntries');
  connection?.session.disconnect();
  connection = undefined;
}

/**
 * What the inspector shows of an object, and a way to get the values that it describes.
 * @param {object} object
 * @returns {{ internalProperties?: Slot[], privateProperties?: Slot[], valuesOf: (described: unknown[]) => any }}
 */
function describe(object) {
  connection ??= open();
  const { session, holderId } = connection;
  /** @type {(functionDeclaration: string, args?: unknown[]) => any} */
  const onHolder = (functionDeclaration, args) =>
    post(session, 'Runtime.callFunctionOn', {
      objectId: holderId,
      objectGroup: GROUP,
      functionDeclaration,
      arguments: args,
    });
  holder.value = object;
  const { objectId } = onHolder('function () { return this.value }').result;
  return {
    ...post(session, 'Runtime.getProperties', { objectId, ownProperties: true }),
    valuesOf(described) {
      onHolder(HAND_OVER, described);
      return holder.value;
    },
  };
}

/**
 * @param {Function} fn
 * @returns {Internals}
 */
function readSlots(fn) {
  const { internalProperties = [], valuesOf } = describe(fn);
  /** @param {string} name */
  const slot = (name) => internalProperties.find((each) => each.name === name)?.value;
  if (slot('[[TargetFunction]]'))
    return {
      scopes: [],
      bound: valuesOf(['[[TargetFunction]]', '[[BoundThis]]', '[[BoundArgs]]'].map(slot)),
    };
  /** @type {{ description: string, object: any }[]} */
  const scopes = slot('[[Scopes]]') ? Array.from(valuesOf([slot('[[Scopes]]')])[0]) : [];
  return {
    scopes: scopes
      .filter(({ description }) => description !== 'Global')
      .map(({ object }) => object),
    location: slot('[[FunctionLocation]]')?.value,
  };
}

/**
 * Lets all the inspections of an action share one session.
 * @template T
 * @param {() => T} action
 */
function inOneSession(action) {
  sharers++;
  try {
    return action();
  } finally {
    if (--sharers === 0 && holder.value !== undefined) {
      holder.value = undefined;
      if (connection?.isLingering)
        post(connection.session, 'Runtime.releaseObjectGroup', { objectGroup: GROUP });
      else close();
    }
  }
}

/** @param {Function} fn */
function inspectUnchecked(fn) {
  return inOneSession(() => readSlots(fn));
}

/** @returns {Error | null} */
function selfTest() {
  const marker = {};
  const probe = () => marker;
  let isSound;
  try {
    const { scopes, location } = inspectUnchecked(probe);
    const { bound } = inspectUnchecked(Function.prototype.bind.call(probe, null, marker));
    // A bundler may have renamed the variable.
    isSound =
      Object.values(scopes[0] ?? {}).includes(marker) &&
      typeof location?.scriptId === 'string' &&
      bound?.[0] === probe &&
      bound[2][0] === marker;
  } catch (cause) {
    return new Error('node:inspector is not available', { cause });
  }
  if (isSound && Array.isArray(Reflect.get(process, 'moduleLoadList'))) return null;
  return new Error(
    `the inspector of Node ${process.version} does not show them as nexus-parallel expects`,
  );
}

function canInspect() {
  if (trouble === undefined) trouble = selfTest();
  return trouble === null;
}

/**
 * @param {Function} fn
 * @returns {Internals}
 * @throws {Error} Its message follows "since".
 */
function inspectFunction(fn) {
  if (!canInspect()) throw trouble;
  return inspectUnchecked(fn);
}

/**
 * @param {object} object
 * @returns {unknown[]} The values of its `#private` fields.
 */
function privateFieldsOf(object) {
  return inOneSession(() => {
    const { privateProperties = [], valuesOf } = describe(object);
    return valuesOf(privateProperties.flatMap(({ value }) => value ?? []));
  });
}

/**
 * The innermost scope that has a variable. Reading the variable throws if it is not initialised.
 * @param {readonly Record<string, any>[]} scopes
 * @param {string} name
 */
function scopeWith(scopes, name) {
  return scopes.find((scope) => {
    try {
      return Object.hasOwn(scope, name);
    } catch {
      return true; // Newer versions of V8 throw even here.
    }
  });
}

/**
 * The initialised variables of some scopes.
 * @param {readonly Record<string, any>[]} scopes
 * @returns {[name: string, value: unknown][]}
 */
function variablesIn(scopes) {
  return scopes.flatMap((scope) =>
    Object.getOwnPropertyNames(scope).flatMap((name) => {
      try {
        return [/** @type {[string, unknown]} */ ([name, scope[name]])];
      } catch {
        return [];
      }
    }),
  );
}

/**
 * Only the debugger knows scripts by id. Turning it on lists them all, which takes some tens of
 * milliseconds.
 * @template T
 * @param {(session: Session, scripts: ListedScript[]) => T} action
 */
function withDebugger(action) {
  /** @type {ListedScript[]} */
  const scripts = [];
  // Turning the last debugger off makes V8 drop its block coverage counters, so under test one stays.
  const { NODE_V8_COVERAGE, JEST_WORKER_ID, VITEST } = process.env;
  if (!lastingDebugger && (NODE_V8_COVERAGE || JEST_WORKER_ID || VITEST)) {
    lastingDebugger = connect();
    post(lastingDebugger, 'Debugger.enable');
    post(lastingDebugger, 'Debugger.setSkipAllPauses', { skip: true });
  }
  const session = connect();
  try {
    session.on('Debugger.scriptParsed', ({ params: { scriptId, url, isModule = false } }) => {
      scripts.push({ id: scriptId, url, isModule });
    });
    post(session, 'Debugger.enable');
    return action(session, scripts);
  } finally {
    session.disconnect();
  }
}

/** The scripts and ES modules that this thread has compiled. */
function listScripts() {
  return canInspect() ? withDebugger((_, scripts) => scripts) : [];
}

/**
 * The texts of scripts as V8 has them, after any transpiler.
 * @param {readonly string[]} ids
 * @returns {(string | undefined)[]}
 */
function scriptSources(ids) {
  return withDebugger((session, scripts) => {
    const alive = new Set(scripts.map(({ id }) => id));
    return ids.map((scriptId) =>
      alive.has(scriptId)
        ? post(session, 'Debugger.getScriptSource', { scriptId }).scriptSource
        : undefined,
    );
  });
}

/** @returns {readonly string[]} It grows whenever Node loads one of its own modules. */
function loadList() {
  return Reflect.get(process, 'moduleLoadList') ?? [];
}

/** @param {number} from How much of `loadList` to pass over. */
function loadedBuiltIns(from) {
  const prefix = 'NativeModule ';
  return loadList()
    .slice(from)
    .flatMap((line) => (line.startsWith(prefix) ? [line.slice(prefix.length)] : []));
}

/** Whether a debugger can attach to this process. */
function isDebugged() {
  const flags = [...process.execArgv, process.env.NODE_OPTIONS ?? ''];
  const mayBe =
    loadList().includes('NativeModule inspector') ||
    flags.some((flag) => flag.includes('--inspect'));
  return mayBe && canInspect() && require('node:inspector').url() !== undefined;
}

/**
 * The function that `util.promisify` wrapped, if one of Node's functions is such a wrapper.
 * @param {Function} fn
 * @returns {Function | undefined}
 */
function promisifiedFrom(fn) {
  const isMarked = Object.hasOwn(fn, Symbol.for('nodejs.util.promisify.custom'));
  return isMarked ? inspectFunction(fn).scopes[0]?.original : undefined;
}

/**
 * Runs a text as the module in a file, without entering it in any cache. `import()` in it resolves
 * from there, which `node:vm` allows only with an experimental option that prints a warning.
 * @param {string} text
 * @param {string} file
 * @param {'commonjs' | 'module'} format For an ES module that has run, Node gives what it has.
 * @returns {{ exports: any }}
 */
function compileAs(text, file, format) {
  /** @type {any} */
  const module = Object.assign(new Module(file), { filename: file });
  if (typeof module._compile !== 'function') {
    const message = `Node ${process.version} does not compile modules as nexus-parallel expects. Use Nexus.offload`;
    throw new NexusError('ERR_NEXUS_CAPTURE', message);
  }
  module._compile(text, file, format);
  return module;
}

module.exports = {
  canInspect,
  compileAs,
  inOneSession,
  inspectFunction,
  isDebugged,
  listScripts,
  loadList,
  loadedBuiltIns,
  privateFieldsOf,
  promisifiedFrom,
  scopeWith,
  scriptSources,
  variablesIn,
};
