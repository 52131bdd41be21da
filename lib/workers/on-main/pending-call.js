'use strict';

// The caller's end of one call through a handle. Its promise knows whether anyone awaits it, so that
// a failed call that nobody does is a warning and not the end of the thread.

const { NexusError, misuse } = require('../../errors.js');
const { setImmediate } = require('../../timers.js');
const { reviveHandle } = require('../../values/handles.js');
const { PROBES } = require('../index.js');
const { Reply } = require('../shared/protocol.js');
const { titleOf } = require('./handle.js');
const { WHOLE_QUERY } = require('./request.js');
const { WARN } = require('./targets.js');

/** These are asked of any promise or result, and are never a step in building a query. */
const NOT_STEPS = new Set([
  ...PROBES,
  'next',
  'throw',
  'return',
  'cancel',
  'pipe',
  'length',
  'domain',
]);

const CALL = Symbol('call');
const ignore = () => {};

/** @extends {Promise<unknown>} `await` calls the `then` of a subclass, and passes a plain promise's by. */
class ObservedPromise extends Promise {
  /** @type {PendingCall | undefined} */
  [CALL];

  static get [Symbol.species]() {
    return Promise;
  }

  /** @type {Promise<unknown>['then']} */
  // biome-ignore lint/suspicious/noThenProperty: it is a promise
  then(onFulfilled, onRejected) {
    if (this[CALL]) this[CALL].isObserved = true;
    return super.then(onFulfilled, onRejected);
  }
}

// A method that promises lack, such as `where`, means that the caller is building a query.
const refuseSteps = new Proxy(Object.create(Promise.prototype), {
  get(target, key, receiver) {
    if (typeof key === 'symbol' || key in target || NOT_STEPS.has(key))
      return Reflect.get(target, key, receiver);
    return () => receiver[CALL].refuseStep(key);
  },
});
Object.setPrototypeOf(ObservedPromise.prototype, refuseSteps);

class PendingCall {
  isObserved = false;
  /** Whether the caller went on to build a query from the result. That query must never run. */
  isChained = false;
  /** @type {(value: unknown) => void} */
  #resolve = ignore;
  /** @type {(reason: unknown) => void} */
  #reject = ignore;
  #isAborted = false;
  #path;

  /** @param {readonly string[]} path */
  constructor(path) {
    this.#path = path;
    this.promise = new ObservedPromise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    this.promise[CALL] = this;
  }

  /** @param {string} step */
  refuseStep(step) {
    this.isChained = true;
    throw misuse(
      `Calling ${titleOf(this.#path)} gives a promise, which has no method "${step}". ${WHOLE_QUERY}`,
    );
  }

  /** @param {unknown} reason */
  abort(reason) {
    this.#isAborted = true;
    this.#fail(reason);
  }

  /**
   * @param {number} kind A `Reply`.
   * @param {any} value
   */
  settle(kind, value) {
    if (kind === Reply.RETURNED) return this.#resolve(value);
    if (kind === Reply.UNSENDABLE) {
      const advice = `If it is a query builder or a live object, keep it there. ${WHOLE_QUERY}`;
      const isOurs = value?.code === 'ERR_NEXUS_UNCLONEABLE';
      return this.#fail(isOurs ? new NexusError(value.code, `${value.message}. ${advice}`) : value);
    }
    this.#fail(value);
    // The caller may attach its handler a little after the call.
    if (!this.#isAborted)
      setImmediate(() => this.isObserved || this.isChained || this.#warn(value));
  }

  /** @param {unknown} reason */
  #fail(reason) {
    Promise.prototype.then.call(this.promise, undefined, ignore);
    this.#reject(reason);
  }

  /** @param {any} error */
  #warn(error) {
    const warn = reviveHandle(WARN, []);
    warn(titleOf(this.#path), String(error?.message ?? error), error?.stack).catch(ignore);
  }
}

module.exports = { PendingCall };
