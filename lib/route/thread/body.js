'use strict';

// Feeds the worker's request with its body. Nothing is fetched until the handler starts to read.

const { now } = require('../../timers.js');
const { readAll } = require('../shared/chunks.js');
const { Step } = require('../shared/protocol.js');

/** @import { Snapshot } from '../shared/protocol.js' */

/** The most bytes that are on their way or waiting here, besides the request's own buffer. */
const WINDOW = 1024 * 1024;

/**
 * For how many milliseconds after its answer a handler may leave a body unread before it is dropped.
 * A pipe or an iterator may be waiting for a slow consumer. A bare `pause` is rarely undone.
 */
const PATIENCE = { consumer: 30_000, paused: 500 };

class BodyFeed {
  /** @type {'idle' | 'pulling' | 'done'} */
  #state = 'idle';
  /** @type {Buffer[]} */
  #chunks = [];
  /** @type {string[] | undefined} Set once the last chunk is here. */
  #trailers;
  #isWanted = false;
  /** Bytes that the request took since the main thread was last told. */
  #taken = 0;
  #lastReadAt = 0;
  #request;
  #take;
  #onEnd;

  /**
   * @param {any} request
   * @param {Snapshot['body']} state
   * @param {(step: unknown[]) => void} take
   * @param {() => void} onEnd Called when the handler has read a body that was fetched.
   */
  constructor(request, state, take, onEnd) {
    this.#request = request;
    this.#take = take;
    this.#onEnd = onEnd;
    request._read = this.#read.bind(this);
    if (state === 'unread') return;
    this.#state = 'done';
    request.complete = true;
    request.push(null);
    if (state === 'read') {
      // It has to look consumed at once, or a parser would wait for a body and then find it empty.
      const marks = { endEmitted: true, destroyed: true, closed: true, closeEmitted: true };
      Object.assign(request._readableState, marks);
    }
  }

  /** Whether the main thread's request is tied up with this one. */
  get isPulling() {
    return this.#state === 'pulling';
  }

  /** Whether the handler has stopped reading a body that it began. */
  get isAbandoned() {
    const request = this.#request;
    const hasConsumer = request._readableState.pipes.length + request.listenerCount('readable') > 0;
    if (
      request.destroyed ||
      !(hasConsumer || request.listenerCount('data') + request.listenerCount('end') > 0)
    )
      return true;
    if (request.readableFlowing || (hasConsumer && request.readableLength === 0)) return false;
    return now() - this.#lastReadAt > (hasConsumer ? PATIENCE.consumer : PATIENCE.paused);
  }

  /** Whether the handler has only to read on to get the whole body. */
  get isWhole() {
    return this.#trailers !== undefined;
  }

  /** Starts fetching if a listener is waiting for the body, without the tick that Node would take. */
  startIfWanted() {
    if (this.#request.readableFlowing !== null) this.#start();
  }

  #start() {
    if (this.#state !== 'idle') return;
    this.#state = 'pulling';
    this.#take([Step.PULL, WINDOW]);
    this.#request.prependOnceListener('end', () => {
      if (this.#state !== 'pulling') return;
      this.#state = 'done';
      this.#take([Step.RETURN_BODY]);
      this.#onEnd();
    });
  }

  #read() {
    this.#request._readableState.readingMore = false;
    this.#isWanted = true;
    this.#lastReadAt = now();
    this.#start();
    this.#feed();
  }

  /**
   * @param {Buffer[]} chunks
   * @param {string[] | undefined} trailers
   */
  receive(chunks, trailers) {
    this.#chunks.push(...chunks);
    this.#trailers ??= trailers;
    this.#feed();
  }

  #feed() {
    const request = this.#request;
    while (this.#state === 'pulling' && this.#isWanted && this.#chunks.length > 0) {
      const chunk = /** @type {Buffer} */ (this.#chunks.shift());
      this.#taken += chunk.length;
      this.#lastReadAt = now();
      this.#isWanted = false;
      // A push may call `_read` before it returns.
      if (request.push(chunk)) this.#isWanted = true;
    }
    if (this.#state !== 'pulling' || request.complete) return;
    if (this.#trailers && this.#chunks.length === 0) {
      request.complete = true;
      request._addHeaderLines(this.#trailers, this.#trailers.length);
      request.push(null);
    } else if (!this.#trailers && this.#taken >= WINDOW / 2) {
      this.#take([Step.PULL, this.#taken]);
      this.#taken = 0;
    }
  }

  /** Does what Node does with a body that nobody reads by the end of its response. */
  dropIfUnread() {
    const request = this.#request;
    if (this.#state === 'pulling' || request.readableEnded) return;
    this.#state = 'done';
    if (!request.complete) request.push(null);
    request.complete = true;
    // Without listeners, nobody could tell.
    if (request.listenerCount('close') + request.listenerCount('end') > 0) request.resume();
  }

  /** Feeds the request no more, since the rest of the body is for the main thread. */
  stop() {
    this.#state = 'done';
    this.#request.pause();
  }

  /** The bytes that were fetched and not read. */
  takeUnread() {
    const request = this.#request.removeAllListeners('data').removeAllListeners('end');
    return Buffer.concat([...readAll(request), ...this.#chunks.splice(0)]);
  }
}

module.exports = { BodyFeed };
