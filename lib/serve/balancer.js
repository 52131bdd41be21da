'use strict';

const { clearTimeout, setTimeout } = require('../timers.js');
const { DirectAccept } = require('./direct-accept.js');
const { socketOf } = require('./handles.js');
const { HandoffQueue } = require('./handoff.js');

/** @import { Instance } from './instance.js' */
/** @import { Connection } from './listener.js' */
/** @import { Port } from './port.js' */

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

/** @param {Connection} connection */
function refuse({ handle }) {
  // A client that resets its connection is no fault of ours.
  const socket = socketOf(handle).on('error', () => {});
  // The request is read too: closing over unread bytes would reset the connection.
  socket.resume().unref().end(UNAVAILABLE);
  setTimeout(() => socket.destroy(), LINGER).unref();
}

/** Spreads the port's connections over the instances. It reads none of them. */
class Balancer {
  #direct;
  /** @type {Map<Instance, HandoffQueue>} */
  #byInstance = new Map();
  /** @type {HandoffQueue[]} */
  #queues = [];
  #turn = 0;
  /** @type {Map<Connection, NodeJS.Timeout>} Those that came while no instance was up. */
  #unassigned = new Map();
  #isClosed = false;

  /** @param {Port} port */
  constructor(port) {
    this.#direct = new DirectAccept(port);
    port.on('connection', (/** @type {Connection} */ connection) => {
      const waiting = this.#queues.reduce((sum, { size }) => sum + size, this.#unassigned.size);
      if (waiting < MAX_WAITING) this.#assign(connection);
      else connection.handle.close();
    });
  }

  /** @param {Instance} instance */
  add(instance) {
    if (this.#byInstance.has(instance)) return;
    const queue = new HandoffQueue(
      instance,
      (connection) => {
        // It may be given back before the supervisor has heard of the instance's end.
        if (instance.hasEnded) this.remove(instance);
        this.#assign(connection);
      },
      () => this.#relieveStalled(),
    );
    this.#byInstance.set(instance, queue);
    this.#queues = [...this.#byInstance.values()];
    this.#direct.add(instance);
    for (const connection of this.#takeUnassigned()) this.#assign(connection);
    this.#relieveStalled();
  }

  /** @param {Instance} instance */
  remove(instance) {
    const queue = this.#byInstance.get(instance);
    this.#byInstance.delete(instance);
    this.#queues = [...this.#byInstance.values()];
    this.#direct.remove(instance);
    for (const connection of queue?.takeWaiting() ?? []) this.#assign(connection);
  }

  /** Connections that have an instance still go to it. The others are refused. */
  close() {
    this.#isClosed = true;
    for (const queue of this.#queues) queue.flush();
    for (const connection of this.#takeUnassigned()) refuse(connection);
  }

  /** @param {Connection} connection */
  #assign(connection) {
    if (this.#isClosed) refuse(connection);
    else if (this.#queues.length > 0) this.#choose().add(connection);
    else {
      const giveUp = () => {
        this.#unassigned.delete(connection);
        refuse(connection);
      };
      this.#unassigned.set(connection, setTimeout(giveUp, MAX_WAIT));
    }
  }

  /**
   * Round robin alone would leave long-lived connections lopsided after a reload or a crash, and
   * least connections alone would send every short one to the same instance.
   */
  #choose() {
    const responsive = this.#queues.filter((queue) => !queue.isStalled);
    const queues = responsive.length > 0 ? responsive : this.#queues;
    const limit = Math.min(...queues.map((queue) => queue.load)) + SLACK;
    do this.#turn = (this.#turn + 1) % queues.length;
    while (queues[this.#turn].load >= limit);
    return queues[this.#turn];
  }

  #relieveStalled() {
    const stalled = this.#queues.filter((queue) => queue.isStalled);
    if (stalled.length === this.#queues.length) return;
    for (const each of stalled.flatMap((queue) => queue.takeWaiting())) this.#assign(each);
  }

  #takeUnassigned() {
    const connections = [...this.#unassigned.keys()];
    for (const timer of this.#unassigned.values()) clearTimeout(timer);
    this.#unassigned.clear();
    return connections;
  }
}

module.exports = { Balancer };
