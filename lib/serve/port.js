'use strict';

const { EventEmitter } = require('node:events');
const { now, setTimeout } = require('../timers.js');
const { isLoopback, isWildcard } = require('./addresses.js');
const { Listener } = require('./listener.js');

/** @import { Binding } from './addresses.js' */
/** @import { Connection } from './listener.js' */

/** The milliseconds that instances get to let go of a listener that is being replaced. */
const RELEASE_TIMEOUT = 5000;
const RELEASE_POLL = 5;

/**
 * The served port, and the addresses that it is bound on. Those are the `host` option's if there is
 * one. Otherwise they are the app's, so nothing is bound until an instance says what it asks for.
 *
 * It emits `connection` for each one accepted, and `change` before its listeners change.
 */
class Port extends EventEmitter {
  /** @type {Listener[]} */
  bound = [];
  number = 0;
  /** The first address that it is bound on, or was when it closed. */
  address = '';
  /** @type {Listener | undefined} Holds a port that the system picked, until the app has loaded. */
  #reservation;
  #hasExplicitHost = false;
  #canWiden = true;
  #isClosed = false;
  /** @type {Promise<unknown>} Changes are made one at a time. */
  #lastChange = Promise.resolve();

  /**
   * @param {number} number
   * @param {string | undefined} host
   */
  async open(number, host) {
    this.number = number;
    this.#hasExplicitHost = host !== undefined;
    if (host !== undefined) await this.#listen({ host });
    else if (number === 0) {
      this.#reservation = await Listener.open(0, { host: '127.0.0.1' }, (each) =>
        each.handle.close(),
      );
      this.number = this.#reservation.port;
    }
  }

  /**
   * From now on only loopback addresses are added, because an instance that asked for loopback may
   * be serving.
   */
  forbidWidening() {
    this.#canWiden = false;
  }

  /**
   * Binds what one instance asks for. If that is only loopback, every other address is given up.
   * @param {Binding[]} bindings
   * @returns {Promise<void>}
   */
  bind(bindings) {
    const change = this.#lastChange.then(() => this.#apply(bindings));
    this.#lastChange = change.catch(() => {});
    return change;
  }

  /**
   * The listener that is bound as asked, if there is one.
   * @param {Binding} binding
   */
  find({ host }) {
    if (this.#hasExplicitHost) return this.bound[0];
    return this.bound.find((each) => each.host === host || each.address === host);
  }

  close() {
    this.#isClosed = true;
    this.#reservation?.close();
    this.#drop(this.bound);
  }

  /** @param {Binding[]} bindings */
  async #apply(bindings) {
    if (this.#hasExplicitHost || this.#isClosed || bindings.length === 0) return;
    this.#reservation?.close();
    this.#reservation = undefined;
    const exposed = bindings.every(({ host }) => isLoopback(host)) ? this.#exposed() : [];
    if (exposed.length > 0) {
      const [from, to] = [exposed[0].address, bindings[0].host];
      console.error(`nexus: the app now asks for ${to}, so port ${this.number} closes on ${from}`);
      this.#drop(exposed);
    }
    const deadline = exposed.length > 0 ? now() + RELEASE_TIMEOUT : 0;
    for (const binding of bindings) {
      if (!this.find(binding) && this.#mayAdd(binding)) await this.#listen(binding, deadline);
    }
  }

  /** The listeners that an app on loopback must not be served through. */
  #exposed() {
    // During the start, another instance may only be further on in naming the same addresses.
    if (this.#canWiden) return this.bound.filter(({ host }) => host === undefined);
    return this.bound.filter(({ address }) => !isLoopback(address));
  }

  /** @param {Binding} binding */
  #mayAdd({ host }) {
    if (this.#canWiden) return host !== undefined || this.bound.length === 0;
    return isLoopback(host) && !this.bound.some(({ address }) => isWildcard(address));
  }

  /**
   * @param {Binding} binding
   * @param {number} [deadline] Until then, an address that is in use is tried again.
   * @returns {Promise<void>}
   */
  async #listen(binding, deadline = 0) {
    /** @param {Connection} connection */
    const onConnection = (connection) => void this.emit('connection', connection);
    try {
      const listener = await Listener.open(this.number, binding, onConnection);
      if (this.#isClosed) return listener.close();
      this.emit('change');
      this.bound = [...this.bound, listener];
      this.number = listener.port;
      this.address = this.bound[0].address;
    } catch (error) {
      if (/** @type {any} */ (error).code !== 'EADDRINUSE' || now() >= deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, RELEASE_POLL));
      if (!this.#isClosed) await this.#listen(binding, deadline);
    }
  }

  /** @param {Listener[]} unwanted */
  #drop(unwanted) {
    this.emit('change');
    for (const listener of unwanted) listener.close();
    this.bound = this.bound.filter((listener) => !unwanted.includes(listener));
  }
}

module.exports = { Port };
