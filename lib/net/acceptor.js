'use strict';

const { AsyncResource } = require('node:async_hooks');
const { finishWithin, readCloseTimeout } = require('../calls/closing.js');
const { checkBoolean, checkInteger } = require('../checks.js');
const { EventEmitter, hasListeners } = require('../emitter.js');
const { deferred } = require('../io/deferred.js');
const { invalidState } = require('../io/errors.js');
const { blamePeer, isPeers } = require('../io/peer-errors.js');
const { keepAlive } = require('../native/channel.js');
const { subscribe } = require('../native/network.js');
const { checkAddress, locate } = require('./addresses.js');
const { End } = require('./end.js');
const { readLimits } = require('./limits.js');
const { accepted } = require('./tcp.js');

/** @import { Deferred } from '../io/deferred.js' */
/** @import { Peer } from './addresses.js' */

/**
 * What differs between plain TCP and HTTP.
 * @typedef {object} Service
 * @property {() => import('../native/addon.js').Arguments} settings The last arguments of `listen`.
 * @property {(news: any[], local: Peer) => Guest} welcome
 * @property {(number: number) => void} [gone]
 */

/**
 * @typedef {object} Guest
 * @property {object} device What the listeners get.
 * @property {(error: unknown) => unknown} fail A listener has failed.
 * @property {() => void} [served] The listeners are done.
 */

/** As `News` in `native/core/src/net/listener.rs`. */
const [ARRIVED, GONE] = [0, 1];
/** The system lowers it to its own limit. */
const BACKLOG = 65535;
const CLOSE_TIMEOUT = 30_000;

/** A subclass's {@link Service}, in place of the options. */
const SERVICE = Symbol('service');

/**
 * @param {unknown} options
 * @returns {Service}
 */
function tcpService(options) {
  const limits = readLimits(options, ['maxConnections', 'writeTimeout']);
  return {
    settings: () => [limits.maxConnections, limits.writeTimeout],
    welcome: ([, number], { address, port }) => accepted([number, address, port]),
  };
}

class Acceptor extends EventEmitter {
  #end = new End('server');
  /** @type {Deferred<void> | undefined} While it listens. */
  #closed;
  /** @type {Service} */
  #service;

  /** @param {any} [options] */
  constructor(options) {
    super();
    this.#service = options?.[SERVICE] ?? tcpService(options);
  }

  /**
   * @param {string} address
   * @param {number | string} port
   */
  bind(address, port, reuseAddress = false) {
    const local = checkAddress(address, port, 0);
    this.#end.bind('bind', local, checkBoolean('reuseAddress', reuseAddress));
    return this;
  }

  listen(backlog = BACKLOG) {
    checkInteger('backlog', backlog, 0, 2 ** 31 - 1);
    const { number, local } = this.#end;
    if (!number || !local) throw invalidState('The server is not bound. Call bind() first');
    if (this.#closed) throw invalidState('The server is already listening');
    const closed = deferred();
    const hear = AsyncResource.bind((/** @type {any} */ error, /** @type {any[]} */ news) => {
      if (error) this.#report(error.syscall ? error : blamePeer(error));
      else if (news[0] === GONE) this.#service.gone?.(news[1]);
      // Each has a context of its own, so that `enterWith` cannot reach the next.
      else if (news[0] === ARRIVED)
        new AsyncResource('Nexus.Net').runInAsyncScope(this.#welcome, this, news, local);
      else {
        unsubscribe();
        keepAlive(false);
        this.#reset();
        closed.resolve();
      }
    });
    /** @type {() => void} */
    let unsubscribe;
    try {
      unsubscribe = subscribe(hear, 'listen', number, backlog, ...this.#service.settings());
    } catch (error) {
      this.#reset();
      throw locate(error, local);
    }
    this.#closed = closed;
    keepAlive(true);
    return this;
  }

  address() {
    return this.#end.address();
  }

  /** @param {{ timeout?: number }} [options] */
  async close(options) {
    const timeout = readCloseTimeout(options, CLOSE_TIMEOUT);
    const [end, closed] = [this.#end, this.#closed];
    if (!closed) {
      this.#reset();
      return this;
    }
    if (end.number) end.call('interrupt');
    await finishWithin(closed.promise, timeout, () => end.close());
    return this;
  }

  #reset() {
    this.#end.close();
    this.#end = new End('server');
    this.#closed = undefined;
  }

  /**
   * @param {any[]} news
   * @param {Peer} local
   */
  #welcome(news, local) {
    const guest = this.#service.welcome(news, local);
    const outcome = hasListeners(this, 'connection')
      ? this.emit('connection', guest.device, { address: news[2], port: news[3] }, this)
      : Promise.reject(invalidState("The server has no 'connection' listener"));
    outcome.then(guest.served, (error) => {
      guest.fail(error);
      this.#report(error);
    });
  }

  /** @param {unknown} error */
  #report(error) {
    if (hasListeners(this, 'error')) this.emit('error', error).catch(console.error);
    else if (!isPeers(error)) console.error(error);
  }
}

module.exports = { Acceptor, SERVICE };
