'use strict';

// The types of `configure({ types })`, under keys that are the same on every thread.

const { settings } = require('../config.js');
const { NexusError, excerpt } = require('../errors.js');

/** @import { ValueType } from '../../index.js' */

/**
 * @typedef {object} Type
 * @property {string} key Its name, or else one made from its class's.
 * @property {boolean} isNamed
 * @property {Function} class
 * @property {(value: any) => unknown} encode
 * @property {(encoded: any) => unknown} decode
 */

/** @type {readonly ValueType[] | undefined} The setting from which `inForce` was made. */
let configured;
/** @type {readonly Type[]} On a worker, the main thread's types. */
let inherited = [];
/** @type {readonly Type[]} */
let inForce = [];
/** @type {Map<string, Type>} It keeps replaced types, whose values may still be on their way. */
const byKey = new Map();

/**
 * @param {readonly ValueType[]} list
 * @returns {Type[]}
 */
function withKeys(list) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  return list.map(({ name, class: type, encode, decode }) => {
    const count = (counts.get(type.name) ?? 0) + 1;
    counts.set(type.name, count);
    const key = name ?? `${type.name} (unnamed ${count})`;
    return { key, isNamed: name !== undefined, class: type, encode, decode };
  });
}

/** A module that a worker loaded may have configured types there. Those have its own classes. */
function typesInForce() {
  if (configured !== settings().types) {
    configured = settings().types;
    inForce = [...withKeys(configured), ...inherited];
    for (const type of inForce.toReversed()) byKey.set(type.key, type);
  }
  return inForce;
}

/** @param {{ types: readonly ValueType[] }} copy A worker's copy of the main thread's types. */
function inheritTypes({ types }) {
  inherited = withKeys(types);
  configured = undefined;
}

/**
 * @param {string} key
 * @param {boolean} [isForeign] Whether it comes from another process, which may use only names.
 */
function typeByKey(key, isForeign) {
  const current = typesInForce();
  const type = isForeign
    ? current.find((each) => each.isNamed && each.key === key)
    : byKey.get(key);
  if (type) return type;
  const message = `A value has the type "${excerpt(key)}", which is not known here. List it under that name in Nexus.configure({ types }) on both sides`;
  throw new NexusError('ERR_NEXUS_FORMAT', message);
}

module.exports = { inheritTypes, typeByKey, typesInForce };
