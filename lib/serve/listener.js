'use strict';

const { acceptOn, openListeningHandle } = require('./handles.js');

/** @import { Binding } from './addresses.js' */
/** @import { Handle } from './handles.js' */

/**
 * A connection that nobody has read from, and the address of the listener that accepted it.
 * @typedef {{ handle: Handle, address: string }} Connection
 */

/** This is also Node's default. */
const DEFAULT_BACKLOG = 511;

/** One listening socket of the parent's. It stays open whatever happens to the instances. */
class Listener {
  #onConnection;
  isAccepting = false;

  /**
   * @param {number} port
   * @param {Binding} binding Its host may also be a name.
   * @param {(connection: Connection) => void} onConnection
   */
  static async open(port, binding, onConnection) {
    const { handle, address } = await openListeningHandle({ ...binding, port });
    return new Listener(handle, address, binding, onConnection);
  }

  /**
   * @param {Handle} handle
   * @param {import('node:net').AddressInfo} bound
   * @param {Binding} binding
   * @param {(connection: Connection) => void} onConnection
   */
  constructor(handle, { address, port }, binding, onConnection) {
    this.handle = handle;
    this.address = address;
    this.port = port;
    this.host = binding.host;
    this.backlog = binding.backlog || DEFAULT_BACKLOG;
    this.#onConnection = onConnection;
    this.resume();
  }

  /**
   * Stops accepting in this process. Node can do that only by closing the descriptor, so the socket
   * is kept open through a second one.
   * @param {Handle} duplicate
   */
  pause(duplicate) {
    this.handle.close();
    this.handle = duplicate;
    this.isAccepting = false;
  }

  resume() {
    if (this.isAccepting) return;
    this.isAccepting = true;
    const { address } = this;
    acceptOn(this.handle, this.backlog, (handle) => this.#onConnection({ handle, address }));
  }

  close() {
    this.handle.close();
  }
}

module.exports = { Listener };
