'use strict';

// A moved request's connection to the main thread, and the outcome of its call.

const { AsyncResource } = require('node:async_hooks');
const { openChannel } = require('../../workers/thread/channel.js');
const { Notice, Step } = require('../shared/protocol.js');
const { Outgoing } = require('./outgoing.js');

/** @param {unknown[]} step Whether the call waits for its client from this step on. */
function waitsForClient([kind, method]) {
  return kind === Step.PULL || kind === Step.WATCH || method === 'flushHeaders';
}

class Link {
  isDone = false;
  /** Whether the main thread has taken the request back, and hears no steps. */
  isMuted = false;
  /** @type {{ error: unknown } | undefined} */
  #failure;
  /** @type {{ resolve: (value?: any) => void, reject: (error: unknown) => void } | undefined} */
  #outcome;
  /** @type {any[][]} Notices that came before the handlers had started. */
  #early = [];
  /** @type {((notice: any[]) => void) | undefined} */
  #listener;
  /** @type {((value: any) => void) | undefined} */
  #onSupplied;
  #channel = openChannel((notice) => this.#hear(notice));
  #outgoing = new Outgoing(
    (steps, moved) => this.#channel.send(steps, moved),
    (error) => this.fail(error),
  );
  linker = this.#channel.linker;

  /**
   * Leaves a load out of the call's timeout. Else a slow view engine might never get loaded.
   * @template T
   * @param {() => Promise<T>} load
   */
  async whileLoading(load) {
    this.#channel.setLoading?.(true);
    const loaded = await load();
    this.#channel.setLoading?.(false);
    return loaded;
  }

  findChange() {
    return this.#channel.findChange();
  }

  /** @param {any[]} notice */
  #hear(notice) {
    if (notice[0] === Notice.SUPPLIED) this.#onSupplied?.(notice[1]);
    else if (this.#listener) this.#listener(notice);
    else this.#early.push(notice);
  }

  /** @param {(notice: any[]) => void} listener */
  listen(listener) {
    this.#listener = listener;
    if (!this.isMuted) this.#outgoing.start();
    for (const notice of this.#early.splice(0)) listener(notice);
  }

  /**
   * @param {() => void} listener
   * @returns {() => void} The same, in the present async context.
   */
  bind(listener) {
    return AsyncResource.bind(listener);
  }

  /**
   * Fetches something that this worker has not had before.
   * @param {unknown[]} step
   * @param {AbortSignal} signal The main thread answers no call that was aborted.
   * @returns {Promise<any>}
   */
  ask(step, signal) {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason));
      this.#onSupplied = resolve;
      this.#channel.send([step]);
    });
  }

  /** @type {Outgoing['take']} */
  take(step, moved) {
    if (this.isMuted) return;
    if (this.isDone) return this.#reportLateStep(step);
    if (waitsForClient(step)) this.#channel.detach();
    this.#outgoing.take(step, moved);
  }

  /** @type {Outgoing['write']} */
  write(chunk, encoding, size) {
    if (this.isMuted || this.isDone) return;
    this.#channel.detach();
    this.#outgoing.write(chunk, encoding, size);
  }

  flush() {
    if (!this.isMuted) this.#outgoing.flush();
  }

  /**
   * Calls `next` on the main thread. The value goes alone, so that if it cannot cross, only it is lost.
   * @param {unknown} value
   * @param {boolean} isRouters
   */
  next(value, isRouters) {
    this.flush();
    if (this.isMuted) return;
    try {
      this.#channel.send([[Step.NEXT, value, isRouters]]);
    } catch (error) {
      this.#channel.send([[Step.NEXT, error, isRouters]]);
    }
  }

  /** @param {unknown[]} step */
  #reportLateStep([kind]) {
    if (kind === Step.SET_HEAD) this.#warn('its answer is dropped');
  }

  /** @param {any} value What `next` was called with when the call was over. */
  reportLate(value) {
    if (value instanceof Error) this.#warn(`it failed: ${value.message}`, value.stack);
    else this.#warn('its call of next() is dropped');
  }

  /**
   * @param {string} what
   * @param {string} [detail]
   */
  #warn(what, detail) {
    if (this.isMuted) return;
    const message = `A moved route went on when its request was over, and ${what}`;
    process.emitWarning(message, { code: 'NEXUS_ROUTE_LATE_FAILURE', detail });
  }

  mute() {
    this.isMuted = true;
  }

  /** Ends the call, after what is still to be sent. */
  end() {
    if (this.isDone) return;
    this.flush();
    this.isDone = true;
    if (!this.#failure) this.#outcome?.resolve();
  }

  /** @param {unknown} error Ends the call with it, and sends nothing more. */
  fail(error) {
    if (this.isDone) return;
    this.isDone = true;
    this.isMuted = true;
    this.#failure = { error };
    this.#outcome?.reject(error);
  }

  /** What the task returns. A request that is over by now needs no promise. */
  outcome() {
    if (this.#failure) throw this.#failure.error;
    if (this.isDone) return undefined;
    return new Promise((resolve, reject) => {
      this.#outcome = { resolve, reject };
    });
  }
}

module.exports = { Link };
