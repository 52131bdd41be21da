'use strict';

const { clearTimeout, setTimeout } = require('../timers.js');

/** @import { Handle } from './handles.js' */
/** @import { Instance } from './instance.js' */
/** @import { Port } from './port.js' */

/** The milliseconds over which short connections are counted. */
const WINDOW = 250;
/** Direct accepting starts at this many short connections in a window, and stops below the second. */
const START_AT = 100;
const STOP_BELOW = 25;

/** Windows accepts ahead of time for each process, and drops those connections when one stops. */
const IS_SUPPORTED = process.platform !== 'win32';

/**
 * Decides who accepts connections. Handing one over costs about as much as answering a trivial
 * request. So while short connections come fast, the parent steps aside and the instances accept
 * from its listening sockets themselves. README.md has the states.
 */
class DirectAccept {
  #port;
  /** @type {Set<Instance>} Those that take connections. */
  #instances = new Set();
  /** @type {'off' | 'starting' | 'on'} */
  #state = 'off';
  /** Tells the answers to the latest attempt to start from those to earlier ones. */
  #attempt = 0;
  #shortConnections = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /** @param {Port} port */
  constructor(port) {
    this.#port = port;
    port.on('change', () => this.#stop());
  }

  /** @param {Instance} instance */
  add(instance) {
    if (!IS_SUPPORTED || this.#instances.has(instance)) return;
    this.#instances.add(instance);
    instance.on('load', ({ short }) => this.#count(instance, short));
    if (this.#state === 'on') this.#share(instance);
  }

  /** @param {Instance} instance */
  remove(instance) {
    if (!this.#instances.delete(instance)) return;
    if (this.#state === 'on') instance.send({ nexus: 'unshare' });
    if (this.#instances.size === 0) this.#stop();
  }

  /**
   * @param {Instance} instance
   * @param {number} short The short connections that it has closed since its last report.
   */
  #count(instance, short) {
    if (short === 0) return;
    this.#shortConnections += short;
    this.#timer ??= setTimeout(() => this.#endWindow(), WINDOW).unref();
    const isBusy = this.#shortConnections >= START_AT;
    if (isBusy && this.#state === 'off' && this.#instances.has(instance)) this.#start(instance);
  }

  #endWindow() {
    if (this.#shortConnections < STOP_BELOW) return this.#stop();
    // An instance that was asked for duplicates and has not answered is not waited for.
    if (this.#state === 'starting') this.#state = 'off';
    this.#shortConnections = 0;
    this.#timer?.refresh();
  }

  /**
   * Node has no `dup`, so the descriptors that `pause` needs come by a round trip to an instance.
   * @param {Instance} instance
   */
  async #start(instance) {
    this.#state = 'starting';
    const attempt = ++this.#attempt;
    const listeners = this.#port.bound;
    const answers = await Promise.all(listeners.map(({ handle }) => instance.duplicate(handle)));
    const duplicates = /** @type {Handle[]} */ (answers.filter(Boolean));
    const isWanted = this.#state === 'starting' && this.#attempt === attempt;
    if (!isWanted || duplicates.length < listeners.length) {
      for (const duplicate of duplicates) duplicate.close();
      return;
    }
    this.#state = 'on';
    for (const [index, listener] of listeners.entries()) listener.pause(duplicates[index]);
    for (const each of this.#instances) this.#share(each);
  }

  /** @param {Instance} instance */
  #share(instance) {
    for (const { address, backlog, handle } of this.#port.bound) {
      instance.send({ nexus: 'share', address, backlog }, handle);
    }
  }

  #stop() {
    if (this.#state === 'on') {
      for (const listener of this.#port.bound) listener.resume();
      for (const instance of this.#instances) instance.send({ nexus: 'unshare' });
    }
    this.#state = 'off';
    this.#shortConnections = 0;
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}

module.exports = { DirectAccept };
