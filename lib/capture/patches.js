'use strict';

// The members that the app has put on the language's own objects, such as `Error.prototype.toJSON` or
// `Math.clamp`. A worker lacks them, unless a set-up or one of its modules adds them there too.

const { isNative } = require('../values/classes.js');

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
];

/**
 * None of the language's own members is enumerable, and all of its functions are native.
 * @param {PropertyDescriptor} descriptor
 */
function isPatch({ value, get, enumerable }) {
  const code = get ?? value;
  return enumerable || (typeof code === 'function' && !isNative(code));
}

/** @returns {string[]} Each as its path from the global object. */
function patchedMembers() {
  return OWNERS.flatMap((owner) => {
    const object = owner.split('.').reduce((holder, key) => Reflect.get(holder, key), globalThis);
    return Object.entries(Object.getOwnPropertyDescriptors(object ?? {})).flatMap(
      ([key, descriptor]) => (isPatch(descriptor) ? [`${owner}.${key}`] : []),
    );
  });
}

/** @param {string} patch The path of a patched member. */
function keyOfPatch(patch) {
  return patch.slice(patch.lastIndexOf('.') + 1);
}

/** @param {string} patch */
function globalOfPatch(patch) {
  return patch.slice(0, patch.indexOf('.'));
}

/**
 * The name by which code uses a patch. A class that was replaced has another constructor.
 * @param {string} patch
 */
function nameOfPatch(patch) {
  return keyOfPatch(patch) === 'constructor' ? globalOfPatch(patch) : keyOfPatch(patch);
}

/** @type {string[] | undefined} */
let atFirstTask;

/** The patches that were there at the first task's capture. Looking each time would cost too much. */
function knownPatches() {
  atFirstTask ??= patchedMembers();
  return atFirstTask;
}

module.exports = {
  METADATA_READERS,
  globalOfPatch,
  keyOfPatch,
  knownPatches,
  nameOfPatch,
  patchedMembers,
};
