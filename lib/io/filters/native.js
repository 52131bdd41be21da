'use strict';

const { toArrayBuffer } = require('../../bytes.js');
const { readControl } = require('../../calls/control.js');
const { NativeTask } = require('../../native/pool.js');
const { CHUNK_SIZE, chunkBytes } = require('../chunks.js');
const { invalidState } = require('../errors.js');
const { PART, PIECES, RESET, markBuiltIn } = require('../protocol.js');
const { Mutex } = require('../mutex.js');
const { Filter } = require('./filter.js');

/** @import { External } from '../../native/addon.js' */
/** @import { Part } from '../protocol.js' */

/**
 * The state of a filter for the length of one stream.
 * @typedef {object} Session
 * @property {External} stage
 * @property {boolean} [finished] A native pipeline has passed on the tail. The `null` is to come.
 * @property {{ error: unknown }} [failure] What follows a lost chunk would be wrong, so it fails too.
 */

/** @type {NativeTask<External>} */
const open = new NativeTask('filter.open');
/** @type {NativeTask<{ output: Buffer, taken: number }>} */
const feed = new NativeTask('filter.feed');
/** @type {NativeTask<Buffer>} */
const finish = new NativeTask('filter.finish');
/** @type {NativeTask<Buffer | undefined>} */
const digest = new NativeTask('filter.digest');
/** @type {NativeTask<Buffer>} */
const flush = new NativeTask('filter.flush');
const discard = new NativeTask('filter.discard');

/** A step is short. It is the stream that heeds a signal. */
const UNCONTROLLED = readControl({ signal: null });

/**
 * The digest of the stream that has ended last, unless another has begun. Not public.
 * @type {(filter: NativeFilter) => Buffer | undefined}
 */
let digestOf;
/** @type {(filter: NativeFilter) => Promise<ArrayBuffer | null>} Only `GzipFilter` makes it public. */
let flushOf;

/** A filter from the table in `native/core/src/filter/mod.rs`. */
class NativeFilter extends Filter {
  #mutex = new Mutex();
  #resets = 0;
  #spec;
  /** @type {Session | undefined} */
  #session;
  /** @type {External | undefined} */
  #latest;

  static {
    digestOf = (filter) =>
      filter.#mutex.idle && filter.#latest ? digest.runHere({ stage: filter.#latest }) : undefined;
    flushOf = (filter) => filter.#inOrder(() => filter.#flush());
    markBuiltIn(NativeFilter.prototype.process);
  }

  /** @param {import('../../tasks/filter-specs.js').FilterSpec} spec */
  constructor(spec) {
    super();
    this.#spec = spec;
    // Rust checks the spec.
    this.#begin();
  }

  /** @param {unknown} chunk */
  async process(chunk) {
    if (chunk === null) return this.#inOrder(() => this.#end());
    const bytes = chunkBytes(chunk);
    // A task copies its input when it starts, which for one that has to wait is too late.
    const input = this.#mutex.idle ? bytes : Buffer.from(bytes);
    return toArrayBuffer((await this.#feed(input, true)).output);
  }

  /** @param {unknown} chunk */
  processSync(chunk) {
    this.#mutex.requireIdle('processSync');
    if (chunk === null) {
      const stage = this.#take();
      return stage ? asTail(finish.runHere({ stage })) : null;
    }
    const [bytes, session] = [chunkBytes(chunk), this.#begin()];
    try {
      return toArrayBuffer(
        feed.runHere({ stage: session.stage, input: bytes, whole: true }).output,
      );
    } catch (error) {
      session.failure = { error };
      throw error;
    }
  }

  /** @param {unknown} chunk */
  async *[PIECES](chunk) {
    for (let rest = chunkBytes(chunk); rest.length > 0; ) {
      const { output, taken } = await this.#feed(rest.subarray(0, CHUNK_SIZE), false);
      rest = rest.subarray(taken);
      yield toArrayBuffer(output);
    }
  }

  /** @returns {Part | undefined} */
  [PART]() {
    if (this.#session?.failure) return undefined;
    /** @type {Session} */
    let session;
    return {
      mutex: this.#mutex,
      describe: () => {
        session = this.#begin();
        return session.stage;
      },
      settle(result) {
        if ('error' in result) session.failure = result;
        else session.finished = result.ended;
      },
    };
  }

  [RESET]() {
    this.#resets++;
    if (!this.#session) return;
    discard.runHere({ stage: this.#session.stage });
    this.#session = undefined;
  }

  /**
   * A call that is still waiting at a reset belongs to the old stream, and must not start the next.
   * @template T
   * @param {() => Promise<T>} work
   */
  #inOrder(work) {
    const resets = this.#resets;
    return this.#mutex.run(() => {
      if (resets !== this.#resets) throw invalidState('The filter was reset');
      return work();
    });
  }

  /** The session that data goes into, which is a new one after an end. */
  #begin() {
    if (!this.#session || this.#session.finished) {
      this.#latest = open.runHere(this.#spec);
      this.#session = { stage: this.#latest };
    }
    if (this.#session.failure) throw this.#session.failure.error;
    return this.#session;
  }

  /** Ends the session, failed or not, and gives its stage if that is still to be finished. */
  #take() {
    try {
      return this.#session?.finished ? undefined : this.#begin().stage;
    } finally {
      this.#session = undefined;
    }
  }

  /**
   * @param {Buffer} bytes
   * @param {boolean} whole
   */
  #feed(bytes, whole) {
    return this.#inOrder(() =>
      this.#step((stage) => feed.run({ stage, input: bytes, whole }, bytes.length, UNCONTROLLED)),
    );
  }

  async #flush() {
    if (!this.#session || this.#session.finished) return null;
    return asTail(await this.#step((stage) => flush.run({ stage }, 0, UNCONTROLLED)));
  }

  /** @type {<T>(task: (stage: External) => Promise<T>) => Promise<T>} */
  #step(task) {
    const session = this.#begin();
    return task(session.stage).catch((error) => {
      session.failure = { error };
      throw error;
    });
  }

  async #end() {
    const stage = this.#take();
    return stage ? asTail(await finish.run({ stage }, 0, UNCONTROLLED)) : null;
  }
}

/** @param {Buffer} bytes */
function asTail(bytes) {
  return bytes.length > 0 ? toArrayBuffer(bytes) : null;
}

module.exports = { NativeFilter, digestOf, flushOf };
