'use strict';

const { invalidArgument } = require('../../errors.js');
const { sizeOf, snapshot } = require('../chunks.js');
const { handled, ignore } = require('../deferred.js');
const { toSink } = require('../devices/node-streams.js');
const { invalidState, withPeerErrorsHandled } = require('../errors.js');
const { Chain, FLUSH } = require('../filters/chain.js');
const { ABANDON, BRANCH, COMPLETE, PUT, markBuiltIn } = require('../protocol.js');
const { Mutex } = require('../mutex.js');
const { FilteredStream } = require('./filtered.js');
const { abandon, branchOf, isComplete, put } = require('../targets.js');

class WritableStream extends FilteredStream {
  #mutex = new Mutex();
  #chain;
  /** The bytes of the write that holds the mutex. */
  #written = 0;
  #lastFailed = false;
  /** @type {Promise<unknown> | undefined} */
  #closing;
  /** @type {{ error: unknown } | undefined} Why data was lost after `close()` had been called. */
  #loss;

  /** @param {unknown} sink */
  constructor(sink) {
    /** @type {unknown[]} */
    const filters = [];
    // Asking for the mutex stops a native run.
    super(toSink(sink), filters, () => this.#mutex.idle || this.#mutex.run(() => {}));
    this.#chain = new Chain(filters, {
      deliver: async (chunk) => this.#count(chunk, await put(this.device, chunk)),
    });
    this.device.on?.('error', (/** @type {unknown} */ error) => this.emit('error', error));
  }

  /** @param {unknown} chunk */
  write(chunk) {
    return withPeerErrorsHandled(async () => this[PUT](snapshot(chunk)));
  }

  /** @param {unknown} chunk */
  writeSync(chunk) {
    this.#check(chunk);
    this.#mutex.requireIdle('writeSync');
    if (typeof this.device.writeSync !== 'function') {
      throw invalidArgument('The sink', 'one with a writeSync() method', this.device);
    }
    this.#written = 0;
    this.#lastFailed = true;
    for (const each of this.#chain.writeSync(chunk)) this.#count(each, this.device.writeSync(each));
    if (chunk === null) this.device.writeSync(null);
    this.#lastFailed = false;
    return this.#written;
  }

  flush() {
    return withPeerErrorsHandled(async () => this[PUT](FLUSH));
  }

  /** Ends the data first if filters may be holding some, which would otherwise be lost. */
  close() {
    this.#closing ??= withPeerErrorsHandled(() => this.#mutex.run(() => this.#close()));
    return this.#closing;
  }

  /** @param {unknown} chunk */
  [PUT](chunk) {
    this.#check(chunk);
    return this.#mutex.run(() => this.#write(chunk));
  }

  get [COMPLETE]() {
    return this.#chain.isEmpty && this.#mutex.idle && isComplete(this.device);
  }

  /** @returns {import('../protocol.js').Branch | undefined} */
  [BRANCH]() {
    const rest = !this.#closing && this.#mutex.idle && branchOf(this.device);
    const stages = rest && !rest.stream && this.#chain.parts();
    if (!rest || !stages) return undefined;
    /** @param {import('../../native/pipeline.js').Result} result */
    const settle = (result) => 'error' in result && this.#lose(result.error);
    return { stages, sink: rest.sink, stream: { mutex: this.#mutex, settle } };
  }

  /** @param {unknown} error */
  [ABANDON](error) {
    // What its filters held is gone, so whatever came after would be wrong.
    if (this.#chain.unfinished) {
      this.#chain.abandon(error);
      this.#lose(error);
    }
    return abandon(this.device, error);
  }

  /** @param {unknown} chunk */
  #check(chunk) {
    if (this.#closing) throw invalidState('The stream is closed');
    if (chunk === undefined) throw invalidArgument('The chunk', 'a value, or null to end', chunk);
  }

  async #close() {
    // A write or a flow has reported such a loss, so nobody has to watch for it here.
    if (this.#loss && this.#closing) handled(this.#closing);
    else if (this.#chain.unfinished && !this.#lastFailed) await this.#write(null).catch(ignore);
    const loss = this.#loss;
    if (loss || this.#lastFailed)
      await this[ABANDON](loss?.error ?? invalidState('The last write failed'));
    const result = await this.device.close?.();
    if (loss) throw loss.error;
    return result;
  }

  /** @param {unknown} chunk It may be `FLUSH`. */
  async #write(chunk) {
    this.#written = 0;
    this.#lastFailed = true;
    try {
      await this.#chain.write(chunk);
      await (chunk === null ? put(this.device, null) : this.#chain.drain());
    } catch (error) {
      this.#lose(error);
      throw error;
    }
    this.#lastFailed = false;
    return this.#written;
  }

  /** @param {unknown} error */
  #lose(error) {
    if (this.#closing) this.#loss ??= { error };
  }

  /**
   * @param {unknown} chunk
   * @param {unknown} answer The sink's, which a user's may not give.
   */
  #count(chunk, answer) {
    this.#written += typeof answer === 'number' ? answer : (sizeOf(chunk) ?? 0);
  }
}

markBuiltIn(WritableStream.prototype.write);

module.exports = { WritableStream };
