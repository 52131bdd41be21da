'use strict';

const { invalidState, isPeerError, markPeerError } = require('../io/errors.js');
const { Finalizer } = require('../io/finalizer.js');
const { call, start } = require('../native/network.js');
const { withAddress } = require('./addresses.js');

/** @import { Arguments } from '../native/addon.js' */
/** @import { Peer } from './addresses.js' */

const dropped = new Finalizer((handle) => call('close', { handle }));

/** JavaScript's reference to a listener, a socket or an HTTP exchange in Rust. */
class NativeHandle {
  /** @type {number | undefined} Rust's number for it, while it is open. */
  id;
  closed = false;
  /** @type {Peer | undefined} */
  local;
  /** @type {Error | undefined} Why the connection has ended, if this side did not close it. */
  fault;
  #name;
  #watched = false;

  /**
   * @param {string} name What messages call it.
   * @param {number} [id]
   */
  constructor(name, id) {
    this.#name = name;
    this.id = id;
  }

  /**
   * @param {'bind' | 'udpBind'} name
   * @param {Peer} local
   * @param {Arguments} [options]
   */
  bind(name, local, options) {
    if (this.closed || this.id) {
      throw invalidState(`The ${this.#name} is ${this.closed ? 'closed' : 'already bound'}`);
    }
    try {
      this.open(call(name, { local, ...options }));
    } catch (error) {
      throw withAddress(error, local);
    }
  }

  /** @param {Peer & { handle: number }} opened */
  open({ handle: id, address, port }) {
    this.id = id;
    this.local = { address, port };
    this.closeWhenDropped();
  }

  closeWhenDropped() {
    if (!this.id || this.#watched) return;
    this.#watched = true;
    dropped.add(this, this.id);
  }

  /** The local address, while it is open. */
  address() {
    return this.id && this.local ? { ...this.local } : null;
  }

  /** Gives the id, or throws why there is none. */
  require() {
    if (this.id) return this.id;
    throw this.fault ?? invalidState(`The ${this.#name} is ${this.closed ? 'closed' : 'not open'}`);
  }

  /**
   * @param {string} name
   * @param {Arguments} [args]
   */
  call(name, args) {
    return call(name, { handle: this.require(), ...args });
  }

  /**
   * @param {string} name
   * @param {Arguments} [args]
   */
  start(name, args) {
    return start(name, { handle: this.require(), ...args });
  }

  /**
   * Finds out whether the connection has broken, and if so takes an error that came of that as the
   * peer's doing.
   * @param {any} [error]
   */
  diagnose(error) {
    let latest = this.fault;
    try {
      if (this.id) this.call('check');
    } catch (/** @type {any} */ fault) {
      latest = markPeerError(fault.message === error?.message ? error : fault);
      this.fault ??= latest;
    }
    const follows = error?.message === latest?.message || error?.code === 'ERR_NEXUS_CLOSED';
    // A file's errors name their path, and a socket's do not.
    if ((isPeerError(latest) && follows) || (error?.syscall && !error.path)) markPeerError(error);
    return latest;
  }

  /** @param {boolean} [reset] Lets a TCP peer see that it did not get everything. */
  close(reset) {
    if (this.id) this.call('close', { reset });
    if (this.id && this.#watched) dropped.delete(this, this.id);
    this.id = undefined;
    this.closed = true;
  }
}

module.exports = { NativeHandle };
