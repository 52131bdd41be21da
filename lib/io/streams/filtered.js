'use strict';

const { EventEmitter } = require('../../emitter.js');
const { checkFilter } = require('../filters/chain.js');

/** What both kinds of stream have: a device, and a list of filters that may change at any time. */
class FilteredStream extends EventEmitter {
  #device;
  #filters;
  /** @type {any[] | undefined} The list as the program sees it, made when it first looks. */
  #watched;
  #onChange;

  /**
   * @param {any} device
   * @param {any[]} filters
   * @param {() => void} onChange Called when the filters change, through the array itself too.
   */
  constructor(device, filters, onChange) {
    super();
    this.#device = device;
    this.#filters = filters;
    this.#onChange = onChange;
  }

  get device() {
    return this.#device;
  }

  get filters() {
    this.#watched ??= new Proxy(this.#filters, {
      set: (...args) => {
        this.#onChange();
        return Reflect.set(...args);
      },
    });
    return this.#watched;
  }

  /** @param {unknown[]} filters */
  pushFilter(...filters) {
    this.filters.push(...filters.map(checkFilter));
  }

  /** @param {unknown[]} filters */
  pushFilters(...filters) {
    this.pushFilter(...filters);
  }

  popFilter() {
    return this.filters.pop();
  }
}

module.exports = { FilteredStream };
