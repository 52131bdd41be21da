'use strict';

const { isIPv6 } = require('node:net');
const { checkBytes, toArrayBuffer } = require('../bytes.js');
const { NexusError } = require('../errors.js');
const { ignore } = require('../io/deferred.js');
const { invalidState, markPeerError, withPeerErrorsHandled } = require('../io/errors.js');
const { checkAddress, withAddress } = require('./addresses.js');
const { connectByName } = require('./dial.js');
const { NativeHandle } = require('./handle.js');
const { KeepAlive } = require('./keep-alive.js');
const { SocketDevice } = require('./socket.js');
const { Writer } = require('./writer.js');

/** @import { Peer } from './addresses.js' */
/** @import { Transport } from './socket.js' */

const LARGEST_DATAGRAM = 65507;
/** The network's reports on an earlier datagram. The socket works on after them. */
const ICMP_ERRORS = ['ECONNREFUSED', 'ECONNRESET', 'EHOSTUNREACH', 'ENETUNREACH'];

/** @implements {Transport} */
class Udp {
  handle = new NativeHandle('socket');
  /** @type {(Peer & { bytes: Buffer })[]} */
  #received = [];
  /** @type {Promise<void> | undefined} */
  #receiving;
  /** @type {WeakMap<ArrayBuffer, Peer>} */
  #senders = new WeakMap();
  /** @type {Promise<unknown> | undefined} */
  #connecting;
  #connected = false;
  #closing = false;
  #keepAlive = new KeepAlive();
  #flow = 0;

  /** @type {Transport['source']} */
  source = {
    read: () => this.#read(),
    details: (chunk) => [this.#senders.get(chunk)],
    release: () => this.#flow++,
    graceful: true,
    settled: () => this.#keepAlive.set(false),
    endless: true,
  };

  writer = new Writer(this.handle, {
    admit: (bytes) => {
      if (bytes && this.#closing) throw invalidState('The socket is closed');
      if (bytes && !this.#connected && !this.#connecting) {
        throw invalidState('The socket has no peer. Call connect() first, or use send()');
      }
    },
    send: (bytes) => bytes && this.handle.start('write', { bytes }).catch(rethrow),
    // One lost datagram is no failure of the socket, and an `error` event would stop its streams.
    failed: ignore,
    canRunNatively: () => this.#connected && !this.#closing,
  });

  get open() {
    return !this.#closing && Boolean(this.handle.id ?? this.#connecting);
  }

  get available() {
    const held = this.#received.reduce((sum, { bytes }) => sum + bytes.length, 0);
    return this.handle.id ? held + this.handle.call('available') : 0;
  }

  /** @param {boolean} flowing */
  flow(flowing) {
    this.#keepAlive.set(flowing);
  }

  /** @type {NonNullable<Transport['connect']>} */
  connect(host, port, announce) {
    /** @param {Peer} peer */
    const connect = (peer) => {
      announce(peer);
      const address = this.#reach(peer.address);
      this.handle.call('udpConnect', { peer: { address, port: peer.port } });
      this.#connected = true;
    };
    const family = this.handle.local && !isIPv6(this.handle.local.address) ? 4 : 0;
    const connecting = this.writer.mutex.run(() => connectByName(host, port, connect, family));
    this.#connecting = connecting;
    return connecting.finally(() => {
      if (this.#connecting === connecting) this.#connecting = undefined;
    });
  }

  /**
   * @param {Buffer} bytes
   * @param {Peer} peer
   */
  async send(bytes, peer) {
    if (bytes.length > LARGEST_DATAGRAM) {
      const message = `A datagram holds ${LARGEST_DATAGRAM} bytes at most, and this has ${bytes.length}`;
      throw new NexusError('ERR_NEXUS_TOO_LARGE', message);
    }
    if (this.#closing) throw invalidState('The socket is closed');
    const address = this.#reach(peer.address);
    /** @param {Buffer} own */
    const send = (own) =>
      this.handle.start('udpSend', { bytes: own, peer: { address, port: peer.port } });
    return this.writer.queue(bytes, false, (own) =>
      send(/** @type {Buffer} */ (own)).catch((error) => rethrow(withAddress(error, peer))),
    );
  }

  async shutDown() {
    this.#closing = true;
    await this.writer.drain();
    this.handle.close();
    // A receive that is under way holds the port.
    await Promise.allSettled([this.#receiving]);
  }

  /**
   * Binds to any port if need be, and gives an address in the socket's own family.
   * @param {string} address
   */
  #reach(address) {
    const { handle } = this;
    if (!handle.id)
      handle.bind('udpBind', { address: isIPv6(address) ? '::' : '0.0.0.0', port: 0 });
    return isIPv6(handle.local?.address ?? '') && !isIPv6(address) ? `::ffff:${address}` : address;
  }

  async #read() {
    const flow = this.#flow;
    if (this.#connecting) await this.#connecting;
    while (!this.handle.closed && flow === this.#flow) {
      const next = this.#received.shift();
      if (next) {
        const chunk = toArrayBuffer(next.bytes);
        this.#senders.set(chunk, { address: next.address, port: next.port });
        return chunk;
      }
      this.#receiving ??= this.#receive().finally(() => {
        this.#receiving = undefined;
      });
      await this.#receiving;
    }
    return null;
  }

  async #receive() {
    try {
      this.#received = await this.handle.start('udpReceive');
    } catch (/** @type {any} */ error) {
      if (!ICMP_ERRORS.includes(error.code)) throw error;
    }
  }
}

/**
 * @param {any} error
 * @returns {never}
 */
function rethrow(error) {
  // The peer chooses its address, and so whether it can be sent to.
  throw error.syscall ? markPeerError(error) : error;
}

class UDPSocket extends SocketDevice {
  #udp;

  constructor() {
    const udp = new Udp();
    super(udp);
    this.#udp = udp;
  }

  /**
   * @param {string} address
   * @param {number | string} port
   */
  async bind(address, port) {
    this.#udp.handle.bind('udpBind', checkAddress(address, port, 0));
    return this;
  }

  /**
   * @param {unknown} datagram
   * @param {Peer} peer
   */
  send(datagram, peer) {
    return withPeerErrorsHandled(async () =>
      this.#udp.send(
        checkBytes('The datagram', datagram),
        checkAddress(peer?.address, peer?.port, 0),
      ),
    );
  }
}

module.exports = { UDPSocket };
