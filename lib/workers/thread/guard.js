'use strict';

// Notices when a task changes data that it captured, a change that its caller would never see.
//
// Small data is compared with a snapshot after each call. That costs reads nothing, and catches any
// change by any means. Large data would take too long to compare, and is frozen instead.

const { types } = require('node:util');
const { NexusError } = require('../../errors.js');

/** @import { Code } from '../../capture/recipes.js' */
/** @typedef {{ name: string, user: Code | undefined }} Watched A variable, and the function that uses it. */

/** The most properties, in one variable, that are compared after each call. */
const SNAPSHOT_LIMIT = 512;
/** An array's items are much cheaper to compare than properties. */
const ITEMS_PER_PROPERTY = 16;
const FROZEN_MESSAGE = /read.only|not extensible|Cannot (add|delete|define|redefine) property/;

/**
 * Where a variable is declared, and the edit that gives each worker one that it may change.
 * @param {string} name
 * @param {Code | undefined} user The function that uses it.
 */
function editFor(name, user) {
  return user?.file ? require('../../capture/refusal.js').cureForChange(name, user) : '';
}

/**
 * @param {Watched[]} suspects
 * @param {unknown} [cause]
 */
function changeError(suspects, cause) {
  const subject = suspects.map(({ name }) => `"${name}"`).join(' or ');
  const message =
    `The task changed ${subject}, which it captured as a copy, so the change would be lost. Return ` +
    'the result instead, or share it through Nexus.atomic, a SharedArrayBuffer or Nexus.onMain. ' +
    'Calls that overlap on a worker share the copy, and fail together' +
    suspects.map(({ name, user }) => editFor(name, user)).join('');
  return new NexusError('ERR_NEXUS_CAPTURE_CHANGED', message, cause ? { cause } : undefined);
}

/**
 * All that an object holds directly, in a form that can be compared. It runs no getter.
 * @param {any} object
 * @returns {unknown[]}
 */
function contentsOf(object) {
  if (typeof object === 'function') return withValues(object, Object.keys(object), []);
  if (Array.isArray(object)) return Object.values(object).concat(object.length);
  /** @type {unknown[]} */
  let contents = [];
  if (types.isMap(object))
    contents = [...Map.prototype.keys.call(object), ...Map.prototype.values.call(object)];
  else if (types.isSet(object)) contents = [...Set.prototype.values.call(object)];
  else if (types.isDate(object)) contents = [object.getTime()];
  else if (object instanceof URL || object instanceof URLSearchParams) return [String(object)];
  // A pattern's `lastIndex` moves with every match, and means nothing between calls.
  return withValues(
    object,
    types.isRegExp(object) ? Object.keys(object) : Reflect.ownKeys(object),
    contents,
  );
}

/**
 * @param {object} object
 * @param {PropertyKey[]} keys
 * @param {unknown[]} contents Gets each key and its value.
 */
function withValues(object, keys, contents) {
  for (const key of keys) contents.push(key, Object.getOwnPropertyDescriptor(object, key)?.value);
  return contents;
}

/**
 * The bytes of a buffer or a view, unless they are shared.
 * @param {any} object
 */
function bytesOf(object) {
  const { buffer = object, byteOffset = 0, byteLength } = object;
  return types.isSharedArrayBuffer(buffer) || byteLength === 0
    ? Buffer.alloc(0)
    : Buffer.from(buffer, byteOffset, byteLength);
}

/** @param {object} object */
function canFreeze(object) {
  return (
    Array.isArray(object) ||
    /\[object (Object|Map|Set)\]/.test(Object.prototype.toString.call(object))
  );
}

class Guard {
  /** @type {{ watched: Watched, isChanged: () => boolean }[]} */
  #checks = [];
  /** @type {Watched[]} */
  #frozen = [];
  /** @type {Set<unknown>} */
  #seen = new Set();
  /** @type {Set<unknown>} What a type's `decode` made. It may share its parts with its module. */
  typed = new Set();

  /**
   * @param {string} name
   * @param {unknown} root
   * @param {(value: unknown) => boolean} isExempt Modules are the worker's own, and may change.
   * @param {Code} [user]
   */
  watch(name, root, isExempt, user) {
    const watched = { name, user };
    /** @type {[object: any, contents: unknown[]][]} */
    const found = [];
    let weight = 0;
    for (const pending = [root]; pending.length > 0; ) {
      /** @type {any} */
      const value = pending.pop();
      if (Object(value) !== value || this.#seen.has(value) || isExempt(value)) continue;
      if (types.isProxy(value)) continue;
      this.#seen.add(value);
      if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)) {
        const original = Buffer.from(bytesOf(value));
        if (original.length > 0)
          this.#checks.push({ watched, isChanged: () => !original.equals(bytesOf(value)) });
        continue;
      }
      const contents = contentsOf(value);
      if (this.typed.has(value)) {
        this.#checks.push({ watched, isChanged: () => !isSame(contents, contentsOf(value)) });
        continue;
      }
      found.push([value, contents]);
      weight += 1 + contents.length / (Array.isArray(value) ? ITEMS_PER_PROPERTY : 2);
      for (const item of contents) if (Object(item) === item) pending.push(item);
    }

    if (weight > SNAPSHOT_LIMIT) this.#frozen.push(watched);
    for (const [object, original] of found) {
      if (weight > SNAPSHOT_LIMIT && canFreeze(object)) this.#freeze(watched, object);
      else this.#checks.push({ watched, isChanged: () => !isSame(original, contentsOf(object)) });
    }
  }

  /**
   * @param {Watched} watched
   * @param {object} object
   */
  #freeze(watched, object) {
    const refuse = () => {
      throw changeError([watched]);
    };
    if (types.isMap(object) || types.isSet(object)) {
      for (const method of [types.isMap(object) ? 'set' : 'add', 'delete', 'clear']) {
        Object.defineProperty(object, method, { value: refuse });
      }
    }
    Object.freeze(object);
  }

  /** The error for a change since the data was captured, if there is one. */
  findChange() {
    for (const { watched, isChanged } of this.#checks) {
      if (isChanged()) return changeError([watched]);
    }
  }

  /**
   * Names the variable if a task failed on frozen data, which V8's own message does not.
   * @param {any} thrown
   */
  explain(thrown) {
    const isOurs =
      this.#frozen.length > 0 && thrown instanceof TypeError && FROZEN_MESSAGE.test(thrown.message);
    return isOurs ? changeError(this.#frozen, thrown) : thrown;
  }
}

/**
 * @param {unknown[]} a
 * @param {unknown[]} b
 */
function isSame(a, b) {
  return a.length === b.length && a.every((item, index) => Object.is(item, b[index]));
}

module.exports = { Guard };
