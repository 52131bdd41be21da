'use strict';

// Something that can be called on a worker. The parser, the inspector and the pool load with the first task.

const { types } = require('node:util');
const { readControl } = require('../calls/control.js');
const { MovingMean } = require('../calls/durations.js');
const { defaultPool } = require('./pool.js');
const { asResult } = require('./result.js');
require('./root-context.js');

/** @import { CallOptions } from '../../index.js' */
/** @import { Kind } from '../calls/call.js' */
/** @import { Control } from '../calls/control.js' */
/** @import { Closure } from '../capture/closure.js' */
/** @import { Source } from '../capture/recipes.js' */
/** @import { CallChannel } from './call-channel.js' */
/** @import { Pool } from './pool.js' */
/** @import { Semaphore } from './semaphore.js' */

/**
 * All of a call but its arguments.
 * @typedef {object} Request
 * @property {Work} work
 * @property {CallOptions} options
 * @property {Pool | undefined} [pool] Without one, the call is the default pool's.
 * @property {string | undefined} [name] The name that the user gave the task.
 * @property {Semaphore | undefined} [semaphore] It enforces the task's `concurrency`.
 * @property {number | undefined} [urgency]
 * @property {readonly unknown[] | undefined} [moved] See `transfer.js`.
 * @property {CallChannel} [channel]
 * @property {boolean} [isChunk] See `Flag.CHUNK`.
 * @property {boolean} [isWarmUp] See `Flag.WARM_UP`.
 * @property {boolean} [isRelayed] Its caller is in another process, so a stack trace here is no use.
 */

let isPrepared = false;

/**
 * Loads what a first call needs as soon as the first task is made. That is mostly while the app
 * starts, when no request is waiting.
 * @param {Function} fn
 */
function prepare(fn) {
  require('./dispatcher.js');
  isPrepared = require('../capture/prepare.js').prepareCapture(fn);
}

class Work {
  /** The time for which its calls have lately kept a thread busy. */
  threadTime = new MovingMean();
  /** @type {{ name: string | undefined, kind: Kind } | undefined} The labels of its latest call. */
  named;
  /** @type {Closure | undefined} */
  #closure;

  /** @param {Source} source */
  constructor(source) {
    this.source = source;
    this.isGenerator = 'fn' in source && types.isGeneratorFunction(source.fn);
    if (!isPrepared && 'fn' in source && !defaultPool.isLocal) prepare(source.fn);
  }

  /** The name of its function or its export. */
  get name() {
    return 'fn' in this.source ? this.source.fn.name : this.source.name;
  }

  /** Captures on the first call that succeeds in doing so. */
  closure() {
    this.#closure ??= new (require('../capture/closure.js').Closure)(this.source);
    return this.#closure;
  }
}

/**
 * @param {Request} request
 * @param {readonly unknown[]} args
 * @param {Control} [group] Holds as well as the request's own options, and in place of an inherited
 *   signal, which the group watches.
 */
function start(request, args, group) {
  const { pool = defaultPool, options } = request;
  try {
    if (!group) return asResult(pool.submit(request, args, readControl(options)));
    const { signal, timeout } = options;
    const signals = signal ? [...group.signals, ...readControl({ signal }).signals] : group.signals;
    const own = readControl({ signal: null, timeout });
    return pool.submit(request, args, {
      signals,
      timeout: Math.min(own.timeout, group.timeout),
      caller: own.caller,
      isPaced: request.isChunk,
    });
  } catch (error) {
    return asResult(Promise.reject(error));
  }
}

module.exports = { Work, start };
