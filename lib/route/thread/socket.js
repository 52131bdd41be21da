'use strict';

// What `req.socket` is on a worker. It knows the connection's addresses and passes on its settings,
// but carries no bytes.

const { Duplex } = require('node:stream');
const { NexusError } = require('../../errors.js');
const { SERVER_FIELDS, SOCKET_FIELDS, Step } = require('../shared/protocol.js');
const { forbid, stayedOnMain } = require('../shared/stand-ins.js');

const MAIN_THREAD_ONLY = [
  'bytesRead',
  'bytesWritten',
  'alpnProtocol',
  'authorizationError',
  'getCertificate',
  'getCipher',
  'getPeerCertificate',
  'getPeerX509Certificate',
  'getProtocol',
];

/** @param {string} what */
function notMovable(what) {
  const message = `A moved route cannot ${what}: the connection stays on the main thread. Handle it without Nexus.route, and move its heavy work with Nexus.task`;
  return new NexusError('ERR_NEXUS_INVALID_STATE', message);
}

class SocketStandIn extends Duplex {
  #isReal = true;
  #fields;
  #take;

  /**
   * @param {unknown[]} fields
   * @param {(step: unknown[]) => void} take
   */
  constructor(fields, take) {
    super();
    this.#fields = fields;
    this.#take = take;
    for (let at = 0; at < SOCKET_FIELDS.length; at++)
      /** @type {any} */ (this)[SOCKET_FIELDS[at]] = fields[at] ?? undefined;
  }

  get server() {
    const get = (/** @type {unknown} */ _, /** @type {any} */ key) => {
      const index = SERVER_FIELDS.indexOf(key);
      if (index < 0) throw stayedOnMain('req.socket.server', 'part of the connection');
      return this.#fields[SOCKET_FIELDS.length + index] ?? undefined;
    };
    return new Proxy({}, { get });
  }

  /** The real connection has closed, or is no longer this request's. */
  disconnect() {
    this.#isReal = false;
    this.destroy();
  }

  /**
   * @param {string} method
   * @param {unknown[]} args
   */
  #forward(method, ...args) {
    if (this.#isReal) this.#take([Step.CALL_SOCKET, method, ...args]);
    return this;
  }

  address() {
    const {
      localAddress: address,
      localFamily: family,
      localPort: port,
    } = /** @type {any} */ (this);
    return { address, family, port };
  }

  /**
   * @param {number} milliseconds
   * @param {() => void} [listener]
   */
  setTimeout(milliseconds, listener) {
    if (listener) this.once('timeout', listener);
    return this.#forward('setTimeout', milliseconds);
  }

  /** @param {boolean} [isOn] */
  setNoDelay(isOn) {
    return this.#forward('setNoDelay', isOn);
  }

  /** @param {unknown[]} args */
  setKeepAlive(...args) {
    return this.#forward('setKeepAlive', ...args);
  }

  /** @returns {never} */
  write() {
    throw notMovable('write to its socket');
  }

  _read() {}

  /** @param {() => void} done */
  _final(done) {
    this.#forward('end');
    done();
  }

  /**
   * @param {unknown} _error Node's server would swallow it too.
   * @param {(error?: Error | null) => void} done
   */
  _destroy(_error, done) {
    this.#forward('destroy');
    done();
  }
}

for (const key of MAIN_THREAD_ONLY)
  forbid(SocketStandIn.prototype, key, () =>
    stayedOnMain(`req.socket.${key}`, 'part of the connection'),
  );

module.exports = { SocketStandIn, notMovable };
