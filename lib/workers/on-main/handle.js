'use strict';

// A handle: a function whose every property is a handle too. A worker does not know what the main
// thread's object has, so `db.user.findMany` is only a path until it is called.

const { inspect } = require('node:util');
const { misuse } = require('../../errors.js');
const { addresses } = require('../../values/handles.js');
const { PROBES } = require('../index.js');

/** @import { Address } from '../../values/handles.js' */
/** @typedef {(address: Address, args: unknown[]) => Promise<unknown>} Invoke */

/** These are asked of any function, and never lead to the main thread. */
const OWN_KEYS = new Set([...PROBES, 'name', 'length', 'prototype', 'toString', 'valueOf']);
/** The most handles for its properties that a handle keeps. */
const CACHE_SIZE = 256;

/** @param {readonly string[]} path */
function titleOf(path) {
  return path.length > 0 ? `"${path.join('.')}" of a Nexus.onMain handle` : 'a Nexus.onMain handle';
}

/**
 * Transpilers call a method as `method.call(object)`, and users bind it. The path already says what
 * `this` is, so these need no trip to the main thread. A method such as `rpc.call('name')` does.
 * @param {Address} address
 * @param {any[]} args
 * @param {Invoke} invoke
 */
function callThrough({ anchor, path }, args, invoke) {
  const [self, ...rest] = args;
  const isReceiver = self === null || self === undefined || addresses.get(self)?.anchor === anchor;
  const key = isReceiver && args.length > 0 ? path.at(-1) : undefined;
  const method = { anchor, path: path.slice(0, -1) };
  if (key === 'call') return invoke(method, rest);
  if (key === 'apply') return invoke(method, Array.from(rest[0] ?? []));
  if (key !== 'bind') return invoke({ anchor, path }, args);
  if (rest.length === 0) return makeHandle(method, invoke);
  return (/** @type {unknown[]} */ ...more) => invoke(method, [...rest, ...more]);
}

/**
 * @param {Address} address
 * @param {Invoke} invoke
 * @returns {Function}
 */
function makeHandle(address, invoke) {
  const { anchor, path } = address;
  const isSpecial = ['call', 'apply', 'bind'].includes(path.at(-1) ?? '');
  /** @type {any} */
  const target = (/** @type {unknown[]} */ ...args) =>
    isSpecial ? callThrough(address, args, invoke) : invoke(address, args);
  /** @type {Map<string, Function> | undefined} */
  let members;
  const refuse = () => {
    throw misuse(
      `Only calls reach the main thread, so ${titleOf(path)} has no value to read or change. ` +
        'Give Nexus.onMain a function that does it',
    );
  };
  const handle = new Proxy(target, {
    get(_, key) {
      if (key === Symbol.toPrimitive && path.length > 0) return refuse;
      if (typeof key === 'symbol' || OWN_KEYS.has(key)) return target[key];
      members ??= new Map();
      if (!members.has(key)) {
        if (members.size >= CACHE_SIZE) members.clear();
        members.set(key, makeHandle({ anchor, path: [...path, key] }, invoke));
      }
      return members.get(key);
    },
    set: refuse,
    deleteProperty: refuse,
  });
  Object.setPrototypeOf(target, HANDLE);
  addresses.set(handle, address);
  return handle;
}

const HANDLE = Object.create(Function.prototype, {
  [inspect.custom]: { value: () => '[Nexus.onMain handle]' },
});

module.exports = { makeHandle, titleOf };
