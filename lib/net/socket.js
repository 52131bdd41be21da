'use strict';

const { NexusError, invalidArgument } = require('../errors.js');
const { ignore } = require('../io/deferred.js');
const { PushDevice } = require('../io/devices/push.js');
const { invalidState } = require('../io/errors.js');
const { BRANCH, FLOW, PUT, markBuiltIn } = require('../io/protocol.js');
const { checkPort } = require('./addresses.js');

/** @import { Source } from '../io/protocol.js' */
/** @import { Peer } from './addresses.js' */
/** @import { Writer } from './writer.js' */

/**
 * What is behind a socket: TCP, UDP or an HTTP exchange.
 * @typedef {object} Transport
 * @property {import('./handle.js').NativeHandle} handle
 * @property {Source} source
 * @property {Writer} writer
 * @property {boolean} open
 * @property {number} available
 * @property {(flowing: boolean) => void} flow Called at each `resume` and `pause`.
 * @property {(host: string, port: number, attempt: (peer: Peer) => void) => Promise<Peer>} [connect]
 * @property {(error: Error) => void} [cancel]
 * @property {() => Promise<unknown>} shutDown Lets the writes so far finish, and closes.
 */

/** A push source and a sink in one. */
class SocketDevice extends PushDevice {
  /** @type {Promise<unknown> | undefined} */
  #closing;
  #transport;

  static {
    markBuiltIn(SocketDevice.prototype.write);
  }

  /** @param {Transport} transport */
  constructor(transport) {
    if (!transport?.writer) {
      throw invalidState('SocketDevice is abstract. Make a Net.TCP.Socket or a Net.UDPSocket');
    }
    super(transport.source);
    this.#transport = transport;
  }

  get ready() {
    return this.#transport.open;
  }

  get eof() {
    return this.#closing !== undefined || this.#transport.handle.closed;
  }

  get available() {
    return this.#transport.available;
  }

  address() {
    return this.#transport.handle.address();
  }

  /**
   * @param {string} host
   * @param {number | string} port
   */
  async connect(host, port) {
    if (typeof host !== 'string' || !/^[^\0]+$/.test(host)) {
      throw invalidArgument('host', 'a name or an IP address', host);
    }
    const transport = this.#transport;
    if (this.eof) throw invalidState('The socket is closed');
    if (!transport.connect) throw invalidState('The socket is already connected');
    const peer = await transport.connect(host, checkPort(port, 1), (candidate) => {
      this.emit('attempt', candidate.address, String(candidate.port));
    });
    this.emit('connected', peer.address, peer.port);
    return this;
  }

  resume() {
    const promise = super.resume();
    this.#transport.flow(this.state === 'resumed');
    return promise;
  }

  pause() {
    this.#transport.flow(false);
    return super.pause();
  }

  reset() {
    return this.pause();
  }

  /** @param {unknown} chunk */
  write(chunk) {
    return this.#transport.writer.write(chunk);
  }

  /** @param {unknown} chunk */
  writeSync(chunk) {
    return this.#transport.writer.writeSync(chunk);
  }

  async cancel() {
    const error = new NexusError('ERR_NEXUS_CLOSED', 'The operation was cancelled');
    this.#transport.cancel?.(error);
    this.#transport.writer.cancel(error);
    if (this[FLOW].device?.result) await this[FLOW].fail(error, true);
  }

  async close() {
    this.#closing ??= this.#transport.shutDown();
    await this.#closing;
    const flow = this[FLOW];
    // If a target of the flow fails, it is for that stream to report it.
    if (flow.source.graceful) await flow.close()?.catch(ignore);
    else if (flow.state === 'paused') flow.resume();
    return this;
  }

  /** @param {unknown} chunk */
  [PUT](chunk) {
    return this.#transport.writer.put(chunk);
  }

  [BRANCH]() {
    return this.#transport.writer.branch();
  }
}

module.exports = { SocketDevice };
