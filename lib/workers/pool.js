'use strict';

// A pool: its settings, its ledger, and the way to its workers, which loads with the first call.

const { workerData } = require('node:worker_threads');
const { defaultLedger } = require('../calls/ledger.js');
const { tracing } = require('../calls/telemetry.js');
const { poolObjects } = require('../capture/recipes.js');
const { settings } = require('../config.js');
const { threadCount } = require('../native/threads.js');

/** @import { Control } from '../calls/control.js' */
/** @import { Ledger } from '../calls/ledger.js' */
/** @import { PoolSettings } from '../config.js' */
/** @import { Dispatcher } from './dispatcher.js' */
/** @import { Request } from './work.js' */

/** Whether this thread is a worker of some pool. */
const isPoolWorker = Boolean(workerData?.nexusParallel);

class Pool {
  /** @type {Dispatcher | undefined} */
  #dispatcher;

  /**
   * @param {() => PoolSettings} settings Gives a new object whenever they have changed.
   * @param {Ledger} ledger
   */
  constructor(settings, ledger) {
    this.settings = settings;
    this.ledger = ledger;
  }

  /** How many workers it may have. */
  get threads() {
    return threadCount(this.settings());
  }

  /** Whether its calls run on the thread that makes them. */
  get isLocal() {
    return isPoolWorker || settings().sameThread;
  }

  /** @returns {Dispatcher} */
  get dispatcher() {
    this.#dispatcher ??= new (require('./dispatcher.js').Dispatcher)(this);
    return this.#dispatcher;
  }

  /**
   * @param {Request} request
   * @param {readonly unknown[]} args
   * @param {Control} control
   * @returns {Promise<unknown>}
   */
  submit(request, args, control) {
    if (!tracing.around || request.isWarmUp || isPoolWorker)
      return this.#submit(request, args, control);
    return tracing.around(namesOf(request), () => this.#submit(request, args, control));
  }

  /** @type {Pool['submit']} */
  #submit(request, args, control) {
    return this.isLocal
      ? require('./local-call.js').submitHere(this.ledger, request, args, control)
      : this.dispatcher.submit(request, args, control);
  }
}

const defaultPool = new Pool(settings, defaultLedger);

/** @type {WeakMap<object, Pool>} The pool behind each object that `Nexus.pool` has made. */
const pools = /** @type {any} */ (poolObjects);

/**
 * What the metrics, the events and the spans call a task and its pool.
 * @param {Request} request
 * @returns {import('../calls/telemetry.js').Names}
 */
function namesOf({ pool = defaultPool, name, work }) {
  const task = name ?? work.name;
  return {
    pool: pool.settings().name,
    task: typeof task === 'string' && task ? task : 'anonymous',
  };
}

module.exports = { Pool, defaultPool, isPoolWorker, namesOf, pools };
