'use strict';

const { clearTimeout, setTimeout } = require('../timers.js');

/** @import { Instance } from './instance.js' */
/** @import { Connection } from './listener.js' */

/** The milliseconds after which an instance that has not taken a connection counts as stalled. */
const STALL_AFTER = 250;

/**
 * The connections on their way to one instance. One is sent at a time, since one that has been sent
 * cannot be taken back from a living process, and those that wait here can.
 */
class HandoffQueue {
  #instance;
  /** @type {Connection[]} */
  #waiting = [];
  /** @type {Map<number, Connection>} */
  #sent = new Map();
  #lastId = 0;
  /** The open connections that the instance last reported. */
  #open = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #onStallChange;
  isStalled = false;

  /**
   * @param {Instance} instance
   * @param {(connection: Connection) => void} giveBack Takes a connection that the instance never read.
   * @param {() => void} onStallChange It is called when `isStalled` changes.
   */
  constructor(instance, giveBack, onStallChange) {
    this.#instance = instance;
    this.#onStallChange = onStallChange;
    instance.on('load', ({ open }) => {
      this.#open = open;
    });
    instance.on('accepted', ({ id, open }) => {
      this.#open = open;
      this.#settle(id)?.handle.close();
    });
    instance.on('checked', ({ id }) => {
      const dropped = this.#settle(id);
      if (dropped) giveBack(dropped);
    });
    instance.ended.then(() => {
      clearTimeout(this.#timer);
      const unread = [...this.#sent.values(), ...this.takeWaiting()];
      this.#sent.clear();
      for (const connection of unread) giveBack(connection);
    });
  }

  /** The connections that the instance has yet to take. */
  get size() {
    return this.#sent.size + this.#waiting.length;
  }

  /** The connections that the instance has, or will have. */
  get load() {
    return this.#open + this.size;
  }

  /** @param {Connection} connection */
  add(connection) {
    if (this.#sent.size === 0) this.#send(connection);
    else this.#waiting.push(connection);
  }

  takeWaiting() {
    return this.#waiting.splice(0);
  }

  /** Sends all that wait, ahead of any later message. */
  flush() {
    for (const connection of this.takeWaiting()) this.#send(connection);
  }

  /** @param {Connection} connection */
  #send(connection) {
    const id = ++this.#lastId;
    this.#sent.set(id, connection);
    this.#instance.send(
      { nexus: 'connection', id, address: connection.address },
      connection.handle,
    );
    this.#timer = this.#timer?.refresh() ?? setTimeout(() => this.#stall(), STALL_AFTER).unref();
  }

  #stall() {
    if (this.#sent.size === 0) return;
    for (const id of this.#sent.keys()) this.#instance.send({ nexus: 'check', id });
    this.isStalled = true;
    this.#onStallChange();
  }

  /**
   * Notes that a connection is no longer on its way, and sends the next.
   * @param {number} id
   */
  #settle(id) {
    const connection = this.#sent.get(id);
    if (!this.#sent.delete(id)) return undefined;
    const next = this.#waiting.shift();
    if (next) this.#send(next);
    if (this.isStalled) {
      this.isStalled = false;
      this.#onStallChange();
    }
    return connection;
  }
}

module.exports = { HandoffQueue };
