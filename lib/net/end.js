'use strict';

const { invalidState } = require('../io/errors.js');
const { Leftovers } = require('../io/leftovers.js');
const { blamePeer, isPeers } = require('../io/peer-errors.js');
const { call, start } = require('../native/network.js');
const { locate } = require('./addresses.js');

/** @import { Argument } from '../native/addon.js' */
/** @import { Peer } from './addresses.js' */

const dropped = new Leftovers((number) => call('close', number));

/** JavaScript's hold on a listener, a socket or an HTTP exchange in Rust. */
class End {
  /** @type {number | undefined} Nothing before it is open, and after it is closed. */
  number;
  closed = false;
  /** @type {Peer | undefined} */
  local;
  /** @type {Error | undefined} Why the connection is over, if this side did not close it. */
  fault;
  #name;
  #watched = false;

  /**
   * @param {string} name For messages.
   * @param {number} [number]
   */
  constructor(name, number) {
    this.#name = name;
    this.number = number;
  }

  /**
   * @param {'bind' | 'udp.bind'} name
   * @param {Peer} local
   * @param {Argument[]} rest
   */
  bind(name, local, ...rest) {
    if (this.closed || this.number) {
      throw invalidState(`The ${this.#name} is ${this.closed ? 'closed' : 'already bound'}`);
    }
    try {
      this.open(call(name, local.address, local.port, ...rest));
    } catch (error) {
      throw locate(error, local);
    }
  }

  /** @param {[number: number, address: string, port: number]} opened */
  open([number, address, port]) {
    this.number = number;
    this.local = { address, port };
    this.closeWhenDropped();
  }

  closeWhenDropped() {
    if (!this.number || this.#watched) return;
    this.#watched = true;
    dropped.add(this, this.number);
  }

  /** The local address, while it is open. */
  address() {
    return this.number && this.local ? { ...this.local } : null;
  }

  /** Gives the number, or throws why there is none. */
  require() {
    if (this.number) return this.number;
    throw this.fault ?? invalidState(`The ${this.#name} is ${this.closed ? 'closed' : 'not open'}`);
  }

  /**
   * @param {string} name
   * @param {Argument[]} args
   */
  call(name, ...args) {
    return call(name, this.require(), ...args);
  }

  /**
   * @param {string} name
   * @param {Argument[]} args
   */
  start(name, ...args) {
    return start(name, this.require(), ...args);
  }

  /**
   * Finds out whether the connection has broken, and if so takes an error that came of that as the
   * peer's doing.
   * @param {any} [error]
   */
  diagnose(error) {
    let latest = this.fault;
    try {
      if (this.number) this.call('check');
    } catch (/** @type {any} */ fault) {
      latest = blamePeer(fault.message === error?.message ? error : fault);
      this.fault ??= latest;
    }
    const follows = error?.message === latest?.message || error?.code === 'ERR_NEXUS_CLOSED';
    // A file's errors name their path, and a socket's do not.
    if ((isPeers(latest) && follows) || (error?.syscall && !error.path)) blamePeer(error);
    return latest;
  }

  /** @param {boolean} [reset] Lets a TCP peer see that it did not get everything. */
  close(reset) {
    if (this.number) this.call('close', reset);
    if (this.number && this.#watched) dropped.delete(this, this.number);
    this.number = undefined;
    this.closed = true;
  }
}

module.exports = { End };
