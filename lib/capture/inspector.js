'use strict';

// Looks inside functions, through a session with this thread's own inspector. Such a session opens
// no port, and answers before `post` returns.

const { runInThisContext } = require('node:vm');

/**
 * @typedef {object} Internals
 * @property {Record<string, any>[]} scopes The variables in reach, innermost first, globals aside.
 * @property {{ scriptId: string, lineNumber: number, columnNumber: number }} [location]
 * @property {[target: Function, self: unknown, args: unknown[]]} [bound]
 */

/**
 * @typedef {object} Script
 * @property {string} url
 * @property {boolean} isModule
 * @property {string} [source]
 */

const GROUP = 'nexus-parallel';
/** Copies the arguments, which the inspector names by id, to where this file can reach them. */
const HAND_OVER = 'function (...values) { this.value = values }';

/** Values pass through here on their way to and from the inspector. */
/** @type {{ value: any }} */
const holder = { value: undefined };

/** @type {{ session: import('node:inspector').Session, holderId: string } | undefined} */
let connection;

/** @type {Map<string, Script>} */
const scripts = new Map();

/**
 * @param {string} method
 * @param {object} [parameters]
 * @returns {any}
 */
function post(method, parameters, session = connect().session) {
  /** @type {[Error | null, unknown]} */
  let answer = [new Error(`The inspector did not answer ${method}`), undefined];
  session.post(method, parameters, (error, result) => {
    answer = [error, result];
  });
  if (answer[0]) throw answer[0];
  return answer[1];
}

/**
 * Throws where Node has no inspector or forbids it.
 * @returns {NonNullable<typeof connection>}
 */
function connect() {
  if (connection) return connection;
  const session = new (require('node:inspector').Session)();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params: { scriptId, url, isModule = false } }) => {
    if (!scripts.has(scriptId)) scripts.set(scriptId, { url, isModule });
  });
  // The only way to get a first id is to evaluate an expression, in the real global scope, which
  // under Jest is not ours. The holder is there for this one call.
  const global = runInThisContext('globalThis');
  global[Symbol.for(GROUP)] = holder;
  try {
    const expression = `globalThis[Symbol.for('${GROUP}')]`;
    connection = {
      session,
      holderId: post('Runtime.evaluate', { expression }, session).result.objectId,
    };
  } finally {
    delete global[Symbol.for(GROUP)];
  }
  return connection;
}

function canInspect() {
  try {
    return Boolean(connect());
  } catch {
    return false;
  }
}

/**
 * @param {Function} fn
 * @returns {Internals}
 */
function inspectFunction(fn) {
  const call = { objectId: connect().holderId, objectGroup: GROUP };
  holder.value = fn;
  try {
    const { objectId } = post('Runtime.callFunctionOn', {
      ...call,
      functionDeclaration: 'function () { return this.value }',
    }).result;
    /** @type {{ name: string, value: any }[]} */
    const slots =
      post('Runtime.getProperties', { objectId, ownProperties: true }).internalProperties ?? [];
    /** @param {string} name */
    const slot = (name) => slots.find((each) => each.name === `[[${name}]]`)?.value;
    /** @param {string[]} names */
    const valuesOf = (names) => {
      post('Runtime.callFunctionOn', {
        ...call,
        functionDeclaration: HAND_OVER,
        arguments: names.map(slot),
      });
      return holder.value;
    };
    if (slot('TargetFunction')) {
      return { scopes: [], bound: valuesOf(['TargetFunction', 'BoundThis', 'BoundArgs']) };
    }
    /** @type {{ description: string, object: any }[]} */
    const scopes = slot('Scopes') ? Array.from(valuesOf(['Scopes'])[0]) : [];
    return {
      scopes: scopes
        .filter(({ description }) => description !== 'Global')
        .map(({ object }) => object),
      location: slot('FunctionLocation')?.value,
    };
  } finally {
    holder.value = undefined;
    post('Runtime.releaseObjectGroup', { objectGroup: GROUP });
  }
}

/**
 * Only the debugger knows scripts by id. Turning it on lists them all, which takes some tens of
 * milliseconds, so what it tells is kept.
 * @template T
 * @param {() => T} action
 */
function withDebugger(action) {
  post('Debugger.enable');
  try {
    return action();
  } finally {
    // Turning it off makes V8 drop its block coverage counters, so under test it stays on.
    const { NODE_V8_COVERAGE, JEST_WORKER_ID, VITEST } = process.env;
    if (NODE_V8_COVERAGE || JEST_WORKER_ID || VITEST)
      post('Debugger.setSkipAllPauses', { skip: true });
    else post('Debugger.disable');
  }
}

/**
 * @param {string} scriptId
 * @returns {Script}
 */
function scriptById(scriptId) {
  if (!scripts.has(scriptId)) withDebugger(() => {});
  return scripts.get(scriptId) ?? { url: '', isModule: false };
}

/**
 * A script's text as V8 has it, after any transpiler.
 * @param {string} scriptId
 */
function scriptSource(scriptId) {
  const script = scriptById(scriptId);
  script.source ??= withDebugger(() => post('Debugger.getScriptSource', { scriptId }).scriptSource);
  return /** @type {string} */ (script.source);
}

/** The ES modules that this thread has loaded. */
function loadedModules() {
  if (canInspect()) withDebugger(() => {});
  return [...scripts.values()].filter(({ isModule }) => isModule);
}

module.exports = { canInspect, inspectFunction, loadedModules, scriptById, scriptSource };
