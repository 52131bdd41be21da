'use strict';

const { invalidState } = require('../errors.js');
const { markBuiltIn } = require('../protocol.js');

/** A base for filters. Any object with `process` will do as well. */
class Filter {
  /**
   * @param {any} chunk
   * @returns {Promise<any>}
   */
  async process(chunk) {
    return this.processSync(chunk);
  }

  /**
   * @param {any} _chunk
   * @returns {any}
   */
  processSync(_chunk) {
    throw invalidState(`${this.constructor.name} has no processSync()`);
  }
}

markBuiltIn(Filter.prototype.process);

module.exports = { Filter };
