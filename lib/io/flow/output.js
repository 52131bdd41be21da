'use strict';

const { AsyncLocalStorage } = require('node:async_hooks');
const { unwatch, watch } = require('../../calls/signals.js');
const { hasListeners } = require('../../emitter.js');
const { CHUNK_SIZE, sizeOf, snapshot } = require('../chunks.js');
const { all } = require('../deferred.js');
const { invalidState } = require('../errors.js');
const { Chain } = require('../filters/chain.js');
const { isBuiltIn } = require('../protocol.js');
const { abandon, branchOf, callsUserCode, isComplete, put } = require('../targets.js');
const { Subscriber } = require('./subscriber.js');

/** @type {AsyncLocalStorage<{ caller?: Output }>} Set during a socket's calls of a user's filter or sink. */
const userCall = new AsyncLocalStorage();

/** A ReadableStream's part in a flow: it takes chunks through the filters to the listeners and pipes. */
class Output extends Subscriber {
  /** @type {readonly { target: any }[]} Replaced and never changed. A target may be in it twice. */
  #pipes = [];
  /** A pipe has come since the filters were last given their end. */
  hasLatePipe = false;
  /** @type {((chunk: unknown) => void) | undefined} Takes the chunks during a `read()`. */
  collect;
  /** @type {Promise<unknown>[]} The latest chunk's writes that no user's code can hold up. */
  #writes = [];
  #bytes = 0;
  /** @type {number | undefined} */
  #total;
  #filters;
  #signals;

  /**
   * @param {import('./flow.js').Flow} flow
   * @param {import('../../emitter.js').EventEmitter} stream
   * @param {readonly unknown[]} filters
   * @param {readonly AbortSignal[]} signals
   */
  constructor(flow, stream, filters, signals) {
    super(flow, stream);
    this.#filters = filters;
    this.#signals = signals;
    this.chain = this.#newChain();
    this.#startCounting();
  }

  /** An HTTP client holds on to a chunk for as long as it stalls, so a response gets small ones. */
  get chunkSize() {
    const sinks = this.#pipes.map(({ target }) => target.device ?? target);
    return sinks.some((sink) => sink.headersSent !== undefined) ? CHUNK_SIZE / 8 : CHUNK_SIZE;
  }

  /** @param {boolean} active */
  setActive(active) {
    if (active && this.flow.reusable) this.#startCounting();
    for (const signal of this.#signals) {
      if (!active) unwatch(signal, this);
      else if (signal.aborted) queueMicrotask(() => this.flow.fail(signal.reason));
      else watch(signal, this);
    }
  }

  /** @param {unknown} error It fails the flow, or is only emitted if there is none. */
  abort(error) {
    if (this.flow.active) this.flow.fail(error);
    else if (this.flow.state !== 'failing' && !this.chain.failure) this.announce(error);
  }

  /** @param {unknown[]} targets Gives a function that disconnects them. */
  pipe(targets) {
    const added = targets.map((target) => ({ target }));
    this.#pipes = [...this.#pipes, ...added];
    this.hasLatePipe = true;
    this.flow.interrupt();
    return async () => {
      this.#pipes = this.#pipes.filter((pipe) => !added.includes(pipe));
      await this.drain();
    };
  }

  /** Resolves when Rust has let go, and our own sinks have what was sent to them. */
  async drain() {
    await this.flow.interrupt();
    await Promise.allSettled(this.#writes);
  }

  /** @param {unknown} chunk */
  async write(chunk) {
    const [chain, size] = [this.chain, sizeOf(chunk) ?? 0];
    await chain.write(chunk);
    if (this.#isCurrent(chain)) this.advance(size);
  }

  /** Gives the filters and the targets, unless JavaScript has to see the chunks. */
  route() {
    if (hasListeners(this.emitter, 'data')) return undefined;
    const branches = this.#pipes.map(({ target }) => branchOf(target));
    const stages = branches.every((branch) => branch !== undefined) && this.chain.parts();
    return stages ? { stages, branches } : undefined;
  }

  /** @param {number} bytes How many more have been read from the source. */
  advance(bytes) {
    this.#bytes += bytes;
    if (!hasListeners(this.emitter, 'progress')) return;
    const done = this.#bytes;
    const total = this.#total === undefined ? undefined : Math.max(this.#total, done);
    this.emitter.emit('progress', { done, total }).catch((error) => this.abort(error));
  }

  /** Passes on the filters' tails, and then ends the targets. */
  async finish() {
    const { chain } = this;
    if (this.#bytes === 0) this.advance(0);
    this.hasLatePipe = false;
    if (!chain.isEmpty) await chain.write(null);
    if (!this.#isCurrent(chain)) return;
    await all(this.#pipes.map(({ target }) => !isComplete(target) && this.#put(target, null)));
    if (this.flow.reusable && this.#isCurrent(chain)) this.#pipes = [];
  }

  /** @param {unknown} error Chunks were lost with it, so it lasts until the source is rewound. */
  abandon(error) {
    this.chain.abandon(error);
    return Promise.all(this.#pipes.map(({ target }) => abandon(target, error)));
  }

  restart() {
    this.chain.abandon(invalidState('The stream was reset'));
    this.chain = this.#newChain();
    this.announced = undefined;
    this.#startCounting();
  }

  /** Whether the running code belongs to a filter or a sink that this output is waiting for. */
  isCalling() {
    return userCall.getStore()?.caller === this;
  }

  /** @param {() => unknown} call Of a user's filter or sink. */
  async #callUser(call) {
    if (!this.flow.source.graceful) return call();
    /** @type {{ caller?: Output }} */
    const store = { caller: this };
    try {
      return await userCall.run(store, call);
    } finally {
      store.caller = undefined;
    }
  }

  /** @type {typeof put} */
  #put(target, chunk) {
    const write = () => put(target, chunk);
    return this.flow.source.graceful && callsUserCode(target) ? this.#callUser(write) : write();
  }

  /** @param {Chain} chain */
  #isCurrent(chain) {
    return chain === this.chain && this.flow.delivering;
  }

  #startCounting() {
    this.#bytes = 0;
    this.#total = this.flow.source.remaining?.();
  }

  #newChain() {
    /** @type {Chain} */
    const chain = new Chain(this.#filters, {
      deliver: (chunk) => (this.collect ? this.collect(chunk) : this.#deliver(chunk, chain)),
      onFailure: (error) => this.#isCurrent(chain) && this.flow.fail(error),
      callUser: (call) => this.#callUser(call),
    });
    return chain;
  }

  /**
   * @param {unknown} chunk
   * @param {Chain} chain
   */
  async #deliver(chunk, chain) {
    // One chunk of the source may become many, and a pause holds those back too.
    for (let pause = this.flow.paused(); pause; pause = this.flow.paused()) await pause;
    if (!this.#isCurrent(chain)) return;
    const pipes = this.#pipes;
    // A listener may change or transfer its chunk while the targets are still writing theirs.
    const own = pipes.length > 0 && hasListeners(this.emitter, 'data') ? snapshot(chunk) : chunk;
    const writes = pipes.map(({ target }) => this.#put(target, chunk));
    this.#writes = writes.filter((_, index) => isBuiltIn(pipes[index].target.write));
    await all([...writes, this.emitData(own)]);
  }
}

module.exports = { Output };
