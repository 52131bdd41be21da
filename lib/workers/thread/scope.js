'use strict';

const { timeoutError } = require('../../calls/control.js');
const { now } = require('../../timers.js');
const { readMail } = require('./line.js');

const { get: readAborted } =
  Object.getOwnPropertyDescriptor(AbortSignal.prototype, 'aborted') ?? {};
const { get: readReason } = Object.getOwnPropertyDescriptor(AbortSignal.prototype, 'reason') ?? {};

/** One running task's cancellation. It is what `Nexus.current` reads. */
class Scope {
  isAborted = false;
  /** @type {unknown} */
  #reason;
  /** @type {AbortController | undefined} */
  #controller;
  #timeout = Infinity;
  #deadline = Infinity;

  /**
   * Made on demand, since few tasks ask and it costs more than the rest of a call. Reading it looks
   * for news first, which is how it works in a loop that never yields.
   */
  get signal() {
    if (this.#controller) return this.#controller.signal;
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    /** @param {Function | undefined} read */
    const fresh = (read) => () => {
      this.poll();
      return read?.call(signal);
    };
    if (this.isAborted) this.#controller.abort(this.#reason);
    return Object.defineProperties(signal, {
      aborted: { get: fresh(readAborted) },
      reason: { get: fresh(readReason) },
      throwIfAborted: { value: fresh(AbortSignal.prototype.throwIfAborted) },
    });
  }

  /** @param {number} timeout For a nested task, whose timer cannot fire while it runs. */
  limit(timeout) {
    this.#timeout = timeout;
    this.#deadline = now() + timeout;
  }

  poll() {
    readMail();
    if (this.#deadline !== Infinity && now() > this.#deadline)
      this.abort(timeoutError(this.#timeout));
  }

  /** @param {unknown} reason */
  abort(reason) {
    if (this.isAborted) return;
    this.isAborted = true;
    this.#deadline = Infinity;
    this.#reason = reason;
    this.#controller?.abort(reason);
  }
}

module.exports = { Scope };
