'use strict';

const { readControl, timeoutError } = require('../calls/control.js');
const { isNoRoom } = require('../calls/ledger.js');
const { checkFunction, checkOptions } = require('../checks.js');
const { NexusError, invalidArgument } = require('../errors.js');
const { now } = require('../timers.js');
const { requestFor } = require('../workers/index.js');
const { defaultPool } = require('../workers/pool.js');
const { inGroup } = require('./group.js');

/** @import { MapOptions } from '../../index.js' */
/** @import { Pool } from '../workers/pool.js' */

/** Chunks aim at this many milliseconds: long beside a call's cost, short beside a user's patience. */
const TARGET = 10;
const MAX_GROWTH = 8;
const CAP_GROWTH = 1.05;
/** Encoding a chunk holds the event loop, and this keeps that short. */
const MAX_ITEMS = 8192;
/** A second chunk a thread is there when the first ends, however busy the event loop is. */
const CHUNKS_PER_THREAD = 2;

/** Hands out ranges of indexes, sized by how long the last ones took. */
class Chunker {
  /** @type {[start: number, end: number][]} Lowest last. */
  #ranges;
  #left;
  #size = 1;
  #mostItems = MAX_ITEMS;
  #lanes;

  /**
   * @param {number} total
   * @param {number} lanes
   */
  constructor(total, lanes) {
    this.#ranges = total > 0 ? [[0, total]] : [];
    this.#left = total;
    this.#lanes = lanes;
  }

  /** @returns {[start: number, end: number] | undefined} */
  take() {
    const range = this.#ranges.pop();
    if (!range) return undefined;
    // Chunks shrink towards the end, so that the workers finish together.
    const size = Math.min(this.#size, Math.ceil(this.#left / this.#lanes));
    const [start, end] = [range[0], Math.min(range[1], range[0] + size)];
    if (end < range[1]) this.#ranges.push([end, range[1]]);
    this.#left -= end - start;
    return [start, end];
  }

  /**
   * @param {[start: number, end: number]} range
   * @param {number} done How many of its items were done.
   * @param {number} milliseconds
   */
  learn([start, end], done, milliseconds) {
    this.#mostItems = Math.min(this.#mostItems * CAP_GROWTH, MAX_ITEMS);
    const fitting = Math.floor((done * TARGET) / Math.max(milliseconds, 0.001));
    this.#size = Math.max(1, Math.min(fitting, done * MAX_GROWTH, Math.floor(this.#mostItems)));
    if (start + done === end) return;
    this.#ranges.push([start + done, end]);
    this.#left += end - start - done;
  }

  /** @param {[start: number, end: number]} range One for which the queue had no room. */
  putBack([start, end]) {
    this.#ranges.push([start, end]);
    this.#left += end - start;
    // The cap grows back slowly, since the lack of room may have been other calls' doing.
    this.#mostItems = Math.ceil((end - start) / 2);
    this.#size = Math.min(this.#size, this.#mostItems);
  }
}

/**
 * Makes an error about a chunk speak of the user's items.
 * @param {unknown} error
 * @param {number} start
 */
function renumber(error, start) {
  if (!(error instanceof NexusError)) return error;
  const inChunk = /^(argument|result)s?\[0\]\[(\d+)\]/;
  const message = error.message.replace(
    inChunk,
    (_, side, index) => `${side === 'result' ? 'results' : 'items'}[${start + Number(index)}]`,
  );
  return message === error.message ? error : new NexusError(error.code, message);
}

/**
 * @param {Pool | undefined} on
 * @param {Iterable<unknown>} iterable
 * @param {Function} fn
 * @param {MapOptions} [given]
 */
async function mapOn(on, iterable, fn, given) {
  if (typeof iterable?.[Symbol.iterator] !== 'function')
    throw invalidArgument('items', 'an iterable', iterable);
  const { onProgress, ...options } = checkOptions(given, ['signal', 'timeout', 'onProgress']);
  if (onProgress !== undefined) checkFunction('onProgress', onProgress);
  const request = { ...requestFor(fn, on), isChunk: true };
  const pool = request.pool ?? defaultPool;
  const { threads, ledger } = pool;
  const items = Array.isArray(iterable) ? iterable.slice() : [...iterable];
  const results = new Array(items.length);
  const lanes = Math.min(threads * CHUNKS_PER_THREAD, threads + pool.settings().maxQueue);
  const chunker = new Chunker(items.length, lanes);

  /** @type {Parameters<typeof inGroup<any[]>>[1]} */
  const runAll = (launch, timeout) =>
    new Promise((resolve, reject) => {
      let done = 0;
      let running = 0;
      let hasFailed = false;
      /** The timeout is for the whole, and counts the time during which some chunk was running. */
      let used = 0;
      let lastEnd = 0;

      /** @param {[start: number, end: number]} range */
      async function runRange(range) {
        const [start, end] = range;
        const left = timeout - used;
        if (left <= 0) throw timeoutError(timeout);
        const outcome = await launch(request, [items.slice(start, end), start], left).catch(
          (error) => {
            // A smaller chunk may fit, and the end of another makes room.
            if (isNoRoom(error) && (end - start > 1 || running > 1)) return undefined;
            if (isNoRoom(error)) ledger.count('refused');
            throw error?.code === 'ERR_NEXUS_TIMEOUT' &&
              error.message === timeoutError(left).message
              ? timeoutError(timeout)
              : renumber(error, start);
          },
        );
        if (hasFailed) return;
        if (!outcome) {
          chunker.putBack(range);
          if (--running === 0) advance(1);
          return;
        }
        const [chunk, milliseconds] = outcome;
        used += Math.min(milliseconds, now() - lastEnd);
        lastEnd = now();
        for (let index = 0; index < chunk.length; index++) results[start + index] = chunk[index];
        chunker.learn(range, chunk.length, milliseconds);
        done += chunk.length;
        running--;
        Promise.resolve(onProgress?.(done, items.length)).catch(reject);
        advance();
      }

      function advance(width = lanes) {
        if (done === items.length) return resolve(results);
        while (running < width) {
          const range = chunker.take();
          if (!range) return;
          running++;
          runRange(range).catch((error) => {
            hasFailed = true;
            reject(error);
          });
        }
      }
      advance();
    });
  return ledger.holdOpen(readControl({ signal: null }), () => inGroup(options, runAll));
}

/** @type {typeof import('../../index.js').map} */
const map = (iterable, fn, options) => mapOn(undefined, iterable, fn, options);

module.exports = { map, mapOn };
