'use strict';

const { clearTimeout, setTimeout } = require('../timers.js');

/** @import { Socket } from 'node:net' */
/** @import { Instance } from './instance.js' */

/** The milliseconds after which an instance that has not taken a connection counts as stalled. */
const STALL_AFTER = 250;

/**
 * The connections on their way to one instance. One is sent at a time, since a socket that has been
 * sent cannot be taken back from a living process, and those that wait here can.
 */
class Lane {
  #instance;
  /** @type {Socket[]} */
  #waiting = [];
  /** @type {Map<number, Socket>} */
  #sent = new Map();
  #lastId = 0;
  /** As the instance last reported. */
  #open = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #onChange;
  isStalled = false;

  /**
   * @param {Instance} instance
   * @param {(socket: Socket) => void} giveBack Takes a connection that the instance never read.
   * @param {() => void} onChange Told when `isStalled` changes.
   */
  constructor(instance, giveBack, onChange) {
    this.#instance = instance;
    this.#onChange = onChange;
    instance.on('open', ({ open }) => {
      this.#open = open;
    });
    instance.on('accepted', ({ id, open }) => {
      this.#open = open;
      this.#settle(id)?.destroy();
    });
    instance.on('checked', ({ id }) => {
      const dropped = this.#settle(id);
      if (dropped) giveBack(dropped);
    });
    instance.ended.then(() => {
      clearTimeout(this.#timer);
      const unread = [...this.#sent.values(), ...this.takeWaiting()];
      this.#sent.clear();
      for (const socket of unread) giveBack(socket);
    });
  }

  /** The connections that the instance has, or will have. */
  get load() {
    return this.#open + this.#sent.size + this.#waiting.length;
  }

  /** @param {Socket} socket */
  add(socket) {
    if (this.#sent.size === 0) this.#send(socket);
    else this.#waiting.push(socket);
  }

  takeWaiting() {
    return this.#waiting.splice(0);
  }

  /** Sends all that wait, ahead of any later message. */
  flush() {
    for (const socket of this.takeWaiting()) this.#send(socket);
  }

  /** @param {Socket} socket */
  #send(socket) {
    const id = ++this.#lastId;
    this.#sent.set(id, socket);
    this.#instance.send({ nexus: 'connection', id }, socket);
    this.#timer = this.#timer?.refresh() ?? setTimeout(() => this.#stall(), STALL_AFTER).unref();
  }

  #stall() {
    if (this.#sent.size === 0) return;
    for (const id of this.#sent.keys()) this.#instance.send({ nexus: 'check', id });
    this.isStalled = true;
    this.#onChange();
  }

  /**
   * Notes that a socket is no longer on its way, and sends the next.
   * @param {number} id
   */
  #settle(id) {
    const socket = this.#sent.get(id);
    if (!this.#sent.delete(id)) return undefined;
    const next = this.#waiting.shift();
    if (next) this.#send(next);
    if (this.isStalled) {
      this.isStalled = false;
      this.#onChange();
    }
    return socket;
  }
}

module.exports = { Lane };
