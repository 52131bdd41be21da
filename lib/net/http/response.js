'use strict';

const { checkBytes } = require('../../bytes.js');
const { SinkDevice } = require('../../io/devices/bases.js');
const { ABANDON, BRANCH, COMPLETE, PUT, markBuiltIn } = require('../../io/protocol.js');

/** @import { Connection } from './connection.js' */
/** @import { Exchange } from './exchange.js' */

/** @param {unknown} chunk */
function encode(chunk) {
  return typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
}

class Response extends SinkDevice {
  #exchange;

  static {
    markBuiltIn(Response.prototype.write);
  }

  /**
   * @param {Connection} connection
   * @param {Exchange} exchange
   */
  constructor(connection, exchange) {
    super();
    this.#exchange = exchange;
    this.connection = connection;
  }

  get ready() {
    return this.#exchange.open;
  }

  get headersSent() {
    return this.#exchange.headersSent;
  }

  /** @param {[code?: number]} args */
  status(...args) {
    if (args.length === 0) return this.#exchange.head.status;
    this.#exchange.edit().setStatus(args[0]);
    return this;
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  set(name, value) {
    this.#exchange.edit().set(name, value);
    return this;
  }

  /** @param {unknown} body */
  send(body = '') {
    const isText = typeof body === 'string';
    this.#exchange.send(isText ? body : checkBytes('The body', body, 'a string or bytes'));
    return this;
  }

  /** @param {unknown} chunk */
  write(chunk) {
    return this.#exchange.writer.write(encode(chunk));
  }

  /** @param {unknown} chunk */
  writeSync(chunk) {
    return this.#exchange.writer.writeSync(encode(chunk));
  }

  async close() {
    await this.#exchange.close();
    return this;
  }

  /** @param {unknown} chunk */
  [PUT](chunk) {
    return this.#exchange.writer.put(encode(chunk));
  }

  get [COMPLETE]() {
    return this.#exchange.isComplete;
  }

  [BRANCH]() {
    return this.#exchange.writer.branch();
  }

  [ABANDON]() {
    this.#exchange.abandon();
  }
}

module.exports = { Response };
