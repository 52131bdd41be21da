'use strict';

// A worker may have a set-up twice: as the copy that the main thread sent, and in its own module,
// which a task made it load. Only one of the two runs. This joins their variables, so that the
// module has what the set-up did, and tasks have the module's classes.

const { types } = require('node:util');
const { canInspect, inspectFunction, scopeWith } = require('../../capture/internals.js');

/** @import { Instance } from './instance.js' */

/** @param {unknown} value */
const isObject = (value) => typeof value === 'object' && value !== null && !types.isProxy(value);

/**
 * Makes the module's data equal to the copy on which the set-up ran.
 * @param {any} copy
 * @param {any} own
 * @param {Set<unknown>} seen
 * @param {Instance} instance
 */
function carryOver(copy, own, seen, instance) {
  if (copy === own || seen.has(copy)) return;
  seen.add(copy);
  if (ArrayBuffer.isView(own)) return void Reflect.get(own, 'set')?.call(own, copy);
  if (types.isMap(own) || types.isSet(own)) {
    own.clear();
    for (const [key, value] of copy.entries())
      types.isMap(own) ? own.set(key, value) : own.add(value);
  }
  for (const key of instance.isPartial(copy) ? [] : Reflect.ownKeys(own))
    if (!Object.hasOwn(copy, key)) Reflect.deleteProperty(own, key);
  for (const key of Reflect.ownKeys(copy)) {
    const [from, to] = [copy, own].map((each) => Object.getOwnPropertyDescriptor(each, key) ?? {});
    if (areAlike(from.value, to.value)) carryOver(from.value, to.value, seen, instance);
    else if (
      !(
        typeof (to.value ?? to.get) === 'function' &&
        instance.table.includes(from.value ?? from.get)
      )
    )
      Reflect.defineProperty(own, key, from);
  }
}

/** @type {(a: any, b: any) => boolean} */
const areAlike = (a, b) =>
  isObject(a) &&
  isObject(b) &&
  !types.isDate(a) &&
  Object.getPrototypeOf(a)?.constructor?.name === Object.getPrototypeOf(b)?.constructor?.name;

/**
 * Makes `instanceof` hold between a class and its twin's instances.
 * @param {Function} type
 * @param {Function} twin
 */
function acceptTwin(type, twin) {
  const ordinary = Function.prototype[Symbol.hasInstance];
  /**
   * @this {Function}
   * @param {unknown} value
   */
  function hasInstance(value) {
    return ordinary.call(this, value) || (this === type && ordinary.call(twin, value));
  }
  if (!Object.hasOwn(type, Symbol.hasInstance))
    Reflect.defineProperty(type, Symbol.hasInstance, { value: hasInstance, configurable: true });
}

/**
 * @param {Instance} instance The copy of a set-up.
 * @param {Function} fn The module's own function.
 * @param {boolean} hasCopyRun
 */
function adopt(instance, fn, hasCopyRun) {
  const seen = new Set();
  /** @type {Map<Function, Function>} */
  const pairs = new Map(canInspect() ? [[instance.fn, fn]] : []);
  for (const [copy, own] of pairs) {
    const index = instance.table.indexOf(copy);
    const { scopes } = inspectFunction(own);
    if (copy.prototype && own.prototype) {
      acceptTwin(own, copy);
      acceptTwin(copy, own);
    }
    if (!hasCopyRun && index >= 0) instance.table[index] = own;
    for (const [name, value] of Object.entries(instance.variables[index] ?? {})) {
      let theirs;
      try {
        theirs = scopeWith(scopes, name)?.[name];
      } catch {
        continue; // The module has not got that far.
      }
      if (theirs === value || Object(theirs) !== theirs) continue;
      if (typeof value === 'function' && instance.isCopy(value) && !pairs.has(value))
        pairs.set(value, theirs);
      if (!areAlike(value, theirs) || !instance.isCopy(value)) continue;
      if (hasCopyRun) carryOver(value, theirs, seen, instance);
      instance.rebind(index, name, theirs);
    }
  }
}

module.exports = { adopt };
