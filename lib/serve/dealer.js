'use strict';

const { once } = require('node:events');
const net = require('node:net');
const { clearTimeout, setTimeout } = require('../timers.js');
const { Lane } = require('./lane.js');

/** @import { Instance } from './instance.js' */

/** Connections that may wait for an instance. Further ones are closed at once. */
const MAX_WAITING = 16_384;
/** The milliseconds for which a connection waits while no instance is up. */
const MAX_WAIT = 5000;
/** An instance misses its turn while it has this many connections more than another. */
const SLACK = 4;
/** The milliseconds that a client gets to read a refusal. */
const LINGER = 1000;

const UNAVAILABLE =
  'HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\nContent-Length: 0\r\n\r\n';

/** @param {net.Socket} socket */
function refuse(socket) {
  // The request is read too: closing over unread bytes would reset the connection.
  socket.resume().unref().end(UNAVAILABLE);
  setTimeout(() => socket.destroy(), LINGER).unref();
}

/** Owns the port, and deals its connections to the instances in turn. It reads none of them. */
class Dealer {
  #server = net.createServer({ pauseOnConnect: true, noDelay: true }, (socket) => {
    // A client that resets its connection is no fault of ours.
    socket.on('error', () => {});
    this.#deal(socket);
  });
  /** @type {Map<Instance, Lane>} */
  #byInstance = new Map();
  /** @type {Lane[]} */
  #lanes = [];
  #turn = 0;
  /** @type {Map<net.Socket, NodeJS.Timeout>} Those that came while no instance was up. */
  #parked = new Map();
  #isClosed = false;

  /**
   * @param {number} port
   * @param {string | undefined} host
   */
  async listen(port, host) {
    this.#server.maxConnections = MAX_WAITING;
    await once(this.#server.listen({ port, host }), 'listening');
    this.#server.on('error', (error) => console.error('nexus: a connection was lost:', error));
    return /** @type {net.AddressInfo} */ (this.#server.address());
  }

  /** @param {Instance} instance */
  add(instance) {
    const lane = new Lane(
      instance,
      (socket) => {
        // It may be given back before the supervisor has heard of the instance's end.
        if (instance.hasEnded) this.remove(instance);
        this.#deal(socket);
      },
      () => this.#relieveStalled(),
    );
    this.#byInstance.set(instance, lane);
    this.#lanes = [...this.#byInstance.values()];
    for (const socket of this.#unpark()) this.#deal(socket);
    this.#relieveStalled();
  }

  /** @param {Instance} instance */
  remove(instance) {
    const lane = this.#byInstance.get(instance);
    this.#byInstance.delete(instance);
    this.#lanes = [...this.#byInstance.values()];
    for (const socket of lane?.takeWaiting() ?? []) this.#deal(socket);
  }

  /** Frees the port. Connections already made still go to their instances. */
  close() {
    this.#isClosed = true;
    this.#server.close();
    for (const lane of this.#lanes) lane.flush();
    for (const socket of this.#unpark()) refuse(socket);
  }

  /** @param {net.Socket} socket */
  #deal(socket) {
    if (this.#isClosed) refuse(socket);
    else if (this.#lanes.length > 0) this.#choose().add(socket);
    else {
      const giveUp = () => {
        this.#parked.delete(socket);
        refuse(socket);
      };
      this.#parked.set(socket, setTimeout(giveUp, MAX_WAIT));
    }
  }

  /**
   * Turns alone would leave long-lived connections lopsided after a reload or a crash, and load
   * alone would send every short one to the same instance.
   */
  #choose() {
    const responsive = this.#lanes.filter((lane) => !lane.isStalled);
    const lanes = responsive.length > 0 ? responsive : this.#lanes;
    const limit = Math.min(...lanes.map((lane) => lane.load)) + SLACK;
    do this.#turn = (this.#turn + 1) % lanes.length;
    while (lanes[this.#turn].load >= limit);
    return lanes[this.#turn];
  }

  #relieveStalled() {
    const stalled = this.#lanes.filter((lane) => lane.isStalled);
    if (stalled.length === this.#lanes.length) return;
    for (const socket of stalled.flatMap((lane) => lane.takeWaiting())) this.#deal(socket);
  }

  #unpark() {
    const sockets = [...this.#parked.keys()];
    for (const timer of this.#parked.values()) clearTimeout(timer);
    this.#parked.clear();
    return sockets;
  }
}

module.exports = { Dealer };
