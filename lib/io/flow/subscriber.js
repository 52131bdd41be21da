'use strict';

const { hasListeners } = require('../../emitter.js');
const { all, deferred, handled, ignore } = require('../deferred.js');
const { isPeerError } = require('../errors.js');

/** @import { EventEmitter } from '../../emitter.js' */
/** @import { Deferred } from '../deferred.js' */
/** @import { Flow } from './flow.js' */

/** Shows a flow to the program, as the events of a device or a stream and the promise of `resume()`. */
class Subscriber {
  /** @type {Deferred<any> | undefined} The outcome of the flow, if the program is waiting for it. */
  result;
  /** @type {Promise<any> | undefined} The outcome of the last flow that reached its end. */
  ended;
  /** @type {{ error: unknown } | undefined} The last error that was emitted. */
  announced;
  /** Lets a flow that is closing go on without the `data` listeners that are at work. */
  stopWaiting = ignore;
  /** @type {Promise<unknown> | undefined} Those listeners. Later events still wait for them. */
  #backlog;

  /**
   * @param {Flow} flow
   * @param {EventEmitter} emitter
   */
  constructor(flow, emitter) {
    this.flow = flow;
    this.emitter = emitter;
  }

  /** Gives the promise for the outcome of the flow. */
  wait() {
    this.result ??= deferred();
    return this.result.promise;
  }

  takeResult() {
    const { result } = this;
    this.result = undefined;
    return result;
  }

  resolve() {
    this.takeResult()?.resolve(this.emitter);
  }

  /**
   * @param {Deferred<any> | undefined} result
   * @param {unknown} error
   * @param {boolean} [deliberate] The program asked for it, so there is no `error` event.
   */
  reject(result, error, deliberate = false) {
    // A program that closed the stream, or listens for errors, need not watch the promise too.
    const heard = (this === this.flow.device ? [this, ...this.flow.outputs] : [this]).some((each) =>
      hasListeners(each.emitter, 'error'),
    );
    if (result && (deliberate || heard || isPeerError(error))) handled(result.promise);
    if (!deliberate) this.announce(error);
    result?.reject(error);
  }

  /** @param {unknown} error It is emitted once, by however many ways it comes. */
  announce(error) {
    if (this.announced && this.announced.error === error) return;
    this.announced = { error };
    this.emitter.emit('error', error);
  }

  /** @param {unknown[]} args */
  emitData(...args) {
    const heard = this.#emit('data', args);
    if (!heard || !this.flow.source.graceful) return heard;
    return new Promise((resolve, reject) => {
      heard.then(resolve, reject);
      this.stopWaiting = () => {
        this.#backlog = heard;
        resolve(undefined);
      };
      if (this.flow.closing) this.stopWaiting();
    });
  }

  /**
   * Emits `end`, and then settles the promise. It gives a promise only if it has to wait.
   * @param {Error | undefined} hangUp The error that follows the end when a peer has hung up.
   * @param {() => void} onFailure Called if the promise is rejected.
   * @param {Promise<unknown>} [others] The promise waits for these too.
   */
  end(hangUp, onFailure, others) {
    const isAwaited = this.result !== undefined;
    this.ended = this.wait();
    const result = /** @type {Deferred<any>} */ (this.takeResult());
    /** @param {unknown} error */
    const reject = (error) => {
      if (!isAwaited) handled(result.promise);
      onFailure();
      this.reject(result, error);
    };
    const settle = () => (hangUp ? reject(hangUp) : result.resolve(this.emitter));
    const heard = all([this.#emit('end', []), others]);
    return heard ? heard.then(settle, reject) : void settle();
  }

  /** @type {(event: string, args: unknown[]) => Promise<unknown> | undefined} */
  #emit(event, args) {
    const [backlog, { emitter }] = [this.#backlog, this];
    this.#backlog = undefined;
    if (backlog) return backlog.then(() => emitter.emit(event, ...args));
    return hasListeners(emitter, event) ? emitter.emit(event, ...args) : undefined;
  }
}

module.exports = { Subscriber };
