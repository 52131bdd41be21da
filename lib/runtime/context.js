'use strict';

const { checkInteger, checkOptions, fromText } = require('../checks.js');
const { invalidArgument } = require('../errors.js');

/** @import * as Public from '../../index.js' */

/** @implements {Public.Context} */
class Context {
  #globals;

  /** @param {object} [globals] */
  constructor(globals) {
    this.#globals = require('node:vm').createContext({ exports: {}, ...checkOptions(globals) });
  }

  get exports() {
    return this.#globals.exports;
  }

  /** @type {Public.Context['eval']} */
  eval(source, filename = 'eval', line = 1) {
    if (typeof source !== 'string') throw invalidArgument('source', 'a string', source);
    if (typeof filename !== 'string') throw invalidArgument('filename', 'a string', filename);
    return require('node:vm').runInContext(source, this.#globals, {
      filename,
      lineOffset: checkInteger('line', fromText(line ?? 1), 0, 2 ** 31 - 1) - 1,
    });
  }
}

module.exports = { Context };
