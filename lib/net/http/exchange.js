'use strict';

const { hasListeners } = require('../../emitter.js');
const { NexusError } = require('../../errors.js');
const { invalidState } = require('../../io/errors.js');
const { blamePeer, isPeers } = require('../../io/peer-errors.js');
const { setImmediate } = require('../../timers.js');
const { End } = require('../end.js');
const { Reader } = require('../reader.js');
const { Writer } = require('../writer.js');
const { Head } = require('./head.js');

/** @import { Transport } from '../socket.js' */
/** @import { Connection } from './connection.js' */

const nothing = async () => null;

/**
 * The state of one request and its response, which the connection, the request and the response
 * show to the program.
 * @implements {Transport}
 */
class Exchange {
  head = new Head();
  /** @type {Connection | undefined} */
  connection;
  /** The head has been sent, or may be at any moment. */
  locked = false;
  /** The program has written its last. */
  ending = false;
  /** The response is complete, or never will be. */
  over = false;
  available = 0;
  /** A flow from the request or into the response failed, and the program has not said what to answer instead. */
  #abandoned = false;
  #served = false;
  #reading = false;
  #hasBody;
  #open;

  /**
   * @param {number} number
   * @param {boolean} hasBody
   * @param {import('../../id-table.js').IdTable<Exchange>} open Where the server finds it.
   */
  constructor(number, hasBody, open) {
    this.id = number;
    this.#hasBody = hasBody;
    this.#open = open;
    open.add(this);
    this.end = new End('exchange', number);
    /** @type {Transport['source']} */
    this.source = hasBody
      ? this.#body()
      : { read: nothing, settled: (failed) => this.#read(failed) };
    this.writer = new Writer(this.end, {
      admit: (bytes) => this.#admit(bytes),
      send: (bytes) => (bytes ? this.end.start('write', bytes) : this.#complete()),
      failed: (error) => this.#break(error),
      canLend: () => !this.ending && !this.over,
      lend: () => this.#lock(),
      takeBack: (ended) => {
        if (ended) this.#finish();
        else if (this.end.number) this.locked = this.end.call('http.started');
        this.ending ||= ended;
      },
    });
  }

  get open() {
    return !this.ending && !this.over;
  }

  /** @param {boolean} reading */
  flow(reading) {
    this.#reading ||= reading;
  }

  /** Gives the head, to be changed. */
  edit() {
    if (this.locked) throw invalidState('The headers have been sent');
    this.#abandoned = false;
    return this.head;
  }

  /** @param {string | Uint8Array} body */
  send(body) {
    const { status } = this.edit();
    this.locked = true;
    this.ending = true;
    if (this.over) return;
    // An answer to HEAD gives the length of a body that it does not have.
    const keepLength = body.length === 0 && (status === 304 || this.#isHead());
    this.end.call('http.send', status, this.head.text(keepLength), body);
    this.#finish();
  }

  /** Answers 500 if there is still time, and otherwise lets the client see the response break. */
  fail() {
    if (!this.open) return;
    const error = new NexusError('ERR_NEXUS_CLOSED', 'The response has failed');
    // Work that the failed listener left behind may still write.
    this.end.fault ??= blamePeer(error);
    if (this.locked) {
      this.shut();
      return;
    }
    this.head.status = 500;
    const type = 'content-type:text/plain; charset=utf-8';
    this.end.call('http.send', 500, type, 'Internal Server Error');
    this.#finish();
  }

  /** A flow from the request or into the response has failed. */
  abandon() {
    this.#abandoned = true;
    if (this.locked) this.fail();
    else if (this.#served) this.served();
  }

  served() {
    this.#served = true;
    if (this.#abandoned) setImmediate(() => this.#abandoned && this.fail());
  }

  gone() {
    const fault = this.end.diagnose();
    this.#break(fault ?? blamePeer(new NexusError('ERR_NEXUS_DISCONNECTED', 'The client left')));
  }

  /** @param {Error} error */
  cancel(error) {
    if (this.over) return;
    this.end.fault ??= error;
    this.end.call('interrupt');
    this.#finish();
  }

  async shut() {
    if (this.over) return;
    if (this.open) this.end.fault ??= invalidState('The connection is closed');
    await this.writer.drain();
    this.#finish();
  }

  /** Completes the response, unless it is over. */
  async close() {
    try {
      await (this.open && !this.end.fault ? this.writer.put(null) : this.writer.drain());
    } catch (error) {
      if (!isPeers(error)) throw error;
    }
  }

  #isHead() {
    return this.connection?.request.method === 'HEAD';
  }

  /** @param {Buffer | null} bytes */
  #admit(bytes) {
    if (!bytes && this.#abandoned) this.fail();
    if (this.end.fault) throw this.end.fault;
    if (bytes && this.ending) throw invalidState('The response is complete');
    this.ending ||= !bytes;
    if (!this.over) this.#lock();
  }

  #lock() {
    if (!this.locked) this.end.call('http.head', this.edit().status, this.head.text(true));
    this.locked = true;
  }

  #complete() {
    if (this.over && this.end.fault) throw this.end.fault;
    if (!this.over) this.end.call('end');
    this.#finish();
  }

  /** @param {any} error */
  #break(error) {
    if (this.over) return;
    this.end.fault ??= error;
    this.connection?.response.emit('error', error);
    this.connection?.emit('error', error);
    this.#finish();
  }

  #finish() {
    if (this.over) return;
    this.over = true;
    this.#open.delete(this);
    // The program may be about to read the body, or be in the middle of it.
    if (this.#hasBody) setImmediate(() => this.#release());
    else this.end.close();
    if (this.connection && hasListeners(this.connection, 'close')) this.connection.emit('close');
  }

  /** @param {boolean} failed */
  #read(failed) {
    this.#reading = false;
    // Whatever was to answer at the body's end will not.
    if (failed) this.abandon();
    this.#release();
  }

  #release() {
    if (!this.over) return;
    if (this.#reading && !this.end.fault) this.end.closeWhenDropped();
    else this.end.close();
  }

  /** @returns {Transport['source']} */
  #body() {
    const reader = new Reader(this.end);
    const discarded = 'The body is discarded once the response is complete. Read it before';
    return {
      read: () =>
        this.end.closed && !reader.ended
          ? Promise.reject(this.end.fault ?? invalidState(discarded))
          : reader.read(),
      part: () => reader.part(),
      release: () => reader.release(),
      settled: (failed) => this.#read(failed),
    };
  }
}

module.exports = { Exchange };
