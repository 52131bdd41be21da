'use strict';

const { AsyncResource } = require('node:async_hooks');
const { finishWithin, readCloseTimeout } = require('../calls/closing.js');
const { checkBoolean, checkInteger } = require('../checks.js');
const { EventEmitter, hasListeners } = require('../emitter.js');
const { deferred } = require('../io/deferred.js');
const { invalidState, isPeerError, markPeerError } = require('../io/errors.js');
const { keepAlive } = require('../native/channel.js');
const { subscribe } = require('../native/network.js');
const { checkAddress, withAddress } = require('./addresses.js');
const { NativeHandle } = require('./handle.js');
const { readLimits } = require('./limits.js');
const { accepted } = require('./tcp.js');

/** @import { Deferred } from '../io/deferred.js' */
/** @import { Peer } from './addresses.js' */

/**
 * What a listener in Rust reports. `close` says that the port is free and the last request is over,
 * and `abort` that a connection has ended before its response. Only HTTP has `head` and `hasBody`.
 * @typedef {Peer & {
 *   event: 'connection' | 'abort' | 'close', handle: number, head: string, hasBody: boolean
 * }} ListenerEvent
 */

/**
 * What differs between plain TCP and HTTP.
 * @typedef {object} Service
 * @property {import('../native/addon.js').Arguments} limits They join the arguments of `listen`.
 * @property {(event: ListenerEvent, local: Peer) => Client} accept
 * @property {(handle: number) => void} [aborted]
 */

/**
 * @typedef {object} Client
 * @property {object} device What the `connection` listeners get.
 * @property {(error: unknown) => unknown} fail Called when one of them has failed.
 * @property {() => void} [listenersDone] Called when all of them have succeeded.
 */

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
  return {
    limits: readLimits(options, ['maxConnections', 'writeTimeout']),
    accept: ({ handle }, local) => accepted({ handle, ...local }),
  };
}

class Acceptor extends EventEmitter {
  #handle = new NativeHandle('server');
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
    this.#handle.bind('bind', local, { reuseAddress: checkBoolean('reuseAddress', reuseAddress) });
    return this;
  }

  listen(backlog = BACKLOG) {
    checkInteger('backlog', backlog, 0, 2 ** 31 - 1);
    const { id: handle, local } = this.#handle;
    if (!handle || !local) throw invalidState('The server is not bound. Call bind() first');
    if (this.#closed) throw invalidState('The server is already listening');
    const closed = deferred();
    const receive = AsyncResource.bind(
      (/** @type {any} */ error, /** @type {ListenerEvent} */ report) => {
        if (error) this.#report(error.syscall ? error : markPeerError(error));
        else if (report.event === 'abort') this.#service.aborted?.(report.handle);
        // Each has a context of its own, so that `enterWith` cannot reach the next.
        else if (report.event === 'connection')
          new AsyncResource('Nexus.Net').runInAsyncScope(this.#accept, this, report, local);
        else {
          unsubscribe();
          keepAlive(false);
          this.#reset();
          closed.resolve();
        }
      },
    );
    /** @type {() => void} */
    let unsubscribe;
    try {
      unsubscribe = subscribe(receive, 'listen', { handle, backlog, ...this.#service.limits });
    } catch (error) {
      this.#reset();
      throw withAddress(error, local);
    }
    this.#closed = closed;
    keepAlive(true);
    return this;
  }

  address() {
    return this.#handle.address();
  }

  /** @param {{ timeout?: number }} [options] */
  async close(options) {
    const timeout = readCloseTimeout(options, CLOSE_TIMEOUT);
    const [handle, closed] = [this.#handle, this.#closed];
    if (!closed) {
      this.#reset();
      return this;
    }
    if (handle.id) handle.call('interrupt');
    await finishWithin(closed.promise, timeout, () => handle.close());
    return this;
  }

  #reset() {
    this.#handle.close();
    this.#handle = new NativeHandle('server');
    this.#closed = undefined;
  }

  /**
   * @param {ListenerEvent} report
   * @param {Peer} local
   */
  #accept(report, local) {
    const client = this.#service.accept(report, local);
    const outcome = hasListeners(this, 'connection')
      ? this.emit('connection', client.device, { address: report.address, port: report.port }, this)
      : Promise.reject(invalidState("The server has no 'connection' listener"));
    outcome.then(client.listenersDone, (error) => {
      client.fail(error);
      this.#report(error);
    });
  }

  /** @param {unknown} error */
  #report(error) {
    if (hasListeners(this, 'error')) this.emit('error', error).catch(console.error);
    else if (!isPeerError(error)) console.error(error);
  }
}

module.exports = { Acceptor, SERVICE };
