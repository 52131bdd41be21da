'use strict';

const { checkBoolean, checkFunction, checkInteger, checkOptions } = require('./checks.js');
const { invalidArgument } = require('./errors.js');

/** @typedef {(...args: any[]) => unknown} Listener */
/** @typedef {{ listener: Listener, call: Listener, remaining: number }} Registration */

/**
 * Makes a listener run on the workers. They are a layer above, so the entry point hands this in.
 * @type {(listener: Listener) => Listener}
 */
let toTask;

/** @param {typeof toTask} wrap */
function enableParallelListeners(wrap) {
  toTask = wrap;
}

/**
 * For this package's own subclasses; not public.
 * @type {(emitter: EventEmitter, event: string) => boolean}
 */
let hasListeners;

/** @param {unknown} event */
function checkEvent(event) {
  if (typeof event !== 'string') throw invalidArgument('The event name', 'a string', event);
}

class EventEmitter {
  /**
   * A list is replaced and never changed, so that an emit under way keeps the one it began with.
   * The map is made for the first listener, since most devices of a request never get one.
   * @type {Map<string, readonly Registration[]> | undefined}
   */
  #lists;
  #parallel;

  static {
    hasListeners = (emitter, event) => emitter.#lists?.has(event) ?? false;
  }

  /** @param {{ parallel?: boolean }} [options] */
  constructor(options) {
    // A subclass without a constructor passes on whatever it was given.
    const { parallel = false } = typeof options === 'object' ? checkOptions(options) : {};
    this.#parallel = checkBoolean('parallel', parallel);
  }

  /**
   * @param {string} event
   * @param {Listener} listener
   */
  on(event, listener) {
    this.many(event, listener, Infinity);
  }

  /**
   * @param {string} event
   * @param {Listener} listener
   */
  once(event, listener) {
    this.many(event, listener, 1);
  }

  /**
   * Every listener is added through here.
   * @param {string} event
   * @param {Listener} listener
   * @param {number} times
   */
  many(event, listener, times) {
    checkEvent(event);
    checkFunction('listener', listener);
    const remaining = checkInteger('times', times, 1, Infinity);
    const call = this.#parallel ? toTask(listener) : listener;
    this.#lists ??= new Map();
    this.#lists.set(event, [...(this.#lists.get(event) ?? []), { listener, call, remaining }]);
  }

  /**
   * @param {string} event
   * @param {Listener} listener
   */
  off(event, listener) {
    checkEvent(event);
    checkFunction('listener', listener);
    this.#keep(event, (registration) => registration.listener !== listener);
  }

  /** @param {string} event */
  allOff(event) {
    checkEvent(event);
    this.#lists?.delete(event);
  }

  /**
   * @param {string} event
   * @param {unknown[]} args
   */
  emit(event, ...args) {
    return Promise.all(this.#callAll(event, args));
  }

  /**
   * @param {string} event
   * @param {unknown[]} args
   */
  emitSettled(event, ...args) {
    return Promise.allSettled(this.#callAll(event, args));
  }

  /**
   * @param {string} event
   * @param {unknown[]} args
   */
  #callAll(event, args) {
    checkEvent(event);
    const list = this.#lists?.get(event) ?? [];
    // Spent listeners go first, so that one which emits again is not called again.
    let spent = false;
    for (const registration of list) spent = --registration.remaining === 0 || spent;
    if (spent) this.#keep(event, ({ remaining }) => remaining > 0);
    return list.map(({ call }) => {
      try {
        return call(...args);
      } catch (error) {
        return Promise.reject(error);
      }
    });
  }

  /**
   * @param {string} event
   * @param {(registration: Registration) => boolean} isKept
   */
  #keep(event, isKept) {
    const kept = this.#lists?.get(event)?.filter(isKept);
    if (kept?.length) this.#lists?.set(event, kept);
    else this.#lists?.delete(event);
  }
}

module.exports = { EventEmitter, enableParallelListeners, hasListeners };
