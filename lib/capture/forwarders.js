'use strict';

// A compiler exports through getters that only pass on a variable. They are the only getters of the
// app's that capture runs. One may pass on another module's getter, so each is run only for a reason.

const { types } = require('node:util');
const { isNative, sourceOf } = require('../values/classes.js');
const { Rank, runGetters } = require('./origins.js');

/** @import { Exporter } from './origins.js' */

/** @type {Map<string, boolean>} */
const forwarders = new Map();

/**
 * Whether a getter does nothing but pass on a variable or its member, as those do that transpilers
 * make of exports.
 * @param {Function} get
 */
function isForwarder(get) {
  const text = sourceOf.call(get);
  if (text.length > 200 || isNative(get)) return false;
  if (!forwarders.has(text)) {
    const { root } = require('../syntax/parse.js').parseFunction(text);
    let node = require('../syntax/exports.js').returnedBy(root);
    while (
      node?.type === 'MemberExpression' &&
      ['Identifier', 'Literal'].includes(node.property.type)
    )
      node = node.object;
    forwarders.set(text, node?.type === 'Identifier');
  }
  return forwarders.get(text) === true;
}

/** @param {Exporter} exporter Whether it is an ES module of the app's that was compiled to CommonJS. */
function isCompiled({ rank, root }) {
  return rank === Rank.USER && !types.isProxy(root) && Object.hasOwn(Object(root), '__esModule');
}

/**
 * Enters some of what a module exports through forwarders.
 * @param {Exporter} exporter
 * @param {(key: string) => boolean} [isWanted]
 */
function runForwarders(exporter, isWanted = () => true) {
  runGetters(exporter, (key, get) => isWanted(String(key)) && isForwarder(get));
}

/**
 * What a compiled module of the app's exports through forwarders, none of which is entered yet.
 * @param {Exporter} exporter
 * @param {(key: string) => boolean} isWanted
 * @returns {[value: unknown, key: string][]}
 */
function forwardedBy(exporter, isWanted) {
  /** @type {[unknown, string][]} */
  const found = [];
  if (!isCompiled(exporter)) return found;
  runGetters(exporter, (key, get) => {
    if (isWanted(String(key)) && isForwarder(get)) found.push([get(), String(key)]);
    return false;
  });
  return found;
}

module.exports = { forwardedBy, runForwarders };
