'use strict';

const { readControl } = require('../../calls/control.js');
const { checkOptions } = require('../../checks.js');
const { deferred, handled } = require('../deferred.js');
const { toSink, toSource } = require('../devices/node-streams.js');
const { closedEarly, invalidState } = require('../errors.js');
const { Output } = require('../flow/output.js');
const { controlsOf } = require('../flow/sources.js');
const { FLOW, isBuiltIn } = require('../protocol.js');
const { FilteredStream } = require('./filtered.js');
const { Reads } = require('./reads.js');

class ReadableStream extends FilteredStream {
  #controls;
  #flow;
  #output;
  #closed = false;
  #reads;

  /**
   * @param {unknown} source
   * @param {{ signal?: AbortSignal | null }} [options]
   */
  constructor(source, options) {
    const { signals } = readControl(checkOptions(options, ['signal']));
    /** @type {unknown[]} */
    const filters = [];
    super(toSource(source), filters, () => this.#flow.interrupt());
    this.#controls = controlsOf(this.device);
    this.#flow = this.#controls[FLOW];
    this.#output = new Output(this.#flow, this, filters, signals);
    this.#reads = new Reads(this, this.#output);
    this.#flow.subscribe(this.#output);
    if (this.#flow.device) return;
    this.device.on?.('error', (/** @type {unknown} */ error) => this.#output.abort(error));
  }

  get eof() {
    return Boolean(this.device.eof) && this.#reads.held.length === 0;
  }

  /** @type {FilteredStream['many']} */
  many(event, listener, times) {
    super.many(event, listener, times);
    if (event === 'data') this.#flow.interrupt();
  }

  /** @returns {Promise<this>} */
  resume() {
    const [flow, output] = [this.#flow, this.#output];
    if (!this.#reads.mutex.idle) {
      return Promise.reject(invalidState('The stream is being read. Await read() first'));
    }
    if (flow.state === 'ended' && output.ended) {
      return output.hasLatePipe ? Promise.reject(hasEnded()) : output.ended;
    }
    const { failure } = output.chain;
    if (failure && !output.result && !flow.rewinding) return Promise.reject(failure.error);
    if (this.#closed && !flow.active && !output.result)
      return Promise.reject(invalidState('The stream is closed'));
    const promise = output.wait();
    const isClosed = flow.device && !flow.active && flow.state !== 'failing' && !this.device.ready;
    if (isClosed || flow.state === 'ended') {
      const error = isClosed
        ? (flow.source.hangUp?.() ?? invalidState('The device is closed'))
        : hasEnded();
      handled(output.abandon(error)).then(() => output.reject(output.takeResult(), error));
    } else if (isBuiltIn(this.#controls.resume)) flow.resume();
    else handled(Promise.resolve(this.#controls.resume()));
    return promise;
  }

  async pause() {
    const result = await this.#controls.pause();
    await this.#output.drain();
    return result;
  }

  reset() {
    return this.#controls.reset();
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
    const disconnect = this.#output.pipe(targets.map(toSink));
    if (this.device.type === 'pull') return this.resume();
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

  close() {
    this.#closed = true;
    const flow = this.#flow;
    const stopped = flow.source.graceful ? flow.close() : flow.fail(closedEarly(), true);
    /** @type {Promise<unknown>} */
    const closed = Promise.resolve(stopped).then(
      () => this.#closeDevice(),
      // The flow has reported this error too, so nobody has to watch for it here.
      (error) => {
        handled(closed);
        return this.#closeDevice().then(() => Promise.reject(error));
      },
    );
    return closed;
  }

  /** Leaving the loop early closes the stream. */
  async *[Symbol.asyncIterator]() {
    /** @type {{ chunk: unknown, taken: import('../deferred.js').Deferred<void> } | undefined} */
    let offer;
    let changed = deferred();
    let settled = false;
    /** @param {unknown} chunk */
    const listener = (chunk) => {
      offer = { chunk, taken: deferred() };
      changed.resolve();
      return offer.taken.promise;
    };
    const onSettled = () => {
      settled = true;
      changed.resolve();
    };
    this.on('data', listener);
    const outcome = this.resume();
    outcome.then(onSettled, onSettled);
    try {
      for (await changed.promise; !settled; await changed.promise) {
        changed = deferred();
        yield offer?.chunk;
        offer?.taken.resolve();
      }
      // A loop over a socket ends where its data does.
      await outcome.catch((error) => {
        if (error !== this.#flow.source.hangUp?.()) throw error;
      });
    } finally {
      this.off('data', listener);
      const closed = settled || this.close();
      offer?.taken.resolve();
      await closed;
    }
  }

  async #closeDevice() {
    // Filters that `read()` left in mid-stream become free for another stream.
    if (!this.#reads.mutex.idle) await this.#reads.mutex.run(() => {});
    if (!this.#flow.active) {
      this.#output.chain.abandon(invalidState('The stream is closed'));
      this.#flow.unsubscribe(this.#output);
    }
    return this.device.close?.();
  }
}

function hasEnded() {
  return invalidState('The source has ended. Call reset() first');
}

module.exports = { ReadableStream };
