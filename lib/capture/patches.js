'use strict';

// The methods that the app has put on the language's own prototypes, or on `Reflect`. A worker lacks them, unless a
// set-up or one of its modules adds them there too.

const { isNative } = require('../values/classes.js');

const CLASSES = [
  'Array',
  'BigInt',
  'Date',
  'Map',
  'Number',
  'Object',
  'Reflect',
  'RegExp',
  'Set',
  'String',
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

/** @returns {string[]} Each as `Class.key`. */
function patchedMethods() {
  return CLASSES.flatMap((name) => {
    const descriptors = Object.getOwnPropertyDescriptors(
      Reflect.get(globalThis, name).prototype ?? Reflect,
    );
    return Object.entries(descriptors).flatMap(([key, { value }]) =>
      typeof value === 'function' && !isNative(value) ? [`${name}.${key}`] : [],
    );
  });
}

/** @type {string[] | undefined} */
let atFirstTask;

/** The patches that were there at the first task's capture. Looking each time would cost too much. */
function knownPatches() {
  atFirstTask ??= patchedMethods();
  return atFirstTask;
}

module.exports = { METADATA_READERS, knownPatches, patchedMethods };
