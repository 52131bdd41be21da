'use strict';

// Sends a request's body to the worker, as fast as the handler reads it.
//
// The handler may stop halfway and call `next()`, and a stream that has ended takes nothing back. So
// the real request is kept from ending until the worker says that it is done with the body.

const { Socket } = require('node:net');
const { setImmediate } = require('../timers.js');
const { asBytes, readAll } = require('./shared/chunks.js');
const { Notice } = require('./shared/protocol.js');

/** @import { IncomingMessage } from 'node:http' */

/** More chunks than this at once must be small, and are cheaper to join than to send one by one. */
const MOST_CHUNKS = 64;

class Upload {
  /** @type {Buffer[]} */
  #chunks = [];
  /** @type {ArrayBuffer[]} The memory of those chunks that nobody else can have seen. */
  #moved = [];
  /** @type {unknown} The latest chunk that Node's parser made. */
  #fresh;
  #credit = 0;
  /** Whether the end of the body has come, and `push` has not been told. */
  #isEndHeld = false;
  /** Whether the whole body was sent while a copy stays in the request's buffer. */
  #isPeeked = false;
  #isFlushDue = false;
  #isStopped = false;
  #request;
  #send;
  #push;
  #wasFlowing;

  /**
   * @param {IncomingMessage} request
   * @param {boolean} wasFlowing Whether earlier middleware listens to the body too.
   * @param {(notice: unknown[], moved?: ArrayBuffer[]) => void} send
   */
  constructor(request, wasFlowing, send) {
    this.#request = request;
    this.#wasFlowing = wasFlowing;
    this.#send = send;
    this.#push = request.push;
    if (request.complete && !wasFlowing) {
      this.#peek();
      return;
    }
    const isParsed = request.socket instanceof Socket;
    request.push = (chunk, encoding) => {
      if (chunk === null) return this.#onEnd();
      if (isParsed) this.#fresh = chunk;
      return this.#push.call(request, chunk, encoding);
    };
    request.on('data', this.#onData).on('end', this.#onRealEnd);
  }

  /** The body has all come, so reading it out would end the request. */
  #peek() {
    const request = this.#request;
    const chunks = readAll(request);
    if (chunks.length > 0) {
      this.#chunks.push(Buffer.concat(chunks));
      request.unshift(this.#chunks[0]);
    }
    this.#isPeeked = true;
    this.#flush(true);
  }

  /** @param {Buffer | string} chunk */
  #onData = (chunk) => {
    const bytes = asBytes(chunk, this.#request);
    const isOurs = bytes === this.#fresh && this.#request.listenerCount('data') === 1;
    if (isOurs && bytes.length === bytes.buffer.byteLength)
      this.#moved.push(/** @type {ArrayBuffer} */ (bytes.buffer));
    this.#chunks.push(bytes);
    this.#credit -= bytes.length;
    if (this.#credit <= 0) this.#request.pause();
    this.#flushSoon();
  };

  #onRealEnd = () => this.#flush(true);

  #onEnd() {
    this.#isEndHeld = true;
    this.#flushSoon();
    return false;
  }

  /** One turn of the event loop reads many chunks, and a message costs more than a chunk. */
  #flushSoon() {
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    setImmediate(() => {
      this.#isFlushDue = false;
      this.#flush(this.#isEndHeld && this.#request.readableLength === 0);
    });
  }

  /** @param {boolean} isLast */
  #flush(isLast) {
    if (this.#isStopped || (this.#chunks.length === 0 && !isLast)) return;
    const trailers = isLast ? this.#request.rawTrailers : undefined;
    const [chunks, moved] = [this.#chunks.splice(0), this.#moved.splice(0)];
    if (chunks.length > MOST_CHUNKS) this.#send([Notice.BODY, [Buffer.concat(chunks)], trailers]);
    else this.#send([Notice.BODY, chunks, trailers], moved);
    if (isLast) this.#isStopped = true;
  }

  /** @param {number} bytes How much more the worker has room for. */
  pull(bytes) {
    this.#credit += bytes;
    if (this.#credit > 0 && !this.#isStopped) this.#request.resume();
  }

  /** Sends what it has read, and no more. */
  stop() {
    this.#flush(this.#isEndHeld && this.#request.readableLength === 0);
    this.#isStopped = true;
    if (!this.#isPeeked) this.#request.pause();
  }

  /**
   * Leaves the request as if the handler had read it on this thread.
   * @param {Buffer} [unread] What the handler left. Without it, the rest of the body is dropped.
   */
  release(unread) {
    const request = this.#request;
    this.#isStopped = true;
    request.push = this.#push;
    request.off('data', this.#onData).off('end', this.#onRealEnd);
    if (this.#isPeeked) readAll(request);
    if (unread?.length && !request.readableEnded && !this.#wasFlowing) request.unshift(unread);
    if (this.#isEndHeld) request.push(null);
    // A stream that was paused would not start to flow for its next listener.
    if (unread && !this.#wasFlowing) Reflect.set(request, 'readableFlowing', null);
    else request.resume();
  }
}

module.exports = { Upload };
