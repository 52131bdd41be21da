'use strict';

// A pool: its settings, its ledger, and the way to its workers, which loads with the first call.

const { workerData } = require('node:worker_threads');
const { defaultLedger } = require('../calls/ledger.js');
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
    return this.isLocal
      ? require('./local-call.js').submitHere(this.ledger, request, args, control)
      : this.dispatcher.submit(request, args, control);
  }
}

const defaultPool = new Pool(settings, defaultLedger);

/** @type {WeakMap<object, Pool>} The pool behind each object that `Nexus.pool` has made. */
const pools = /** @type {any} */ (poolObjects);

module.exports = { Pool, defaultPool, isPoolWorker, pools };
