'use strict';

const { isIPv6 } = require('node:net');
const { checkBytes, toArrayBuffer } = require('../bytes.js');
const { NexusError } = require('../errors.js');
const { ignore } = require('../io/deferred.js');
const { invalidState } = require('../io/errors.js');
const { blamePeer, sparePeers } = require('../io/peer-errors.js');
const { checkAddress, locate } = require('./addresses.js');
const { dial } = require('./dial.js');
const { End } = require('./end.js');
const { Hold } = require('./hold.js');
const { SocketDevice } = require('./socket.js');
const { Writer } = require('./writer.js');

/** @import { Peer } from './addresses.js' */
/** @import { Transport } from './socket.js' */

const LARGEST_DATAGRAM = 65507;
/** The network's reports on an earlier datagram. The socket works on after them. */
const BOUNCES = ['ECONNREFUSED', 'ECONNRESET', 'EHOSTUNREACH', 'ENETUNREACH'];

/** @implements {Transport} */
class Udp {
  end = new End('socket');
  /** @type {[bytes: Buffer, address: string, port: number][]} */
  #received = [];
  /** @type {Promise<void> | undefined} */
  #receiving;
  /** @type {WeakMap<ArrayBuffer, Peer>} */
  #senders = new WeakMap();
  /** @type {Promise<unknown> | undefined} */
  #connecting;
  #connected = false;
  #shutting = false;
  #hold = new Hold();
  #flow = 0;

  /** @type {Transport['source']} */
  source = {
    read: () => this.#read(),
    about: (chunk) => [this.#senders.get(chunk)],
    release: () => this.#flow++,
    farewell: () => undefined,
    settled: () => this.#hold.set(false),
    endless: true,
  };

  writer = new Writer(this.end, {
    admit: (bytes) => {
      if (bytes && this.#shutting) throw invalidState('The socket is closed');
      if (bytes && !this.#connected && !this.#connecting) {
        throw invalidState('The socket has no peer. Call connect() first, or use send()');
      }
    },
    send: (bytes) => bytes && this.end.start('write', bytes).catch(rethrow),
    // One lost datagram is no failure of the socket, and an `error` event would stop its streams.
    failed: ignore,
    canLend: () => this.#connected && !this.#shutting,
  });

  get open() {
    return !this.#shutting && Boolean(this.end.number ?? this.#connecting);
  }

  get available() {
    const held = this.#received.reduce((sum, [bytes]) => sum + bytes.length, 0);
    return this.end.number ? held + this.end.call('available') : 0;
  }

  /** @param {boolean} flowing */
  flow(flowing) {
    this.#hold.set(flowing);
  }

  /** @type {NonNullable<Transport['connect']>} */
  connect(host, port, announce) {
    /** @param {Peer} peer */
    const connect = (peer) => {
      announce(peer);
      const address = this.#reach(peer.address);
      this.end.call('udp.connect', address, peer.port);
      this.#connected = true;
    };
    const family = this.end.local && !isIPv6(this.end.local.address) ? 4 : 0;
    const connecting = this.writer.turns.run(() => dial(host, port, connect, family));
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
    if (this.#shutting) throw invalidState('The socket is closed');
    const address = this.#reach(peer.address);
    /** @param {Buffer} own */
    const send = (own) => this.end.start('udp.send', own, address, peer.port);
    return this.writer.queue(bytes, false, (own) =>
      send(/** @type {Buffer} */ (own)).catch((error) => rethrow(locate(error, peer))),
    );
  }

  async shut() {
    this.#shutting = true;
    await this.writer.drain();
    this.end.close();
    // A receive that is under way holds the port.
    await Promise.allSettled([this.#receiving]);
  }

  /**
   * Binds to any port if need be, and gives an address in the socket's own family.
   * @param {string} address
   */
  #reach(address) {
    const { end } = this;
    if (!end.number) end.bind('udp.bind', { address: isIPv6(address) ? '::' : '0.0.0.0', port: 0 });
    return isIPv6(end.local?.address ?? '') && !isIPv6(address) ? `::ffff:${address}` : address;
  }

  async #read() {
    const flow = this.#flow;
    if (this.#connecting) await this.#connecting;
    while (!this.end.closed && flow === this.#flow) {
      const next = this.#received.shift();
      if (next) {
        const chunk = toArrayBuffer(next[0]);
        this.#senders.set(chunk, { address: next[1], port: next[2] });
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
      this.#received = await this.end.start('udp.receive');
    } catch (/** @type {any} */ error) {
      if (!BOUNCES.includes(error.code)) throw error;
    }
  }
}

/**
 * @param {any} error
 * @returns {never}
 */
function rethrow(error) {
  // The peer chooses its address, and so whether it can be sent to.
  throw error.syscall ? blamePeer(error) : error;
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
    this.#udp.end.bind('udp.bind', checkAddress(address, port, 0));
    return this;
  }

  /**
   * @param {unknown} datagram
   * @param {Peer} peer
   */
  send(datagram, peer) {
    return sparePeers(async () =>
      this.#udp.send(
        checkBytes('The datagram', datagram),
        checkAddress(peer?.address, peer?.port, 0),
      ),
    );
  }
}

module.exports = { UDPSocket };
