'use strict';

const { subscribe } = require('node:diagnostics_channel');
const { now, setTimeout } = require('../../timers.js');
const { contentTypeOf, isUpgraded, tcpSocketOf } = require('../handles.js');

/** @import { ServerResponse } from 'node:http' */
/** @import { Server, Socket } from 'node:net' */

/**
 * @typedef {object} Connection
 * @property {Socket} socket HTTP is spoken on it. Under HTTPS, it is the TLS socket.
 * @property {number} openedAt
 * @property {ServerResponse | undefined} response The latest one.
 * @property {number} idleAtBytes What it had read when the last sweep found it idle, or else -1.
 */

/** A connection that closes within this many milliseconds counts as short. */
const SHORT = 1000;
/** The milliseconds between looks at the connections during a drain. */
const SWEEP_INTERVAL = 100;

/**
 * Whether it is an event stream or an upgraded socket, which may stay open until the app closes it.
 * @param {Connection} connection
 */
function isLongLived({ socket, response }) {
  if (isUpgraded(socket)) return true;
  if (!response || response.writableEnded) return false;
  return /^text\/event-stream\b/i.test(contentTypeOf(response));
}

/** @param {Connection} connection */
function isIdle({ socket, response }) {
  return response ? response.writableFinished : socket.bytesRead === 0;
}

/** This instance's connections and requests. */
class Connections {
  /** @type {Map<Socket, Connection>} By TCP socket. */
  #all = new Map();
  #shortCount = 0;
  #isDraining = false;
  #closesIdle = false;
  #onRequestsEnded = () => {};
  #onAllClosed = () => {};
  /** It is called whenever a connection has closed. */
  onClose = () => {};
  requests = 0;
  /** @type {Promise<void>} It resolves during a drain, once only long-lived connections are left. */
  requestsEnded = new Promise((resolve) => {
    this.#onRequestsEnded = resolve;
  });
  /** @type {Promise<void>} It resolves during a drain, once none is left. */
  allClosed = new Promise((resolve) => {
    this.#onAllClosed = resolve;
  });

  constructor() {
    // Unlike the `request` event, this also covers requests that go to `checkContinue`.
    subscribe('http.server.request.start', (/** @type {any} */ { socket, response }) => {
      const connection = this.#all.get(tcpSocketOf(socket));
      if (!connection) return;
      this.requests++;
      connection.response = response;
      if (this.#isDraining) response.shouldKeepAlive = false;
    });
  }

  get open() {
    return this.#all.size;
  }

  /** How many short connections have closed since the last call. */
  takeShortCount() {
    const count = this.#shortCount;
    this.#shortCount = 0;
    return count;
  }

  /** @param {Server} server */
  track(server) {
    server.prependListener('connection', (socket) => this.#add(socket));
    server.prependListener('secureConnection', (socket) => {
      const connection = this.#all.get(tcpSocketOf(socket));
      if (connection) connection.socket = socket;
    });
  }

  /** Makes every response that has not begun the last of its connection. */
  drain() {
    if (this.#isDraining) return;
    this.#isDraining = true;
    for (const { response } of this.#all.values()) {
      if (response && !response.headersSent) response.shouldKeepAlive = false;
    }
    this.#sweep();
  }

  /**
   * From now on, a drain closes the connections that are silent between two sweeps and are owed
   * nothing. The server's own `closeIdleConnections` would cut off a response that is ended but not
   * yet sent.
   */
  closeIdle() {
    this.#closesIdle = true;
  }

  /** @param {Socket} socket */
  #add(socket) {
    const openedAt = now();
    this.#all.set(socket, { socket, openedAt, response: undefined, idleAtBytes: -1 });
    socket.on('close', () => {
      this.#all.delete(socket);
      if (now() - openedAt < SHORT) this.#shortCount++;
      this.onClose();
      if (this.#isDraining && this.open === 0) this.#sweep();
    });
  }

  #sweep() {
    const ordinary = [...this.#all.values()].filter((connection) => !isLongLived(connection));
    for (const connection of ordinary) {
      const { socket, idleAtBytes } = connection;
      connection.idleAtBytes = isIdle(connection) ? socket.bytesRead : -1;
      const isSilent = idleAtBytes >= 0 && idleAtBytes === connection.idleAtBytes;
      if (isSilent && this.#closesIdle) socket.destroy();
    }
    if (ordinary.length === 0) this.#onRequestsEnded();
    if (this.open === 0) this.#onAllClosed();
    else setTimeout(() => this.#sweep(), SWEEP_INTERVAL).unref();
  }
}

module.exports = { Connections };
