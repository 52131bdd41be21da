'use strict';

const { isUtf8 } = require('node:buffer');
const { checkDuration, checkFunction, checkInteger, checkOptions } = require('../../checks.js');
const { settings } = require('../../config.js');
const { invalidArgument, misuse } = require('../../errors.js');
const { threadCount } = require('../../native/threads.js');
const { task } = require('../../workers/index.js');
const { chunkBytes } = require('../chunks.js');
const { PARALLEL, markBuiltIn } = require('../protocol.js');
const { Filter } = require('./filter.js');

/** @typedef {(chunk: any, index: number) => unknown} Stage */

/** A second chunk a thread is there when the first ends, however busy the event loop is. */
const CHUNKS_PER_THREAD = 2;

/**
 * A task that decodes and encodes around `fn`, so that neither happens on the event loop.
 * @param {Stage} fn
 */
function textTask(fn) {
  return task(
    async (/** @type {Buffer | string} */ chunk, /** @type {number} */ index) => {
      const result = await fn(chunk.toString(), index);
      return typeof result === 'string' ? new TextEncoder().encode(result).buffer : result;
    },
    { scope: { fn } },
  );
}

/**
 * Each worker decodes by itself, so a character that two chunks share would be lost unnoticed.
 * @param {unknown} chunk
 */
function checkText(chunk) {
  const text = typeof chunk === 'string' ? chunk : chunkBytes(chunk);
  if (typeof text === 'string' || isUtf8(text)) return text;
  const message =
    'A chunk is not whole UTF-8. Put a LineFilter before the TaskFilter, and an ' +
    'EncodingConversionFilter if the text may be malformed or in another encoding';
  throw misuse(message);
}

class TaskFilter extends Filter {
  /** For calls of `process`. A stream counts its own chunks. */
  #index = 0;
  #concurrency;
  #timeout;
  #decodes;
  /** @type {import('../../../index.js').Task<any>} */
  #task;

  static {
    markBuiltIn(TaskFilter.prototype.process);
  }

  /**
   * @param {Stage} fn
   * @param {{ encoding?: string, concurrency?: number, timeout?: number }} [options]
   */
  constructor(fn, options) {
    super();
    const known = ['encoding', 'concurrency', 'timeout'];
    const { encoding, concurrency, timeout = 0 } = checkOptions(options, known);
    if (encoding !== undefined && (typeof encoding !== 'string' || !/^utf-?8$/i.test(encoding))) {
      throw invalidArgument('encoding', "'utf8'", encoding);
    }
    if (/Generator/.test(checkFunction('fn', fn).constructor.name)) {
      throw invalidArgument('fn', 'a function that returns a chunk, and no generator', fn);
    }
    this.#concurrency =
      concurrency === undefined ? undefined : checkInteger('concurrency', concurrency, 1, 1024);
    this.#timeout = checkDuration('timeout', timeout) || undefined;
    this.#decodes = encoding !== undefined;
    this.#task = this.#decodes ? textTask(fn) : task(fn);
  }

  /** @param {unknown} chunk */
  async process(chunk) {
    if (chunk !== null) return this.#start(chunk, this.#index++, undefined);
    this.#index = 0;
    return null;
  }

  /** @returns {import('./window.js').Parallel} */
  [PARALLEL]() {
    const room = threadCount() + settings().maxQueue;
    return {
      width: this.#concurrency ?? Math.min(threadCount() * CHUNKS_PER_THREAD, room),
      start: (chunk, index, signal) => this.#start(chunk, index, signal),
    };
  }

  /**
   * @param {unknown} chunk
   * @param {number} index
   * @param {AbortSignal | undefined} signal
   */
  async #start(chunk, index, signal) {
    const options = this.#timeout ? { signal, timeout: this.#timeout } : { signal };
    return this.#task.with(options)(this.#decodes ? checkText(chunk) : chunk, index);
  }
}

module.exports = { TaskFilter };
