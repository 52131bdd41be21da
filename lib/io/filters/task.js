'use strict';

const { isUtf8 } = require('node:buffer');
const { checkDuration, checkFunction, checkInteger, checkOptions } = require('../../checks.js');
const { settings } = require('../../config.js');
const { invalidArgument, misuse } = require('../../errors.js');
const { threadCount } = require('../../native/threads.js');
const { task } = require('../../workers/index.js');
const { chunkBytes } = require('../chunks.js');
const { handled } = require('../deferred.js');
const { WINDOW, markBuiltIn } = require('../protocol.js');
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
  /** @type {(chunk: unknown, index: number, signal?: AbortSignal) => Promise<unknown>} */
  #start;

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
    const limit = checkDuration('timeout', timeout) ? { timeout } : {};
    /** @type {import('../../../index.js').Task<any>} */
    const run = encoding ? textTask(fn) : task(fn);
    this.#start = async (chunk, index, signal) =>
      run.with({ signal, ...limit })(encoding ? checkText(chunk) : chunk, index);
  }

  /** @param {unknown} chunk */
  async process(chunk) {
    if (chunk !== null) return this.#start(chunk, this.#index++);
    this.#index = 0;
    return null;
  }

  /**
   * Keeps several of a stream's chunks at work, and passes each result on as soon as its turn comes.
   * @param {(result: unknown) => unknown} next
   * @param {(error: unknown) => void} onFailure Hears of it even while no chunk is coming.
   * @returns {import('../protocol.js').Window}
   */
  [WINDOW](next, onFailure) {
    const room = threadCount() + settings().maxQueue;
    const width = this.#concurrency ?? Math.min(threadCount() * CHUNKS_PER_THREAD, room);
    const controller = new AbortController();
    /** @type {Promise<unknown>[]} */
    const passing = [];
    /** @type {Promise<unknown>} */
    let last = Promise.resolve();
    let index = 0;
    return {
      push: async (chunk) => {
        const result = handled(this.#start(chunk, index++, controller.signal));
        last = last.then(() => result).then(next);
        last.catch(onFailure);
        if (passing.push(last) >= width) await passing.shift();
      },
      drain: () => last,
      abort: (reason) => controller.abort(reason),
    };
  }
}

markBuiltIn(TaskFilter.prototype.process);

module.exports = { TaskFilter };
