'use strict';

// What takes the place of a value that stayed on the other thread. Passing one around is harmless,
// as a template engine does with every local. Using one throws an error that names it and the fix.

const { NexusError } = require('../../errors.js');

/** Code that only handles a function asks it for these. */
const HARMLESS = new Set(['then', 'toJSON', 'name', 'length', 'call', 'apply', 'bind']);

/**
 * The error for using something of the main thread's on a worker.
 * @param {string} name Such as `req.log`.
 * @param {string} what Follows "is".
 */
function stayedOnMain(name, what) {
  const fix = /^(app|express)\b/.test(name)
    ? 'Make it inside Nexus.setup(() => …), so that each worker has its own. If it has to be shared, ' +
      'wrap it in Nexus.onMain(…), and await its calls'
    : 'In a middleware before the route, put what the handler needs on req as plain data, or put a ' +
      `handle there, as in ${name} = Nexus.onMain(…), and await its calls, which give promises. ` +
      "Or move the middleware that sets it into the route's array";
  return new NexusError(
    'ERR_NEXUS_UNCLONEABLE',
    `A moved route used ${name}, which stayed on the main thread because it is ${what}. ${fix}`,
  );
}

/**
 * The error for using, after `next()`, something that a moved handler set.
 * @param {string} name
 * @param {string} what
 */
function stayedOnWorker(name, what) {
  return new NexusError(
    'ERR_NEXUS_UNCLONEABLE',
    `A moved route set ${name}, which stayed on its worker because it is ${what}. ` +
      "Set plain data there, or move the code that uses it into the route's array",
  );
}

/**
 * @param {string} name
 * @param {string} reason
 */
function lostChange(name, reason) {
  const message = `A moved route changed ${name}, and the change would be lost: ${reason}`;
  return new NexusError('ERR_NEXUS_CAPTURE_CHANGED', message);
}

/**
 * @param {boolean} isFunction
 * @param {() => unknown} explain Makes the error.
 * @returns {any}
 */
function standIn(isFunction, explain) {
  const refuse = () => {
    throw explain();
  };
  /** @type {ProxyHandler<any>} */
  const traps = { set: refuse, defineProperty: refuse, deleteProperty: refuse };
  if (!isFunction)
    return new Proxy(
      {},
      { ...traps, get: refuse, has: refuse, ownKeys: refuse, getPrototypeOf: refuse },
    );
  return new Proxy(unavailable, {
    ...traps,
    apply: refuse,
    construct: refuse,
    get: (target, key) => (typeof key === 'symbol' || HARMLESS.has(key) ? target[key] : refuse()),
  });
}

/** The target of every function's stand-in. */
function unavailable() {}

/**
 * Makes reading or writing a property throw.
 * @param {object} object
 * @param {PropertyKey} key
 * @param {() => unknown} explain
 */
function forbid(object, key, explain) {
  const refuse = () => {
    throw explain();
  };
  Object.defineProperty(object, key, {
    get: refuse,
    set: refuse,
    enumerable: false,
    configurable: true,
  });
}

module.exports = { forbid, lostChange, standIn, stayedOnMain, stayedOnWorker };
