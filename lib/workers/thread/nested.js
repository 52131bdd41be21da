'use strict';

// A task called from a task runs on the caller's worker. Waiting for another worker could deadlock,
// with every worker waiting.

const { parentScope, throwIfAborted } = require('../../calls/control.js');
const { unwatch, watch } = require('../../calls/signals.js');
const { MAX_DELAY, clearTimeout, setTimeout } = require('../../timers.js');
const { decode } = require('../../values/decoder.js');
const { encode } = require('../../values/encoder.js');
const { isGenerator, refuseValue, streams } = require('../result.js');
const { runChunk } = require('../shared/chunk.js');
const { loadExport } = require('./modules.js');
const { Scope } = require('./scope.js');

/** @import { Control } from '../../calls/control.js' */

/**
 * A copy, as any other task would get.
 * @param {readonly unknown[]} args
 * @returns {any[]}
 */
function copy(args) {
  /** @type {unknown[]} */
  const table = [];
  return decode(encode(args, 'arguments', { link: (value) => [table.push(value) - 1] }), table);
}

class NestedScope extends Scope {
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  /** @type {(reason: unknown) => void} */
  #reject = () => {};
  #control;

  /** @param {Control} control */
  constructor(control) {
    super();
    this.#control = control;
    for (const signal of control.signals) watch(signal, this);
  }

  startClock() {
    const { timeout } = this.#control;
    if (timeout === Infinity) return;
    this.limit(timeout);
    // A timer may fire a millisecond early.
    this.#timer = setTimeout(() => this.poll(), Math.min(timeout + 2, MAX_DELAY));
  }

  /** @param {unknown} reason */
  abort(reason) {
    super.abort(reason);
    this.#reject(reason);
  }

  /**
   * Runs one stretch of the task, and rejects as soon as it is aborted.
   * @param {() => unknown} stretch
   * @returns {Promise<any>}
   */
  step(stretch) {
    return new Promise((resolve, reject) => {
      if (this.isAborted) throw this.signal.reason;
      this.#reject = reject;
      const result = new Promise((settle) => settle(parentScope.run(this, stretch)));
      result.finally(() => this.poll()).then(resolve, reject);
    });
  }

  release() {
    clearTimeout(this.#timer);
    for (const signal of this.#control.signals) unwatch(signal, this);
  }
}

/**
 * @param {AsyncGenerator | Generator} generator
 * @param {NestedScope} scope
 */
async function* relay(generator, scope) {
  try {
    for (;;) {
      const { done, value } = await scope.step(() => generator.next());
      if (done) return value;
      refuseValue(yield value);
    }
  } finally {
    scope.release();
    await generator.return(undefined);
  }
}

/** @type {typeof import('../pool.js').submit} */
async function submit({ work: { source }, isChunk }, given, control) {
  throwIfAborted(control);
  const args = copy(given);
  const scope = new NestedScope(control);
  let result;
  try {
    // Never before the call returns, as on the pool.
    const fn = await ('fn' in source ? source.fn : loadExport(source.file, source.name));
    scope.startClock();
    result = await scope.step(() => (isChunk ? runChunk(fn, args[0], args[1]) : fn(...args)));
  } finally {
    if (!isGenerator(result)) scope.release();
  }
  if (!isGenerator(result)) return result;
  const iterator = relay(result, scope);
  streams.add(iterator);
  return iterator;
}

module.exports = { submit };
