'use strict';

const { NexusError } = require('../errors.js');
const { deferred, ignore } = require('../io/deferred.js');
const { invalidState, isPeerError, markPeerError } = require('../io/errors.js');
const { call, start, tryWrite } = require('../native/network.js');
const { setImmediate, setTimeout } = require('../timers.js');
const { connectByName } = require('./dial.js');
const { NativeHandle } = require('./handle.js');
const { KeepAlive } = require('./keep-alive.js');
const { readLimits } = require('./limits.js');
const { Reader } = require('./reader.js');
const { SocketDevice } = require('./socket.js');
const { Writer } = require('./writer.js');

/** @import { Deferred } from '../io/deferred.js' */
/** @import { Peer } from './addresses.js' */
/** @import { Transport } from './socket.js' */

/** A socket whose flow has failed, or whose peer hung up unheard, closes after this long unused. */
const GRACE = 2000;

/** @implements {Transport} */
class Tcp {
  handle = new NativeHandle('socket');
  /** @type {Socket | undefined} */
  device;
  /** @type {Deferred<Peer> | undefined} While it connects. */
  #attempt;
  #reader = new Reader(this.handle);
  #keepAlive = new KeepAlive();
  #closing = false;
  #hungUp = false;
  /** A `connection` listener is at work, and may yet answer a peer that has ended its side. */
  #serving = false;
  /** @type {unknown} Why the last `connect` failed. */
  #connectError;
  /** Counts what the program does with the socket. */
  #uses = 0;
  #limits;

  /** @type {Transport['source']} */
  source = {
    read: async () => {
      if (this.#attempt) await this.#attempt.promise;
      if (this.handle.closed && this.handle.fault && !this.#hungUp) throw this.handle.fault;
      const chunk = this.handle.closed ? null : await this.#reader.read();
      if (chunk === null && this.handle.fault && !this.#hungUp) throw this.handle.fault;
      return this.handle.closed ? null : chunk;
    },
    part: () => this.#reader.part(),
    release: () => this.#reader.release(),
    graceful: true,
    hangUp: () => this.#hangUp(),
    settled: (failed) => {
      this.#keepAlive.set(false);
      if (this.handle.fault) this.#shutDownSoon();
      else if (failed && this.handle.id) this.#whenUnused(() => this.shutDown());
    },
  };

  writer = new Writer(this.handle, {
    admit: (bytes) => {
      this.#uses++;
      if (bytes && this.#closing) throw this.handle.fault ?? invalidState('The socket is closed');
      if (bytes && !this.#attempt) this.handle.require();
    },
    send: (bytes) => {
      if (!bytes?.length) return undefined;
      if (!this.handle.id && this.#connectError) throw this.#connectError;
      const count = tryWrite(this.handle.require(), bytes);
      return count < bytes.length && this.handle.start('write', { bytes: bytes.subarray(count) });
    },
    failed: () => this.#broken(),
    canRunNatively: () => this.handle.id !== undefined && !this.#closing,
  });

  /** @param {unknown} options */
  constructor(options) {
    this.#limits = readLimits(options, ['connectTimeout', 'writeTimeout']);
  }

  get open() {
    return !this.#closing && Boolean(this.handle.id ?? this.#attempt);
  }

  get available() {
    return this.handle.id ? this.#reader.held + this.handle.call('available') : 0;
  }

  /** @param {Parameters<NativeHandle['open']>[0]} opened */
  adopt(opened) {
    this.handle.open(opened);
    // A socket that is only written to has to notice a peer that leaves as well.
    const notice = () => this.#whenUnused(() => this.device?.resume());
    this.#reader.peek().then((chunk) => chunk || notice(), notice);
  }

  /** @param {boolean} flowing */
  flow(flowing) {
    this.#uses++;
    this.#keepAlive.set(flowing);
  }

  /** @type {NonNullable<Transport['connect']>} */
  async connect(host, port, announce) {
    if (this.open) throw invalidState('The socket is already connected');
    /** @type {Deferred<Peer>} */
    const attempt = deferred();
    const { connectTimeout, writeTimeout } = this.#limits;
    /** @param {Peer} peer */
    const connect = async (peer) => {
      if (this.#attempt !== attempt) return;
      announce(peer);
      const opened = await start('connect', { peer, connectTimeout, writeTimeout });
      if (this.#attempt === attempt) this.adopt(opened);
      else call('close', { handle: opened.handle });
    };
    const keepAlive = new KeepAlive();
    keepAlive.set(true);
    this.#attempt = attempt;
    this.#connectError = undefined;
    connectByName(host, port, connect).then(attempt.resolve, (error) => {
      if (this.#attempt === attempt) this.#connectError = error;
      attempt.reject(error);
    });
    // It holds the writer's mutex, so writes wait for it.
    return this.writer.mutex.run(() =>
      attempt.promise.finally(() => {
        keepAlive.set(false);
        if (this.#attempt === attempt) this.#attempt = undefined;
      }),
    );
  }

  /** @param {Error} error */
  cancel(error) {
    this.#attempt?.promise.catch(ignore);
    this.#attempt?.reject(error);
    this.#attempt = undefined;
  }

  async shutDown(reset = false) {
    this.#closing = true;
    // Writes that wait for the connection are still to be sent.
    if (!this.writer.waiting) {
      this.cancel(new NexusError('ERR_NEXUS_CLOSED', 'The socket was closed before it connected'));
    }
    await this.writer.drain();
    this.handle.close(reset);
  }

  /** @param {boolean} serving */
  setServing(serving) {
    this.#serving = serving;
    if (this.#hungUp && !this.#keepAlive.held) this.#shutDownSoon();
  }

  /** Whoever awaited the flow can still write an answer. */
  #shutDownSoon() {
    if (!this.#hungUp || !this.#serving) setImmediate(() => this.shutDown());
  }

  #hangUp() {
    if (this.#reader.ended && !this.#closing && !this.handle.fault) {
      this.#hungUp = true;
      this.handle.fault = markPeerError(
        new NexusError('ERR_NEXUS_DISCONNECTED', 'The peer has hung up'),
      );
    }
    return this.handle.fault;
  }

  #broken() {
    const { fault, closed } = this.handle;
    if (!fault || closed) return;
    this.#closing = true;
    this.handle.close();
    // A flow tells of the fault itself, once its read has come back.
    if (this.#keepAlive.held || this.#hungUp) return;
    this.device?.resume();
  }

  /** @param {() => unknown} action Taken once the socket has been left alone for the grace period. */
  #whenUnused(action) {
    const uses = this.#uses;
    const check = () => {
      if (this.handle.closed || this.#keepAlive.held) return;
      if (uses === this.#uses && this.writer.mutex.idle) action();
      else this.#whenUnused(action);
    };
    setTimeout(check, GRACE).unref();
  }
}

/** @type {(opened: Parameters<NativeHandle['open']>[0]) => import('./acceptor.js').Client} */
let accepted;

class Socket extends SocketDevice {
  #tcp;

  static {
    accepted = (opened) => {
      const socket = new Socket();
      const tcp = socket.#tcp;
      tcp.adopt(opened);
      tcp.setServing(true);
      return {
        device: socket,
        listenersDone: () => tcp.setServing(false),
        // An orderly close would pass half an answer off as whole.
        fail: (error) => tcp.shutDown(!isPeerError(error)).then(() => socket.close()),
      };
    };
  }

  /** @param {{ connectTimeout?: number, writeTimeout?: number }} [options] */
  constructor(options) {
    const tcp = new Tcp(options);
    super(tcp);
    this.#tcp = tcp;
    tcp.device = this;
  }
}

module.exports = { Socket, accepted };
