'use strict';

// The reading end of a generator that runs on a worker.

const { refuseValue, streams } = require('./result.js');
const { STREAM_WINDOW } = require('./shared/protocol.js');

/**
 * @typedef {object} Producer
 * @property {(items: number) => void} credit Lets the generator make more.
 * @property {() => void} stop Asks it to return.
 * @property {(awaited: boolean) => void} setAwaited Whether someone is waiting for it.
 */

/** @typedef {{ resolve: (step: IteratorResult<unknown>) => void, reject: (reason: unknown) => void }} Reader */

/** A generator that nobody can read any more would hold its worker's memory for good. */
const abandoned = new FinalizationRegistry((/** @type {Stream} */ stream) =>
  stream.stop().catch(() => {}),
);

class Stream {
  /** @type {unknown[]} */
  #items = [];
  /** @type {Reader[]} */
  #readers = [];
  /** @type {{ succeeded: boolean, outcome: unknown } | undefined} */
  #end;
  #isStopped = false;
  #taken = 0;
  #producer;

  /** @param {Producer} producer */
  constructor(producer) {
    this.#producer = producer;
    producer.setAwaited(false);
  }

  /** The object for the user. Nothing of ours holds on to it. */
  iterator() {
    const iterator = {
      next: async (/** @type {unknown} */ value) => {
        refuseValue(value);
        // Using the iterator afterwards keeps it from being collected under a waiting reader.
        return this.#next().finally(() => streams.has(iterator));
      },
      return: async (/** @type {unknown} */ value) => {
        await this.stop();
        return { done: true, value };
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
    streams.add(iterator);
    abandoned.register(iterator, this);
    return iterator;
  }

  /** @param {unknown} item */
  push(item) {
    if (!this.#isStopped) this.#items.push(item);
    this.#deliver();
  }

  /**
   * @param {boolean} succeeded
   * @param {unknown} outcome
   */
  end(succeeded, outcome) {
    this.#end = { succeeded, outcome };
    this.#deliver();
  }

  /** Drops the items not yet read. */
  discard() {
    this.#items.length = 0;
  }

  /** Resolves once the generator's `finally` blocks have run. */
  async stop() {
    this.discard();
    // An error that lay ahead is one that the generator would not have reached inline.
    if (this.#end) this.#end = { succeeded: true, outcome: undefined };
    else if (!this.#isStopped) this.#producer.stop();
    this.#isStopped = true;
    await this.#next();
  }

  /** @returns {Promise<IteratorResult<unknown>>} */
  #next() {
    return new Promise((resolve, reject) => {
      this.#readers.push({ resolve, reject });
      this.#deliver();
    });
  }

  #deliver() {
    while (this.#readers.length > 0 && (this.#items.length > 0 || this.#end)) {
      const reader = /** @type {Reader} */ (this.#readers.shift());
      if (this.#items.length > 0) {
        reader.resolve({ done: false, value: this.#items.shift() });
        if (++this.#taken % (STREAM_WINDOW / 2) === 0 && !this.#end)
          this.#producer.credit(STREAM_WINDOW / 2);
      } else if (this.#end) {
        if (this.#end.succeeded) reader.resolve({ done: true, value: this.#end.outcome });
        else reader.reject(this.#end.outcome);
        this.#end = { succeeded: true, outcome: undefined };
      }
    }
    if (!this.#end) this.#producer.setAwaited(this.#readers.length > 0);
  }
}

module.exports = { Stream };
