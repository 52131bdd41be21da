'use strict';

const { invalidArgument } = require('../../errors.js');
const { sizeOf, snapshot } = require('../chunks.js');
const { toSink } = require('../devices/node-streams.js');
const { invalidState } = require('../errors.js');
const { Chain } = require('../filters/chain.js');
const { sparePeers } = require('../peer-errors.js');
const { ABANDON, BRANCH, PUT, markStock } = require('../protocol.js');
const { Turns } = require('../turns.js');
const { FilteredStream } = require('./filtered.js');
const { abandon, branchOf, put } = require('./targets.js');

class WritableStream extends FilteredStream {
  #turns = new Turns();
  #chain = new Chain(this.filters, async (chunk) =>
    this.#count(chunk, await put(this.device, chunk)),
  );
  /** By the write that has the turn. */
  #written = 0;
  #lastFailed = false;
  /** @type {Promise<unknown> | undefined} */
  #closing;

  static {
    markStock(WritableStream.prototype.write);
  }

  /** @param {unknown} sink */
  constructor(sink) {
    // Asking for a turn recalls a native run.
    super(toSink(sink), () => this.#turns.idle || this.#turns.run(() => {}));
    this.device.on?.('error', (/** @type {unknown} */ error) => this.emit('error', error));
  }

  /** @param {unknown} chunk */
  write(chunk) {
    return sparePeers(async () => this[PUT](snapshot(chunk)));
  }

  /** @param {unknown} chunk */
  writeSync(chunk) {
    this.#check(chunk);
    this.#turns.requireIdle('writeSync');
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

  /** Ends the data first if filters may be holding some, which would otherwise be lost. */
  close() {
    this.#closing ??= this.#turns.run(async () => {
      try {
        if (this.#chain.unfinished && !this.#lastFailed) await this.#write(null);
      } catch (error) {
        await this[ABANDON](error);
        await this.device.close?.();
        throw error;
      }
      if (this.#lastFailed) await this[ABANDON](invalidState('The last write failed'));
      return this.device.close?.();
    });
    return this.#closing;
  }

  /** @param {unknown} chunk */
  async [PUT](chunk) {
    this.#check(chunk);
    return this.#turns.run(() => this.#write(chunk));
  }

  /** @returns {import('../protocol.js').Branch | undefined} */
  [BRANCH]() {
    const rest = !this.#closing && this.#turns.idle && branchOf(this.device);
    const stages = rest && !rest.turns && this.#chain.parts();
    return rest && stages ? { stages, sink: rest.sink, turns: this.#turns } : undefined;
  }

  /** @param {unknown} error */
  [ABANDON](error) {
    // What its filters held is gone, so whatever came after would be wrong.
    if (this.#chain.unfinished) this.#chain.abandon(error);
    return abandon(this.device, error);
  }

  /** @param {unknown} chunk */
  #check(chunk) {
    if (this.#closing) throw invalidState('The stream is closed');
    if (chunk === undefined) throw invalidArgument('The chunk', 'a value, or null to end', chunk);
  }

  /** @param {unknown} chunk */
  async #write(chunk) {
    this.#written = 0;
    this.#lastFailed = true;
    await this.#chain.write(chunk);
    await (chunk === null ? put(this.device, null) : this.#chain.drain());
    this.#lastFailed = false;
    return this.#written;
  }

  /**
   * @param {unknown} chunk
   * @param {unknown} answer The sink's, which a user's may not give.
   */
  #count(chunk, answer) {
    this.#written += typeof answer === 'number' ? answer : (sizeOf(chunk) ?? 0);
  }
}

module.exports = { WritableStream };
