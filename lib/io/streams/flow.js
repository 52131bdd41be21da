'use strict';

const { unwatch, watch } = require('../../calls/signals.js');
const { hasListeners } = require('../../emitter.js');
const { sizeOf, snapshot } = require('../chunks.js');
const { deferred, ignore } = require('../deferred.js');
const { invalidState } = require('../errors.js');
const { Chain } = require('../filters/chain.js');
const { isPeers } = require('../peer-errors.js');
const { SOURCE, isStock } = require('../protocol.js');
const { drive } = require('./drivers.js');
const { abandon, branchOf, put } = require('./targets.js');

/** @import { Deferred } from '../deferred.js' */
/** @import { Route } from '../protocol.js' */
/** @import { Consumer } from '../pump.js' */
/** @import { FilteredStream } from './filtered.js' */

/**
 * The flowing side of a ReadableStream: it takes a device's chunks through the filters to the
 * listeners and the pipes, and settles the promise of `resume()`.
 * @implements {Consumer}
 */
class Flow {
  /** @type {Set<any[]>} The targets of each `pipe()`. */
  pipes = new Set();
  /** Data has begun to flow, and has neither ended nor failed. */
  active = false;
  /**
   * Takes the output in place of the listeners and pipes, during a `read()`.
   * @type {((chunk: unknown) => void) | undefined}
   */
  collect;
  /** @type {Deferred<any> | undefined} */
  #done;
  /** @type {{ promise: Promise<any>, pipes: Set<any[]> } | undefined} */
  #ended;
  /**
   * Chunks were lost with it, so it lasts until the source is rewound.
   * @type {{ error: unknown, tidied: Promise<unknown> } | undefined}
   */
  #failure;
  /** @type {{ error: unknown } | undefined} */
  #announced;
  /** @type {Promise<unknown>[]} */
  #fileWrites = [];
  /** @type {Promise<void> | undefined} */
  #resetting;
  /** @type {Chain | undefined} The source has ended, and this chain is passing on its tails. */
  #ending;
  #bytes = 0;
  /** @type {number | undefined} */
  #total;
  #stream;
  #signals;

  /**
   * @param {FilteredStream} stream
   * @param {readonly AbortSignal[]} signals
   */
  constructor(stream, signals) {
    this.#stream = stream;
    this.#signals = signals;
    this.chain = this.#newChain();
    this.driver = drive(stream.device, this);
    this.#startCounting();
    stream.device.on?.('error', (/** @type {unknown} */ error) => this.abort(error));
  }

  /** @returns {Promise<any>} */
  resume() {
    if (this.#resetting) return this.#resetting.then(() => this.resume());
    if (this.#failure && !this.#done) return Promise.reject(this.#failure.error);
    const ended = this.#ended;
    if (ended && [...this.pipes].every((pipe) => ended.pipes.has(pipe))) return ended.promise;
    if (ended) return Promise.reject(invalidState('The source has ended. Call reset() first'));

    if (!this.active && this.#stream.device.type === 'pull') this.#startCounting();
    this.#done ??= deferred();
    const { promise } = this.#done;
    if (this.#failure || this.#ending === this.chain) return promise;
    this.#activate();
    const aborted = this.#signals.find((signal) => signal.aborted);
    if (aborted) this.driver.fail(aborted.reason);
    else this.driver.resume();
    return promise;
  }

  reset() {
    const reset = this.driver.reset();
    const forget = () => {
      this.#resetting = undefined;
    };
    this.#resetting = reset.then(forget, forget);
    return reset;
  }

  /**
   * Fails the flow from outside. If there is none, it only tells the listeners.
   * @param {unknown} error
   */
  abort(error) {
    if (this.active) this.driver.fail(error);
    else if (!this.#failure) this.announce(error);
  }

  /**
   * Emits an error once, by however many ways it comes.
   * @param {unknown} error
   */
  announce(error) {
    if (this.#announced && this.#announced.error === error) return;
    this.#announced = { error };
    this.#stream.emit('error', error);
  }

  /** Resolves when Rust has let go, and the files have what was sent to them. */
  async settle() {
    await this.driver.interrupt();
    await Promise.allSettled(this.#fileWrites);
  }

  /** @param {unknown} chunk */
  async data(chunk) {
    if (this.#failure) throw this.#failure.error;
    this.#activate();
    const [chain, size] = [this.chain, sizeOf(chunk) ?? 0];
    await chain.write(chunk);
    if (chain === this.chain) this.advance(size);
  }

  /** @returns {Route | undefined} */
  route() {
    if (this.#failure || hasListeners(this.#stream, 'data')) return undefined;
    const branches = this.#targets().map(branchOf);
    const stages = branches.every((branch) => branch !== undefined) && this.chain.parts();
    if (stages) this.#activate();
    return stages ? { stages, branches } : undefined;
  }

  /** @param {number} bytes */
  advance(bytes) {
    this.#bytes += bytes;
    if (!hasListeners(this.#stream, 'progress')) return;
    const done = this.#bytes;
    const total = this.#total === undefined ? undefined : Math.max(this.#total, done);
    this.#stream.emit('progress', { done, total }).catch((error) => this.abort(error));
  }

  /** @param {Error} [farewell] */
  async end(farewell) {
    if (this.#failure) throw this.#failure.error;
    this.#activate();
    const { chain } = this;
    if (this.#bytes === 0) this.advance(0);
    const pipes = new Set(this.pipes);
    const overtaken = () => chain !== this.chain || this.#failure !== undefined;
    this.#ending = chain;
    try {
      await chain.write(null);
      if (!overtaken()) await Promise.all(this.#targets().map((target) => put(target, null)));
    } catch (error) {
      if (chain === this.chain) throw error;
    }
    if (this.#failure) throw /** @type {{ error: unknown }} */ (this.#failure).error;
    if (overtaken()) return;
    this.#ending = undefined;

    // It is whole, so an `end` listener may close the stream or start it again.
    const done = this.#done ?? deferred();
    if (!this.#done) done.promise.catch(ignore);
    this.#done = undefined;
    this.#deactivate();
    if (this.#stream.device.type === 'pull') this.pipes.clear();
    else this.#ended = { promise: done.promise, pipes };
    await this.#stream.emit('end').then(
      () => (farewell ? this.#reject(done, farewell, false) : done.resolve(this.#stream)),
      (error) => this.#reject(done, error, false),
    );
  }

  /**
   * @param {unknown} error
   * @param {boolean} deliberate
   */
  fail(error, deliberate) {
    if (this.#ended) return undefined;
    this.#failure ??= { error, tidied: this.#tidy(error, deliberate) };
    return this.#failure.tidied;
  }

  rest() {
    this.#done?.resolve(this.#stream);
    this.#done = undefined;
  }

  restart() {
    this.chain.abandon(invalidState('The stream was reset'));
    this.chain = this.#newChain();
    this.#ended = undefined;
    this.#failure = undefined;
    this.#announced = undefined;
    this.#startCounting();
  }

  /**
   * @param {unknown} error
   * @param {boolean} deliberate
   */
  async #tidy(error, deliberate) {
    this.#deactivate();
    this.chain.abandon(error);
    await Promise.all(this.#targets().map((target) => abandon(target, error)));
    const done = this.#done;
    this.#done = undefined;
    this.#reject(done, error, deliberate);
    return hasListeners(this.#stream, 'error');
  }

  /**
   * @param {Deferred<any> | undefined} done
   * @param {unknown} error
   * @param {boolean} deliberate
   */
  #reject(done, error, deliberate) {
    // A program that closed the stream, or listens for errors, need not watch the promise too.
    const handled = deliberate || hasListeners(this.#stream, 'error') || isPeers(error);
    if (handled) done?.promise.catch(ignore);
    if (!deliberate) this.announce(error);
    done?.reject(error);
  }

  #activate() {
    if (this.active) return;
    this.active = true;
    for (const signal of this.#signals) watch(signal, this);
  }

  #deactivate() {
    this.active = false;
    for (const signal of this.#signals) unwatch(signal, this);
  }

  #startCounting() {
    this.#bytes = 0;
    this.#total = this.#stream.device[SOURCE]?.()?.remaining?.();
  }

  #targets() {
    const targets = [];
    for (const pipe of this.pipes) targets.push(...pipe);
    return targets;
  }

  #newChain() {
    /** @type {Chain} */
    const chain = new Chain(
      this.#stream.filters,
      (chunk) => (this.collect ? this.collect(chunk) : this.#deliver(chunk, chain)),
      (error) => chain === this.chain && this.active && this.abort(error),
    );
    return chain;
  }

  /**
   * @param {unknown} chunk
   * @param {Chain} chain
   */
  async #deliver(chunk, chain) {
    // One chunk of the device's may become many, and a pause holds those back too.
    for (let pause = this.driver.paused(); pause; pause = this.driver.paused()) await pause;
    if (chain !== this.chain || this.#failure) return;
    const targets = this.#targets();
    // A listener may change or transfer its chunk while the targets are still writing theirs.
    const listened = hasListeners(this.#stream, 'data');
    const own = listened && targets.length > 0 ? snapshot(chunk) : chunk;
    const writes = targets.map((target) => put(target, chunk));
    this.#fileWrites = writes.filter((_, index) => isStock(targets[index].write));
    await Promise.all([...writes, listened && this.#stream.emit('data', own)]);
  }
}

module.exports = { Flow };
