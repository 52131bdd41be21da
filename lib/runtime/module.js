'use strict';

const { createRequire } = require('node:module');
const path = require('node:path');
const { invalidArgument } = require('../errors.js');

/** @import * as Public from '../../index.js' */

/** @implements {Public.Module} */
class Module {
  /** @param {string} file */
  constructor(file) {
    if (typeof file !== 'string') throw invalidArgument('path', 'a string', file);
    const absolute = path.resolve(file);
    this.exports = createRequire(absolute)(absolute);
  }
}

module.exports = { Module };
