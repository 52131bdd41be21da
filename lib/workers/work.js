'use strict';

// Something that can be called on a worker. The parser, the inspector and the pool load on first use.

const { types } = require('node:util');
const { readControl } = require('../calls/control.js');
const { asResult } = require('./result.js');
require('./root-context.js');

/** @import { CallOptions } from '../../index.js' */
/** @import { Control } from '../calls/control.js' */
/** @import { Closure } from '../capture/closure.js' */
/** @import { Source } from '../capture/recipes.js' */

/**
 * All of a call but its arguments.
 * @typedef {object} Request
 * @property {Work} work
 * @property {CallOptions} options
 * @property {readonly unknown[]} [moved] See `transfer.js`.
 * @property {boolean} [isChunk] See `Flag.CHUNK`.
 * @property {boolean} [isRelayed] Its caller is in another process, so a stack trace here is no use.
 */

/** Whether this thread is one of the pool's workers. */
function isPoolWorker() {
  return Boolean(require('node:worker_threads').workerData?.nexusParallel);
}

/** @type {typeof import('./pool.js').submit | undefined} */
let submit;

class Work {
  /** @type {Closure | undefined} */
  #closure;

  /** @param {Source} source */
  constructor(source) {
    this.source = source;
    this.isGenerator = 'fn' in source && types.isGeneratorFunction(source.fn);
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
  try {
    submit ??= (isPoolWorker() ? require('./thread/nested.js') : require('./pool.js')).submit;
    if (!group) return asResult(submit(request, args, readControl(request.options)));
    const { signal, timeout } = request.options;
    const signals = signal ? [...group.signals, ...readControl({ signal }).signals] : group.signals;
    const own = readControl({ signal: null, timeout });
    return submit(request, args, {
      signals,
      timeout: Math.min(own.timeout, group.timeout),
      isFollowUp: request.isChunk,
    });
  } catch (error) {
    return asResult(Promise.reject(error));
  }
}

module.exports = { Work, start };
