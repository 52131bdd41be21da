'use strict';

const { subscribe } = require('node:diagnostics_channel');
const { setTimeout } = require('../../timers.js');

/** @import { ServerResponse } from 'node:http' */
/** @import { Socket } from 'node:net' */

/** The milliseconds between looks for idle connections, once the port is closed. */
const SWEEP_INTERVAL = 100;

/** This instance's connections and requests. */
class Traffic {
  /** @type {Map<Socket, ServerResponse | undefined>} Each with its latest response. */
  #sockets = new Map();
  #isDraining = false;
  #onClose;
  #onDrained = () => {};
  requests = 0;
  /** @type {Promise<void>} */
  drained = new Promise((resolve) => {
    this.#onDrained = resolve;
  });

  /** @param {() => void} onClose Told when a connection has closed. */
  constructor(onClose) {
    this.#onClose = onClose;
    // Unlike the `request` event, this also covers requests that go to `checkContinue`.
    subscribe('http.server.request.start', (/** @type {any} */ { socket, response }) => {
      if (!this.#sockets.has(socket)) return;
      this.requests++;
      this.#sockets.set(socket, response);
      if (this.#isDraining) response.shouldKeepAlive = false;
    });
  }

  get open() {
    return this.#sockets.size;
  }

  /** @param {Socket} socket */
  add(socket) {
    this.#sockets.set(socket, undefined);
    socket.once('close', () => {
      this.#sockets.delete(socket);
      this.#onClose();
      if (this.#isDraining && this.open === 0) this.#onDrained();
    });
  }

  /** Makes every response that has not begun the last of its connection. */
  drain() {
    this.#isDraining = true;
    for (const response of this.#sockets.values()) {
      if (response && !response.headersSent) response.shouldKeepAlive = false;
    }
    if (this.open === 0) this.#onDrained();
  }

  /**
   * From now on, closes the connections that are silent between two looks and are owed nothing.
   * The server's own `closeIdleConnections` would cut off a response that is ended but not yet sent.
   * @param {Map<Socket, number>} [before] The bytes that each idle one had read at the last look.
   */
  closeIdle(before) {
    const idle = new Map();
    for (const [socket, response] of this.#sockets) {
      if (response ? !response.writableFinished : socket.bytesRead > 0) continue;
      if (before?.get(socket) === socket.bytesRead) socket.destroy();
      else idle.set(socket, socket.bytesRead);
    }
    setTimeout(() => this.closeIdle(idle), SWEEP_INTERVAL).unref();
  }
}

module.exports = { Traffic };
