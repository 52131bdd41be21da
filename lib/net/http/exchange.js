'use strict';

const { hasListeners } = require('../../emitter.js');
const { NexusError } = require('../../errors.js');
const { invalidState, isPeerError, markPeerError } = require('../../io/errors.js');
const { setImmediate } = require('../../timers.js');
const { NativeHandle } = require('../handle.js');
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
  headersSent = false;
  /** The program has written its last. */
  ending = false;
  /** The response is complete, or never will be. */
  finished = false;
  available = 0;
  /** A flow from the request or into the response failed, and the program has not said what to answer instead. */
  #abandoned = false;
  #listenersDone = false;
  #reading = false;
  #hasBody;
  #open;

  /**
   * @param {number} id
   * @param {boolean} hasBody
   * @param {import('../../id-table.js').IdTable<Exchange>} open Where the server finds it.
   */
  constructor(id, hasBody, open) {
    this.id = id;
    this.#hasBody = hasBody;
    this.#open = open;
    open.add(this);
    this.handle = new NativeHandle('exchange', id);
    /** @type {Transport['source']} */
    this.source = hasBody
      ? this.#body()
      : { read: nothing, settled: (failed) => this.#onBodySettled(failed) };
    this.writer = new Writer(this.handle, {
      admit: (bytes) => this.#admit(bytes),
      send: (bytes) => (bytes ? this.handle.start('write', { bytes }) : this.#complete()),
      failed: (error) => this.#onBroken(error),
      canRunNatively: () => !this.ending && !this.finished,
      beforeNativeRun: () => this.#sendHead(),
      afterNativeRun: (ended) => {
        if (ended) this.#finish();
        else if (this.handle.id) this.headersSent = this.handle.call('httpStarted');
        this.ending ||= ended;
      },
    });
  }

  get open() {
    return !this.ending && !this.finished;
  }

  get isComplete() {
    return this.finished && this.ending && !this.handle.fault && this.writer.mutex.idle;
  }

  /** @param {boolean} reading */
  flow(reading) {
    this.#reading ||= reading;
  }

  /** Gives the head, to be changed. */
  edit() {
    if (this.headersSent) throw invalidState('The headers have been sent');
    this.#abandoned = false;
    return this.head;
  }

  /** @param {string | Uint8Array} body */
  send(body) {
    const { status } = this.edit();
    this.headersSent = true;
    this.ending = true;
    if (this.finished) return;
    // An answer to HEAD gives the length of a body that it does not have.
    const keepLength = body.length === 0 && (status === 304 || this.#isHead());
    this.handle.call('httpSend', { status, headers: this.head.text(keepLength), body });
    this.#finish();
  }

  /** Answers 500 if there is still time, and otherwise lets the client see the response break. */
  fail() {
    if (!this.open) return;
    const error = new NexusError('ERR_NEXUS_CLOSED', 'The response has failed');
    // Work that the failed listener left behind may still write.
    this.handle.fault ??= markPeerError(error);
    if (this.headersSent) {
      this.shutDown();
      return;
    }
    this.head.status = 500;
    const headers = 'content-type:text/plain; charset=utf-8';
    this.handle.call('httpSend', { status: 500, headers, body: 'Internal Server Error' });
    this.#finish();
  }

  /** A flow from the request or into the response has failed. */
  abandon() {
    this.#abandoned = true;
    if (this.headersSent) this.fail();
    else if (this.#listenersDone) this.listenersDone();
  }

  listenersDone() {
    this.#listenersDone = true;
    if (this.#abandoned) setImmediate(() => this.#abandoned && this.fail());
  }

  aborted() {
    const fault = this.handle.diagnose();
    this.#onBroken(
      fault ?? markPeerError(new NexusError('ERR_NEXUS_DISCONNECTED', 'The client left')),
    );
  }

  /** @param {Error} error */
  cancel(error) {
    if (this.finished) return;
    this.handle.fault ??= error;
    this.handle.call('interrupt');
    this.#finish();
  }

  async shutDown() {
    if (this.finished) return;
    if (this.open) this.handle.fault ??= invalidState('The connection is closed');
    await this.writer.drain();
    this.#finish();
  }

  /** Completes the response, unless it is over. */
  async close() {
    try {
      await (this.open && !this.handle.fault ? this.writer.put(null) : this.writer.drain());
    } catch (error) {
      if (!isPeerError(error)) throw error;
    }
  }

  #isHead() {
    return this.connection?.request.method === 'HEAD';
  }

  /** @param {Buffer | null} bytes */
  #admit(bytes) {
    if (!bytes && this.#abandoned) this.fail();
    if (this.handle.fault) throw this.handle.fault;
    if (bytes && this.ending) throw invalidState('The response is complete');
    this.ending ||= !bytes;
    if (!this.finished) this.#sendHead();
  }

  #sendHead() {
    if (!this.headersSent)
      this.handle.call('httpHead', { status: this.edit().status, headers: this.head.text(true) });
    this.headersSent = true;
  }

  #complete() {
    if (this.finished && this.handle.fault) throw this.handle.fault;
    if (!this.finished) this.handle.call('end');
    this.#finish();
  }

  /** @param {any} error */
  #onBroken(error) {
    if (this.finished) return;
    this.handle.fault ??= error;
    this.connection?.response.emit('error', error);
    this.connection?.emit('error', error);
    this.#finish();
  }

  #finish() {
    if (this.finished) return;
    this.finished = true;
    this.#open.delete(this);
    // The program may be about to read the body, or be in the middle of it.
    if (this.#hasBody) setImmediate(() => this.#release());
    else this.handle.close();
    if (this.connection && hasListeners(this.connection, 'close')) this.connection.emit('close');
  }

  /** @param {boolean} failed */
  #onBodySettled(failed) {
    this.#reading = false;
    // Whatever was to answer at the body's end will not.
    if (failed) this.abandon();
    this.#release();
  }

  #release() {
    if (!this.finished) return;
    if (this.#reading && !this.handle.fault) this.handle.closeWhenDropped();
    else this.handle.close();
  }

  /** @returns {Transport['source']} */
  #body() {
    const reader = new Reader(this.handle);
    const discarded = 'The body is discarded once the response is complete. Read it before';
    return {
      read: () =>
        this.handle.closed && !reader.ended
          ? Promise.reject(this.handle.fault ?? invalidState(discarded))
          : reader.read(),
      part: () => reader.part(),
      release: () => reader.release(),
      settled: (failed) => this.#onBodySettled(failed),
    };
  }
}

module.exports = { Exchange };
