'use strict';

const { EventEmitter } = require('../../emitter.js');
const { checkFilter } = require('../filters/chain.js');

/** What both kinds of stream have: a device, and a list of filters that may change at any time. */
class FilteredStream extends EventEmitter {
  #device;
  /** @type {any[]} */
  #filters;

  /**
   * @param {any} device
   * @param {() => void} onChange Called when the filters change, through the array itself too.
   */
  constructor(device, onChange) {
    super();
    this.#device = device;
    this.#filters = new Proxy([], {
      set(...args) {
        onChange();
        return Reflect.set(...args);
      },
    });
  }

  get device() {
    return this.#device;
  }

  get filters() {
    return this.#filters;
  }

  /** @param {unknown[]} filters */
  pushFilter(...filters) {
    this.#filters.push(...filters.map(checkFilter));
  }

  /** @param {unknown[]} filters */
  pushFilters(...filters) {
    this.pushFilter(...filters);
  }

  popFilter() {
    return this.#filters.pop();
  }
}

module.exports = { FilteredStream };
