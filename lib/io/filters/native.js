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

/**
 * The state of a filter for the length of one stream.
 * @typedef {object} Session
 * @property {External} stage
 * @property {boolean} finished A native pipeline has passed on the tail. The `null` is to come.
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

/** A native filter's `() => Buffer | undefined`: the digest of the stream that has ended last. */
const DIGEST = Symbol('digest');
/** Its `flush`, which only `GzipFilter` makes public. */
const FLUSH = Symbol('flush');

/** A filter from the table in `native/core/src/filter/mod.rs`. */
class NativeFilter extends Filter {
  #mutex = new Mutex();
  #resets = 0;
  #spec;
  /** @type {Session | undefined} */
  #session;
  /** @type {External | undefined} The stage of the latest session, which outlasts it. */
  #latest;

  /** @param {import('../../tasks/filter-specs.js').FilterSpec} spec */
  constructor(spec) {
    super();
    this.#spec = spec;
    // Rust checks the spec.
    this.#begin();
  }

  /** @param {unknown} chunk */
  async process(chunk) {
    if (chunk === null)
      return asTail(
        await this.#inOrder(() => this.#end((args) => finish.run(args, 0, UNCONTROLLED))),
      );
    const bytes = chunkBytes(chunk);
    // A task copies its input when it starts, which for one that has to wait is too late.
    const input = this.#mutex.idle ? bytes : Buffer.from(bytes);
    const { output } = await this.#inOrder(() => this.#step(feed, { input, whole: true }));
    return toArrayBuffer(output);
  }

  /** @param {unknown} chunk */
  processSync(chunk) {
    this.#mutex.requireIdle('processSync');
    if (chunk === null) return asTail(this.#end((args) => finish.runHere(args)));
    const [input, session] = [chunkBytes(chunk), this.#begin()];
    try {
      return toArrayBuffer(feed.runHere({ stage: session.stage, input, whole: true }).output);
    } catch (error) {
      session.failure = { error };
      throw error;
    }
  }

  /** @param {unknown} chunk */
  async *[PIECES](chunk) {
    for (let rest = chunkBytes(chunk); rest.length > 0; ) {
      const args = { input: rest.subarray(0, CHUNK_SIZE), whole: false };
      const { output, taken } = await this.#inOrder(() => this.#step(feed, args));
      rest = rest.subarray(taken);
      yield toArrayBuffer(output);
    }
  }

  /** @returns {import('../protocol.js').Part | undefined} */
  [PART]() {
    if (this.#session?.failure) return undefined;
    return {
      mutex: this.#mutex,
      describe: () => this.#begin().stage,
      settle: (result) => {
        if (this.#session && 'error' in result) this.#session.failure = result;
        if (this.#session && 'ended' in result) this.#session.finished = result.ended;
      },
    };
  }

  [DIGEST]() {
    return this.#mutex.idle ? digest.runHere({ stage: this.#latest }) : undefined;
  }

  async [FLUSH]() {
    const step = () => (this.#session?.finished === false ? this.#step(flush, {}) : undefined);
    return asTail(await this.#inOrder(step));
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
   * @param {() => T | Promise<T>} work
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
      this.#session = { stage: this.#latest, finished: false };
    }
    if (this.#session.failure) throw this.#session.failure.error;
    return this.#session;
  }

  /**
   * Ends the session, failed or not, and finishes its stage unless a native pipeline has.
   * @type {<T>(run: (args: { stage: External }) => T) => T | undefined}
   */
  #end(run) {
    try {
      return this.#session?.finished ? undefined : run({ stage: this.#begin().stage });
    } finally {
      this.#session = undefined;
    }
  }

  /** @type {<T>(task: NativeTask<T>, args: { input?: Buffer, whole?: boolean }) => Promise<T>} */
  #step(task, args) {
    const session = this.#begin();
    const size = args.input?.length ?? 0;
    return task.run({ stage: session.stage, ...args }, size, UNCONTROLLED).catch((error) => {
      session.failure = { error };
      throw error;
    });
  }
}

markBuiltIn(NativeFilter.prototype.process);

/** @param {Buffer | undefined} bytes */
function asTail(bytes) {
  return bytes?.length ? toArrayBuffer(bytes) : null;
}

module.exports = { DIGEST, FLUSH, NativeFilter };
