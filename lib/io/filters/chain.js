'use strict';

const { invalidArgument, misuse } = require('../../errors.js');
const { sizeOf } = require('../chunks.js');
const { ignore } = require('../deferred.js');
const { invalidState } = require('../errors.js');
const { PARALLEL, PART, PIECES, RESET, isStock } = require('../protocol.js');
const { Window } = require('./window.js');

/** @import { Next, Part } from '../protocol.js' */

/**
 * The chain whose data a filter is holding. Two streams at once would garble each other.
 * @type {WeakMap<object, Chain>}
 */
const users = new WeakMap();

/**
 * @template T
 * @param {T} filter
 */
function checkFilter(filter) {
  if (typeof (/** @type {any} */ (filter)?.process) === 'function') return filter;
  throw invalidArgument('A filter', 'an object with a process() method', filter);
}

/**
 * Whether a filter's answer to a chunk is something to pass on.
 * @param {any} filter
 * @param {unknown} result
 */
function isOutput(filter, result) {
  if (result === undefined) {
    const message = `The filter ${filter.constructor?.name} returned nothing. Return a chunk, or null to pass nothing on`;
    throw misuse(message);
  }
  return result !== null && !((filter[RESET] || filter[PARALLEL]) && sizeOf(result) === 0);
}

/** Takes one stream's chunks through its filters. The caller gives it one at a time. */
class Chain {
  /** @type {any[]} The filters as they were at the latest chunk. */
  #filters = [];
  /** @type {Map<number, Window>} By the filter's index. */
  #windows = new Map();
  /** @type {{ error: unknown } | undefined} */
  #abandoned;
  #live;
  #deliver;
  #onFailure;

  /**
   * @param {readonly unknown[]} filters May change between chunks.
   * @param {Next} deliver
   * @param {(error: unknown) => void} [onFailure] For one that comes between calls.
   */
  constructor(filters, deliver, onFailure = ignore) {
    this.#live = filters;
    this.#deliver = deliver;
    this.#onFailure = onFailure;
  }

  /** Whether data has gone into filters, and the end has not. */
  get unfinished() {
    return this.#filters.length > 0;
  }

  /**
   * Resolves when the chain can take the next chunk. Some may still be under way: see `drain`.
   * @param {unknown} chunk `null` for the end, which passes on every tail and leaves nothing.
   */
  async write(chunk) {
    if (this.#windows.size > 0 && this.#changed()) await this.drain();
    this.#adopt();
    if (chunk !== null) return void (await this.#pass(0, chunk));
    for (const [index, filter] of this.#filters.entries()) {
      await this.#windows.get(index)?.drain();
      this.#requireAlive();
      await this.#passResult(index, (await filter.process(null)) ?? null);
    }
    this.#letGo();
  }

  /**
   * @param {unknown} chunk `null` for the end.
   * @returns {unknown[]} What came out.
   */
  writeSync(chunk) {
    const lacking = this.#live.find((filter) => !Object(filter).processSync);
    if (lacking) throw invalidArgument('Every filter', 'one with a processSync() method', lacking);
    this.#adopt();
    let chunks = chunk === null ? [] : [chunk];
    for (const filter of this.#filters) {
      const results = chunks.map((each) => filter.processSync(each));
      if (chunk === null) results.push(filter.processSync(null) ?? null);
      chunks = results.filter((result) => isOutput(filter, result));
    }
    if (chunk === null) this.#letGo();
    return chunks;
  }

  /** Resolves when no chunk is under way. */
  async drain() {
    // In the filters' order, since each may feed the next.
    for (const index of this.#filters.keys()) await this.#windows.get(index)?.drain();
  }

  /** @returns {Part[] | undefined} The filters, if Rust can run them all. */
  parts() {
    if (this.#windows.size > 0 || !this.#live.every((filter) => Object(filter)[PART])) return;
    this.#adopt();
    const parts = this.#filters.map((filter) => isStock(filter.process) && filter[PART]());
    return parts.every(Boolean) ? parts : undefined;
  }

  /**
   * Drops what is under way, and makes the filters fit for another stream.
   * @param {unknown} error
   */
  abandon(error) {
    this.#abandoned ??= { error };
    for (const window of this.#windows.values()) window.abort(error);
    for (const filter of this.#filters) filter[RESET]?.();
    this.#letGo();
  }

  #changed() {
    const live = this.#live;
    return live.length !== this.#filters.length || this.#filters.some((f, at) => f !== live[at]);
  }

  #adopt() {
    this.#requireAlive();
    if (!this.#changed()) return;
    /** @type {any[]} */
    const filters = Array.from(this.#live, checkFilter);
    const holders = filters.filter((filter) => filter[PIECES]);
    const shared = holders.find(
      (filter, index) => (users.get(filter) ?? this) !== this || holders.indexOf(filter) < index,
    );
    if (shared) {
      throw invalidState(
        `This ${shared.constructor.name} is in use. Make a new one for each stream`,
      );
    }
    this.#letGo();
    for (const filter of holders) users.set(filter, this);
    this.#filters = filters;
  }

  #letGo() {
    for (const filter of this.#filters) users.delete(filter);
    this.#filters = [];
    this.#windows.clear();
  }

  #requireAlive() {
    if (this.#abandoned) throw this.#abandoned.error;
  }

  /**
   * @param {number} index
   * @param {unknown} chunk
   * @returns {Promise<unknown>}
   */
  async #pass(index, chunk) {
    this.#requireAlive();
    const filter = this.#filters[index];
    if (!filter) return this.#deliver(chunk);
    /** @type {Next} */
    const next = (result) => this.#passResult(index, result);
    if (isStock(filter.process) && filter[PIECES]) {
      for await (const piece of filter[PIECES](chunk)) {
        await next(piece);
        // The filter may have been reset meanwhile, and must not get the rest of this chunk.
        this.#requireAlive();
      }
      return undefined;
    }
    if (isStock(filter.process) && filter[PARALLEL]) {
      const window =
        this.#windows.get(index) ?? new Window(filter[PARALLEL](), next, this.#onFailure);
      this.#windows.set(index, window);
      return window.push(chunk);
    }
    return next(await filter.process(chunk));
  }

  /**
   * @param {number} index
   * @param {unknown} result
   */
  async #passResult(index, result) {
    this.#requireAlive();
    if (isOutput(this.#filters[index], result)) await this.#pass(index + 1, result);
  }
}

module.exports = { Chain, checkFilter };
