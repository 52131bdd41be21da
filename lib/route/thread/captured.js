'use strict';

// This worker's counterparts of the values that `../app-values.js` captures.

const { isPoolWorker } = require('../../workers/pool.js');
const { standIn, stayedOnMain } = require('../shared/stand-ins.js');

/** @import { Captured } from '../app-values.js' */
/** @import { Guard } from '../../workers/thread/guard.js' */

/** @typedef {{ value?: unknown, guard?: Guard, failure?: string }} Loaded */

/** An app that makes new helpers all the time must not fill the worker's memory. */
const CACHE_SIZE = 1000;

/** @type {Map<number, Loaded>} */
const cache = new Map();

/**
 * What a worker makes of a captured value's closure.
 * @param {{ value: unknown }} variables
 */
function holderOf({ value }) {
  return () => value;
}

/**
 * @param {Captured} captured
 * @returns {Promise<Loaded>}
 */
async function load(captured) {
  if ('failure' in captured) return captured;
  try {
    const instance = new (require('../../workers/thread/instance.js').Instance)();
    await instance.load(/** @type {any} */ (captured.parcels));
    return { value: instance.fn(), guard: instance.guard };
  } catch (error) {
    return { failure: String(/** @type {Error} */ (error)?.message) };
  }
}

/** The captured values that one request has. */
class CapturedValues {
  /** @type {Map<number, Loaded>} */
  #loaded = new Map();

  /**
   * @param {number[]} ids
   * @returns {number[]} Those that this worker has yet to fetch.
   */
  take(ids) {
    for (const id of ids) {
      // In `sameThread` mode the app's own values are at hand.
      const loaded = isPoolWorker
        ? cache.get(id)
        : { value: require('../app-values.js').originalOf(id) };
      if (loaded) this.#loaded.set(id, loaded);
    }
    return [...new Set(ids)].filter((id) => !this.#loaded.has(id));
  }

  /**
   * @param {number[]} ids
   * @param {Captured[]} fetched
   */
  async add(ids, fetched) {
    for (const [index, id] of ids.entries()) {
      const loaded = cache.get(id) ?? (await load(fetched[index]));
      if (cache.size >= CACHE_SIZE) cache.clear();
      cache.set(id, loaded);
      this.#loaded.set(id, loaded);
    }
  }

  /**
   * @param {number} id
   * @param {string} name
   */
  get(id, name) {
    const { value, failure } = /** @type {Loaded} */ (this.#loaded.get(id));
    if (failure === undefined) return value;
    return standIn(true, () => {
      const error = stayedOnMain(name, 'something that cannot be captured');
      return Object.assign(error, { cause: new Error(failure) });
    });
  }

  /** The error for a change to data that one of them closes over, if there is one. */
  findChange() {
    for (const [id, { guard }] of this.#loaded) {
      const change = guard?.findChange();
      if (!change) continue;
      cache.delete(id);
      return change;
    }
  }
}

module.exports = { CapturedValues, holderOf };
