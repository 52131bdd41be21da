'use strict';

const { invalidArgument, misuse } = require('../../errors.js');
const { sizeOf } = require('../chunks.js');
const { ignore } = require('../deferred.js');
const { invalidState } = require('../errors.js');
const { PART, PIECES, RESET, WINDOW, isBuiltIn } = require('../protocol.js');

/** @import { Part, Window } from '../protocol.js' */

/**
 * @typedef {object} Owner
 * @property {(chunk: any) => unknown} deliver Takes the output. A promise holds the next back.
 * @property {(error: unknown) => void} [onFailure] Hears of one that comes between calls.
 * @property {(call: () => unknown) => unknown} [callUser] Makes each call of a user's filter.
 */

/** Written in place of a chunk, it passes on what the filters can give without ending the data. */
const FLUSH = Buffer.alloc(0);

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
  return result !== null && !((filter[RESET] || filter[WINDOW]) && sizeOf(result) === 0);
}

/**
 * What a filter gives to any other caller of `flush()` would be missing from its stream.
 * @param {object} filter
 */
function requireOwnFlush(filter) {
  if (users.get(filter)?.isFlushing === false)
    throw invalidState(
      'The filter is in a stream. Call flush() on that, or make it with { flush: true }',
    );
}

/** Takes one stream's chunks through its filters. The caller gives it one at a time. */
class Chain {
  /** @type {any[]} The filters as they were at the latest chunk. */
  #filters = [];
  /** @type {Window[]} By the filter's index. */
  #windows = [];
  /** @type {{ error: unknown } | undefined} Why the chain was abandoned, if it was. */
  failure;
  isFlushing = false;
  #live;
  #owner;

  /**
   * @param {readonly unknown[]} filters May change between chunks.
   * @param {Owner} owner
   */
  constructor(filters, owner) {
    this.#live = filters;
    this.#owner = owner;
  }

  /** Whether data has gone into filters, and the end has not. */
  get unfinished() {
    return this.#filters.length > 0;
  }

  /** Whether it has no filters, and has not failed. */
  get isEmpty() {
    return this.#live.length === 0 && !this.unfinished && !this.failure;
  }

  /**
   * Resolves when the chain can take the next chunk. Some may still be under way: see `drain`.
   * @param {unknown} chunk `null` for the end, which passes on every tail, or `FLUSH`.
   */
  async write(chunk) {
    if (chunk === FLUSH && !this.unfinished) return this.#requireAlive();
    if (this.#windows.length > 0 && this.#changed()) await this.drain();
    this.#adopt();
    this.isFlushing = chunk === FLUSH;
    if (chunk !== null && chunk !== FLUSH) return void (await this.#pass(0, chunk));
    for (const [index, filter] of this.#filters.entries()) {
      await this.#windows[index]?.drain();
      this.#requireAlive();
      const held = await (chunk === FLUSH ? filter.flush?.() : this.#process(filter, null));
      await this.#pass(index + 1, held ?? null);
    }
    this.isFlushing = false;
    if (chunk === null) this.#releaseFilters();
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
    if (chunk === null) this.#releaseFilters();
    return chunks;
  }

  /** Resolves when no chunk is under way. */
  async drain() {
    // In the filters' order, since each may feed the next.
    for (const window of this.#windows) await window?.drain();
  }

  /** @returns {Part[] | undefined} The filters, if Rust can run them all. */
  parts() {
    if (this.#windows.length > 0 || !this.#live.every((filter) => Object(filter)[PART])) return;
    this.#adopt();
    const parts = this.#filters.map((filter) => isBuiltIn(filter.process) && filter[PART]());
    return parts.every(Boolean) ? parts : undefined;
  }

  /**
   * Drops what is under way, and makes the filters fit for another stream.
   * @param {unknown} error
   */
  abandon(error) {
    this.failure ??= { error };
    for (const window of this.#windows) window?.abort(error);
    for (const filter of this.#filters) filter[RESET]?.();
    this.#releaseFilters();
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
    this.#releaseFilters();
    for (const filter of holders) users.set(filter, this);
    this.#filters = filters;
  }

  #releaseFilters() {
    for (const filter of this.#filters) users.delete(filter);
    this.#filters = [];
    this.#windows = [];
  }

  #requireAlive() {
    if (this.failure) throw this.failure.error;
  }

  /**
   * Gives a filter what the one before it has made, and so on down to the owner.
   * @param {number} index
   * @param {unknown} chunk
   * @returns {Promise<unknown>}
   */
  async #pass(index, chunk) {
    this.#requireAlive();
    if (index > 0 && !isOutput(this.#filters[index - 1], chunk)) return;
    const filter = this.#filters[index];
    if (!filter) return this.#owner.deliver(chunk);
    /** @param {unknown} result */
    const next = (result) => this.#pass(index + 1, result);
    if (!isBuiltIn(filter.process) || !(filter[PIECES] || filter[WINDOW]))
      return next(await this.#process(filter, chunk));
    if (filter[WINDOW]) {
      this.#windows[index] ??= filter[WINDOW](next, this.#owner.onFailure ?? ignore);
      return this.#windows[index].push(chunk);
    }
    for await (const piece of filter[PIECES](chunk)) {
      await next(piece);
      // The filter may have been reset meanwhile, and must not get the rest of this chunk.
      this.#requireAlive();
    }
  }

  /** @type {(filter: any, chunk: unknown) => unknown} */
  #process(filter, chunk) {
    const call = () => filter.process(chunk);
    return isBuiltIn(filter.process) || !this.#owner.callUser ? call() : this.#owner.callUser(call);
  }
}

module.exports = { Chain, FLUSH, checkFilter, requireOwnFlush };
