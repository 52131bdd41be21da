'use strict';

// The members that the app has put on the language's own objects, such as `Error.prototype.toJSON` or
// `Math.clamp`. A worker lacks them, unless a set-up or one of its modules adds them there too.

const { isNative } = require('../values/classes.js');

/**
 * @typedef {object} Patch
 * @property {string} owner The path from the global object to what has the member.
 * @property {string} key
 * @property {boolean} isPolyfill Whether it passes for native, as one does that follows a standard.
 * @property {string | undefined} [maker] Once it is known, the package that has its code, or an
 *   empty text for the app.
 */

const CLASSES = [
  'Array',
  'BigInt',
  'Date',
  'Map',
  'Number',
  'Object',
  'Promise',
  'RegExp',
  'Set',
  'String',
  'Symbol',
];

/** The members of `Error` itself are left out: they only shape stacks, and Node sets some. */
const OWNERS = [
  ...CLASSES,
  ...[...CLASSES, 'Boolean', 'Error', 'Function'].map((name) => `${name}.prototype`),
  'Intl',
  'JSON',
  'Math',
  'Reflect',
];

/** The methods that reflect-metadata puts on `Reflect` for reading. */
const METADATA_READERS = [
  'getMetadata',
  'getMetadataKeys',
  'getOwnMetadata',
  'getOwnMetadataKeys',
  'hasMetadata',
  'hasOwnMetadata',
].map((name) => `Reflect.${name}`);

/** The language calls these by itself, as when it puts a date into a text. */
const IMPLICIT = ['toString', 'valueOf'];
/** These call `toJSON`. */
const SERIALISING = ['JSON.stringify', 'stringify', 'json', 'jsonp', 'send'];

/** @param {string} owner */
function objectAt(owner) {
  return owner.split('.').reduce((holder, key) => Reflect.get(holder, key), globalThis) ?? {};
}

/**
 * None of the language's own members is enumerable, and all of its functions are native. A polyfill
 * may pass for native, but unlike a native method it has a prototype.
 * @param {string} key
 * @param {PropertyDescriptor} descriptor
 */
function isPatch(key, { value, get, enumerable }) {
  const code = get ?? value;
  if (enumerable || typeof code !== 'function') return enumerable;
  return !isNative(code) || (/^[a-z]/.test(key) && Object.hasOwn(code, 'prototype'));
}

/** @returns {Patch[]} */
function patchedMembers() {
  return ['globalThis', ...OWNERS].flatMap((owner) => {
    const object = objectAt(owner);
    const keys = owner === 'globalThis' ? CLASSES : Object.getOwnPropertyNames(object);
    return keys.flatMap((key) => {
      const descriptor = Object.getOwnPropertyDescriptor(object, key) ?? {};
      if (key === 'constructor' || !isPatch(key, descriptor)) return [];
      const code = descriptor.get ?? descriptor.value;
      const text = typeof code === 'function' ? Function.prototype.toString.call(code) : '';
      return [{ owner, key, isPolyfill: text.endsWith('{ [native code] }') }];
    });
  });
}

/** @type {Patch[] | undefined} */
let atFirstTask;

/** The patches that were there at the first task's capture. Looking each time would cost too much. */
function knownPatches() {
  atFirstTask ??= patchedMembers();
  return atFirstTask;
}

/**
 * Those of another thread's patches that this thread lacks. A native member does for its polyfill.
 * @param {readonly Patch[]} patches
 */
function lackingHere(patches) {
  return patches.filter(({ owner, key, isPolyfill }) => {
    const descriptor = Object.getOwnPropertyDescriptor(objectAt(owner), key);
    return !descriptor || !(isPolyfill || isPatch(key, descriptor));
  });
}

/**
 * @param {Patch} patch
 * @returns {unknown} Its getter, if it has one.
 */
function codeOfPatch({ owner, key }) {
  const { value, get } = Object.getOwnPropertyDescriptor(objectAt(owner), key) ?? {};
  return get ?? value;
}

/** @param {Patch} patch */
function globalOfPatch({ owner, key }) {
  return owner === 'globalThis' ? key : owner.split('.')[0];
}

/**
 * The name by which an expression may use a patch. That is `Math.clamp` for a member of one of the
 * language's own objects, the key alone for any other member, and the class for `new`.
 * @param {any} node
 * @returns {string | undefined}
 */
function nameUsedBy({ type, callee, object, property, computed }) {
  if (type === 'NewExpression') return callee.name;
  if (type !== 'MemberExpression') return undefined;
  const key = computed ? property.value : property.name;
  const owner = object.name ?? object.property?.name;
  if (typeof key !== 'string') return undefined;
  return OWNERS.includes(owner) ? `${owner}.${key}` : key;
}

/**
 * Whether some code relies on a patch.
 * @param {Patch} patch
 * @param {Set<string>} names All that the code uses, as `nameUsedBy` gives them.
 */
function isReliedOn(patch, names) {
  const { owner, key, isPolyfill } = patch;
  const global = globalOfPatch(patch);
  // The object may go by another name, as a clock does that is passed in.
  if (owner === global) return names.has(`${owner}.${key}`) || (!isPolyfill && names.has(key));
  if (owner === 'globalThis') return names.has(key);
  if (IMPLICIT.includes(key) && global !== 'Object' && global !== 'Function') return true;
  if (key === 'toJSON' && SERIALISING.some((name) => names.has(name))) return true;
  // Whole sets of polyfills give collections methods with everyday names, such as `map` and `update`.
  const isUnlikely =
    isPolyfill && (global === 'Map' || global === 'Set') && (key in [] || !names.has(global));
  return names.has(key) && !isUnlikely;
}

module.exports = {
  METADATA_READERS,
  codeOfPatch,
  globalOfPatch,
  isReliedOn,
  knownPatches,
  lackingHere,
  nameUsedBy,
  patchedMembers,
};
