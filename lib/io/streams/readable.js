'use strict';

const { readControl } = require('../../calls/control.js');
const { checkOptions } = require('../../checks.js');
const { deferred } = require('../deferred.js');
const { toSink, toSource } = require('../devices/node-streams.js');
const { closedEarly, invalidState } = require('../errors.js');
const { SOURCE } = require('../protocol.js');
const { FilteredStream } = require('./filtered.js');
const { Flow } = require('./flow.js');
const { Reads } = require('./reads.js');

/** @import { Deferred } from '../deferred.js' */

class ReadableStream extends FilteredStream {
  #flow;
  #reads;

  /**
   * @param {unknown} source
   * @param {{ signal?: AbortSignal | null }} [options]
   */
  constructor(source, options) {
    const { signals } = readControl(checkOptions(options, ['signal']));
    super(toSource(source), () => this.#flow.driver.interrupt());
    this.#flow = new Flow(this, signals);
    this.#reads = new Reads(this, this.#flow);
  }

  get eof() {
    return Boolean(this.device.eof) && this.#reads.held.length === 0;
  }

  /** @type {FilteredStream['many']} */
  many(event, listener, times) {
    super.many(event, listener, times);
    if (event === 'data') this.#flow.driver.interrupt();
  }

  /** @returns {Promise<this>} */
  resume() {
    if (this.#reads.turns.idle) return this.#flow.resume();
    return Promise.reject(invalidState('The stream is being read. Await read() first'));
  }

  async pause() {
    const result = await this.#flow.driver.pause();
    await this.#flow.settle();
    return result;
  }

  reset() {
    return this.#flow.reset();
  }

  /** @param {number} [length] */
  read(length) {
    return this.#reads.read(length);
  }

  /** @param {number} [length] */
  readSync(length) {
    return this.#reads.readSync(length);
  }

  /**
   * @param {unknown[]} targets
   * @returns {any}
   */
  pipe(...targets) {
    const flow = this.#flow;
    const pipe = targets.map(toSink);
    flow.pipes.add(pipe);
    flow.driver.interrupt();
    if (this.device.type === 'pull') return this.resume();

    const disconnect = async () => {
      flow.pipes.delete(pipe);
      await flow.settle();
    };
    // V8 puts a function literal that is assigned to a property straight into the old generation,
    // and the whole stream would follow it there.
    /** @param {'then' | 'catch' | 'finally'} name */
    const forward =
      (name) =>
      (/** @type {any[]} */ ...handlers) =>
        Reflect.apply(Promise.prototype[name], this.resume(), handlers);
    for (const name of /** @type {const} */ (['then', 'catch', 'finally'])) {
      /** @type {any} */ (disconnect)[name] = forward(name);
    }
    return disconnect;
  }

  async close() {
    const flow = this.#flow;
    if (flow.active && this.#source()?.farewell) return this.device.close();
    if (flow.active) await flow.driver.fail(closedEarly(), true);
    // Filters that `read()` left in mid-stream become free for another.
    else
      await this.#reads.turns.run(() => flow.chain.abandon(invalidState('The stream is closed')));
    return this.device.close?.();
  }

  /** Leaving the loop early closes the stream. */
  async *[Symbol.asyncIterator]() {
    /** @type {{ chunk: unknown, taken: Deferred<void> } | undefined} */
    let offer;
    let news = deferred();
    let over = false;
    /** @param {unknown} chunk */
    const listener = (chunk) => {
      offer = { chunk, taken: deferred() };
      news.resolve();
      return offer.taken.promise;
    };
    const onOver = () => {
      over = true;
      news.resolve();
    };
    this.on('data', listener);
    const outcome = this.resume();
    outcome.then(onOver, onOver);
    try {
      for (await news.promise; !over; await news.promise) {
        news = deferred();
        yield offer?.chunk;
        offer?.taken.resolve();
      }
      // A loop over a socket ends where its data does.
      await outcome.catch((error) => {
        if (error !== this.#source()?.farewell?.()) throw error;
      });
    } finally {
      this.off('data', listener);
      if (!over) await this.close();
      offer?.taken.resolve();
    }
  }

  /** @returns {import('../pump.js').Source | undefined} */
  #source() {
    return this.device[SOURCE]?.();
  }
}

module.exports = { ReadableStream };
