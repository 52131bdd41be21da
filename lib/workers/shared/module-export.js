'use strict';

const { misuse } = require('../../errors.js');

/**
 * An export of an offloaded module, as a function that keeps the module as its `this`.
 * @param {any} exports
 * @param {string} file
 * @param {string} name
 * @returns {Function}
 */
function moduleExport(exports, file, name) {
  const holder = [exports, exports?.default].find((each) => typeof each?.[name] === 'function');
  if (holder) return (/** @type {unknown[]} */ ...args) => holder[name](...args);
  if (name === 'default' && typeof exports === 'function') return exports;
  const names = Object.keys(exports ?? {}).filter((key) => typeof exports[key] === 'function');
  throw misuse(`${file} exports no function "${name}". It has: ${names.join(', ') || 'none'}`);
}

module.exports = { moduleExport };
