'use strict';

const { toArrayBuffer } = require('../../bytes.js');
const { readControl } = require('../../calls/control.js');
const { NativeTask } = require('../../native/pool.js');
const { CHUNK_SIZE, chunkBytes } = require('../chunks.js');
const { invalidState } = require('../errors.js');
const { PART, PIECES, RESET, markStock } = require('../protocol.js');
const { Turns } = require('../turns.js');
const { Filter } = require('./filter.js');

/** @import { Arguments, Handle } from '../../native/addon.js' */
/** @import { Part } from '../protocol.js' */

/**
 * One stream's way through a filter.
 * @typedef {object} Passage
 * @property {Handle} stage
 * @property {boolean} [finished] A native pipeline has passed on the tail. The `null` is to come.
 * @property {{ error: unknown }} [failure] What follows a lost chunk would be wrong, so it fails too.
 */

/** @type {NativeTask<Handle>} */
const open = new NativeTask('filter.open');
/** @type {NativeTask<[output: Buffer, taken: number]>} */
const feed = new NativeTask('filter.feed');
/** @type {NativeTask<Buffer>} */
const finish = new NativeTask('filter.finish');
/** @type {NativeTask<Buffer | undefined>} */
const digest = new NativeTask('filter.digest');
const discard = new NativeTask('filter.discard');

/** A step is short. It is the stream that heeds a signal. */
const UNCONTROLLED = readControl({ signal: null });

/**
 * The digest of the stream that has ended last, unless another has begun. Not public.
 * @type {(filter: NativeFilter) => Buffer | undefined}
 */
let digestOf;

/** A filter from the table in `native/core/src/filter/mod.rs`. */
class NativeFilter extends Filter {
  #turns = new Turns();
  #resets = 0;
  #recipe;
  /** @type {Passage | undefined} */
  #passage;
  /** @type {Handle | undefined} */
  #latest;

  static {
    digestOf = (filter) =>
      filter.#turns.idle && filter.#latest ? digest.runHere([filter.#latest]) : undefined;
    markStock(NativeFilter.prototype.process);
  }

  /** @param {Arguments} recipe */
  constructor(recipe) {
    super();
    this.#recipe = recipe;
    // Rust checks the recipe.
    this.#begin();
  }

  /** @param {unknown} chunk */
  async process(chunk) {
    if (chunk === null) return this.#inTurn(() => this.#end());
    const bytes = chunkBytes(chunk);
    // A task copies its input when it starts, which for one that has to wait is too late.
    const input = this.#turns.idle ? bytes : Buffer.from(bytes);
    return toArrayBuffer((await this.#feed(input, true))[0]);
  }

  /** @param {unknown} chunk */
  processSync(chunk) {
    this.#turns.requireIdle('processSync');
    if (chunk === null) {
      const stage = this.#take();
      return stage ? asTail(finish.runHere([stage])) : null;
    }
    const [bytes, passage] = [chunkBytes(chunk), this.#begin()];
    try {
      return toArrayBuffer(feed.runHere([passage.stage, bytes, true])[0]);
    } catch (error) {
      passage.failure = { error };
      throw error;
    }
  }

  /** @param {unknown} chunk */
  async *[PIECES](chunk) {
    for (let rest = chunkBytes(chunk); rest.length > 0; ) {
      const [output, taken] = await this.#feed(rest.subarray(0, CHUNK_SIZE), false);
      rest = rest.subarray(taken);
      yield toArrayBuffer(output);
    }
  }

  /** @returns {Part | undefined} */
  [PART]() {
    if (this.#passage?.failure) return undefined;
    /** @type {Passage} */
    let passage;
    return {
      turns: this.#turns,
      handle: () => {
        passage = this.#begin();
        return passage.stage;
      },
      settle(result) {
        if ('error' in result) passage.failure = result;
        else passage.finished = result.ended;
      },
    };
  }

  [RESET]() {
    this.#resets++;
    if (!this.#passage) return;
    discard.runHere([this.#passage.stage]);
    this.#passage = undefined;
  }

  /**
   * A call that is still waiting at a reset belongs to the old stream, and must not start the next.
   * @template T
   * @param {() => Promise<T>} work
   */
  #inTurn(work) {
    const resets = this.#resets;
    return this.#turns.run(() => {
      if (resets !== this.#resets) throw invalidState('The filter was reset');
      return work();
    });
  }

  /** The passage that data goes into, which is a new one after an end. */
  #begin() {
    if (!this.#passage || this.#passage.finished) {
      this.#latest = open.runHere(this.#recipe);
      this.#passage = { stage: this.#latest };
    }
    if (this.#passage.failure) throw this.#passage.failure.error;
    return this.#passage;
  }

  /** Ends the passage, failed or not, and gives its stage if that is still to be finished. */
  #take() {
    try {
      return this.#passage?.finished ? undefined : this.#begin().stage;
    } finally {
      this.#passage = undefined;
    }
  }

  /**
   * @param {Buffer} bytes
   * @param {boolean} whole
   */
  #feed(bytes, whole) {
    return this.#inTurn(async () => {
      const passage = this.#begin();
      try {
        return await feed.run([passage.stage, bytes, whole], bytes.length, UNCONTROLLED);
      } catch (error) {
        passage.failure = { error };
        throw error;
      }
    });
  }

  async #end() {
    const stage = this.#take();
    return stage ? asTail(await finish.run([stage], 0, UNCONTROLLED)) : null;
  }
}

/** @param {Buffer} bytes */
function asTail(bytes) {
  return bytes.length > 0 ? toArrayBuffer(bytes) : null;
}

module.exports = { NativeFilter, digestOf };
