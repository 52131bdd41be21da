'use strict';

const { NexusError } = require('../errors.js');
const { deferred, ignore } = require('../io/deferred.js');
const { invalidState } = require('../io/errors.js');
const { blamePeer, isPeers } = require('../io/peer-errors.js');
const { call, start, tryWrite } = require('../native/network.js');
const { setImmediate, setTimeout } = require('../timers.js');
const { dial } = require('./dial.js');
const { End } = require('./end.js');
const { Hold } = require('./hold.js');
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
  end = new End('socket');
  /** @type {Socket | undefined} */
  device;
  /** @type {Deferred<Peer> | undefined} While it connects. */
  #attempt;
  #reader = new Reader(this.end);
  #hold = new Hold();
  #shutting = false;
  #hungUp = false;
  /** A `connection` listener is at work, and may yet answer a peer that has ended its side. */
  #attended = false;
  /** @type {unknown} Why the last `connect` failed. */
  #refusal;
  /** Counts what the program does with the socket. */
  #uses = 0;
  #limits;

  /** @type {Transport['source']} */
  source = {
    read: async () => {
      if (this.#attempt) await this.#attempt.promise;
      if (this.end.closed && this.end.fault && !this.#hungUp) throw this.end.fault;
      const chunk = this.end.closed ? null : await this.#reader.read();
      if (chunk === null && this.end.fault && !this.#hungUp) throw this.end.fault;
      return this.end.closed ? null : chunk;
    },
    part: () => this.#reader.part(),
    release: () => this.#reader.release(),
    farewell: () => this.#farewell(),
    settled: (failed) => {
      this.#hold.set(false);
      if (this.end.fault) this.#shutSoon();
      else if (failed && this.end.number) this.#whenUnused(() => this.shut());
    },
  };

  writer = new Writer(this.end, {
    admit: (bytes) => {
      this.#uses++;
      if (bytes && this.#shutting) throw this.end.fault ?? invalidState('The socket is closed');
      if (bytes && !this.#attempt) this.end.require();
    },
    send: (bytes) => {
      if (!bytes?.length) return undefined;
      if (!this.end.number && this.#refusal) throw this.#refusal;
      const count = tryWrite(this.end.require(), bytes);
      return count < bytes.length && this.end.start('write', bytes.subarray(count));
    },
    failed: () => this.#broken(),
    canLend: () => this.end.number !== undefined && !this.#shutting,
  });

  /** @param {unknown} options */
  constructor(options) {
    this.#limits = readLimits(options, ['connectTimeout', 'writeTimeout']);
  }

  get open() {
    return !this.#shutting && Boolean(this.end.number ?? this.#attempt);
  }

  get available() {
    return this.end.number ? this.#reader.held + this.end.call('available') : 0;
  }

  /** @param {Parameters<End['open']>[0]} opened */
  adopt(opened) {
    this.end.open(opened);
    // A socket that is only written to has to notice a peer that leaves as well.
    const notice = () => this.#whenUnused(() => this.device?.resume());
    this.#reader.peek().then((chunk) => chunk || notice(), notice);
  }

  /** @param {boolean} flowing */
  flow(flowing) {
    this.#uses++;
    this.#hold.set(flowing);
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
      const opened = await start('connect', peer.address, peer.port, connectTimeout, writeTimeout);
      if (this.#attempt === attempt) this.adopt(opened);
      else call('close', opened[0]);
    };
    const hold = new Hold();
    hold.set(true);
    this.#attempt = attempt;
    this.#refusal = undefined;
    dial(host, port, connect).then(attempt.resolve, (error) => {
      if (this.#attempt === attempt) this.#refusal = error;
      attempt.reject(error);
    });
    // It takes the writer's turn, so writes wait for it.
    return this.writer.turns.run(() =>
      attempt.promise.finally(() => {
        hold.set(false);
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

  async shut(reset = false) {
    this.#shutting = true;
    // Writes that wait for the connection are still to be sent.
    if (!this.writer.waiting) {
      this.cancel(new NexusError('ERR_NEXUS_CLOSED', 'The socket was closed before it connected'));
    }
    await this.writer.drain();
    this.end.close(reset);
  }

  /** @param {boolean} attended */
  attend(attended) {
    this.#attended = attended;
    if (this.#hungUp && !this.#hold.held) this.#shutSoon();
  }

  /** Whoever awaited the flow can still write an answer. */
  #shutSoon() {
    if (!this.#hungUp || !this.#attended) setImmediate(() => this.shut());
  }

  #farewell() {
    if (this.#reader.ended && !this.#shutting && !this.end.fault) {
      this.#hungUp = true;
      this.end.fault = blamePeer(new NexusError('ERR_NEXUS_DISCONNECTED', 'The peer has hung up'));
    }
    return this.end.fault;
  }

  #broken() {
    const { fault, closed } = this.end;
    if (!fault || closed) return;
    this.#shutting = true;
    this.end.close();
    // A flow tells of the fault itself, once its read has come back.
    if (this.#hold.held || this.#hungUp) return;
    this.device?.resume();
  }

  /** @param {() => unknown} action Taken once the socket has been left alone for the grace period. */
  #whenUnused(action) {
    const uses = this.#uses;
    const check = () => {
      if (this.end.closed || this.#hold.held) return;
      if (uses === this.#uses && this.writer.turns.idle) action();
      else this.#whenUnused(action);
    };
    setTimeout(check, GRACE).unref();
  }
}

/** @type {(opened: Parameters<End['open']>[0]) => import('./acceptor.js').Guest} */
let accepted;

class Socket extends SocketDevice {
  #tcp;

  static {
    accepted = (opened) => {
      const socket = new Socket();
      const tcp = socket.#tcp;
      tcp.adopt(opened);
      tcp.attend(true);
      return {
        device: socket,
        served: () => tcp.attend(false),
        // An orderly close would pass half an answer off as whole.
        fail: (error) => tcp.shut(!isPeers(error)).then(() => socket.close()),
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
