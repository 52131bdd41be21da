'use strict';

// The main thread's side of one moved request. It repeats on the real response what the handler does
// to the worker's, so that middleware around the route sees the usual calls.

const { AsyncResource } = require('node:async_hooks');
const { Socket } = require('node:net');
const { TLSSocket } = require('node:tls');
const { capturedOf, originalOf } = require('./app-values.js');
const { applyChanges } = require('./apply-changes.js');
const { applyHead, readHead } = require('./shared/head.js');
const { ANSWERS, Notice, Step } = require('./shared/protocol.js');
const { warnOnce } = require('./shared/warnings.js');
const { Upload } = require('./upload.js');

/** @import { CallChannel } from '../workers/call-channel.js' */
/** @import { AppDescription } from './describe-app.js' */

const MANUAL = { requireManualDestroy: true };

/**
 * Ends a connection so that the client cannot take what it got for a whole response.
 * @param {any} response
 */
function cut(response) {
  const { socket } = response;
  const isFramed = response.chunkedEncoding || response.hasHeader('content-length');
  // Without a length or chunks, as in HTTP/1.0, an orderly close is how a body ends.
  if (!isFramed && socket instanceof Socket && !(socket instanceof TLSSocket) && socket.remotePort)
    socket.resetAndDestroy();
  response.destroy();
}

/** @type {WeakMap<object, Set<() => void>>} Who has to hear that each connection has closed. */
const watchers = new WeakMap();

/**
 * A response would not do to listen to: one that is pipelined hears nothing, and a body may outlast
 * it. One listener serves all the requests of a connection.
 * @param {Socket} socket
 * @param {() => void} onClose
 */
function watchSocket(socket, onClose) {
  const known = watchers.get(socket);
  if (known) return void known.add(onClose);
  const listeners = new Set([onClose]);
  watchers.set(socket, listeners);
  socket.once('close', () => {
    for (const listener of listeners) listener();
  });
}

class Exchange {
  /** @type {(notice: unknown[], moved?: ArrayBuffer[]) => void} */
  #send = (notice, moved) => this.#channel.send(notice, moved);
  /** @type {Upload | undefined} */
  #upload;
  /** Bytes that the response has taken, and that the worker hears of once it has room again. */
  #unconfirmed = 0;
  #isFull = false;
  #hearsDrain = false;
  #hearsTimeout = false;
  #isWatched = false;
  /** Whether the worker's response has ended. Middleware may take longer to end the real one. */
  #isAnswered = false;
  #isPassedOn = false;
  /** Whether other middleware, such as one for timeouts, has answered first. */
  #isBeaten = false;
  /** Whether the worker has lost its say in the response. */
  #isOver = false;
  #wasFlowing;
  /** Steps arrive in the pool's async context, but the app's code has to run in the request's. */
  #context = new AsyncResource('NexusRoute', MANUAL);
  #request;
  #response;
  #socket;
  #next;
  #routersNext;
  #channel;
  #describeApp;

  /**
   * @param {any} request
   * @param {any} response
   * @param {(value?: unknown) => void} next
   * @param {CallChannel} channel
   * @param {() => AppDescription} describeApp
   */
  constructor(request, response, next, channel, describeApp) {
    this.#channel = channel;
    this.#request = request;
    this.#response = response;
    this.#socket = request.socket;
    this.#next = next;
    this.#routersNext = request.next ?? next;
    this.#describeApp = describeApp;
    // Inline, the handler would be listening before the first chunk came.
    this.#wasFlowing = request.readableFlowing === true && !request.readableEnded;
    if (this.#wasFlowing) request.pause();
  }

  /** Called once the call is on its way. */
  listen() {
    if (this.#socket.destroyed) this.#onDisconnect();
    else watchSocket(this.#socket, this.#onDisconnect);
  }

  /** Tells the worker once the real response is complete. */
  #watch() {
    this.#isWatched = true;
    if (this.#response.writableFinished) this.#reportFinish();
    else this.#response.once('finish', this.#reportFinish);
  }

  #reportFinish = () => this.#send([Notice.FINISHED, readHead(this.#response, [])]);

  #onDisconnect = () => {
    if (this.#response.writableFinished && !this.#upload) return this.#reportFinish();
    // A client may send a whole request and leave at once. Inline, the handler would get that body.
    if (this.#request.complete && !this.#request.readableEnded && !this.#isPassedOn) {
      this.#upload ??= new Upload(this.#request, false, this.#send);
      this.#upload.stop();
    }
    this.#close();
  };

  #close() {
    this.#channel.notify(AbortSignal.abort().reason);
    this.#send([Notice.CLOSED]);
  }

  #onDrain = () => {
    this.#isFull = false;
    if (this.#unconfirmed > 0) this.#send([Notice.DRAINED, this.#unconfirmed]);
    this.#unconfirmed = 0;
  };

  /** @param {any[][]} steps */
  receive(steps) {
    this.#context.runInAsyncScope(this.#takeAll, this, steps);
  }

  /** @param {any[][]} steps */
  #takeAll(steps) {
    try {
      for (const step of steps) if (!this.#isOver) this.#take(step);
    } catch (error) {
      // Inline, the handler's own call would have thrown this.
      this.#giveUp(error);
      this.#close();
    }
  }

  /** @param {any[]} step */
  #take([kind, first, ...rest]) {
    const request = this.#request;
    const response = this.#response;
    switch (kind) {
      case Step.CHANGE:
        return applyChanges(first, { req: request, res: response }, this.#counterpartOf);
      case Step.SET_HEAD:
        this.#isBeaten ||= response.headersSent;
        return this.#isBeaten ? undefined : applyHead(response, first);
      case Step.CALL:
        return this.#call(first, rest);
      case Step.CALL_SOCKET:
        return this.#callSocket(first, rest);
      case Step.CONFIRM:
        this.#unconfirmed += first;
        return this.#isFull ? undefined : this.#onDrain();
      case Step.WATCH:
        return this.#watch();
      case Step.NEXT:
        this.#isPassedOn = true;
        if (this.#wasFlowing) request.resume();
        this.#wasFlowing = false;
        return (rest[0] ? this.#routersNext : this.#next)(first);
      case Step.PULL:
        return this.#pull(first);
      case Step.RECALL:
        this.#upload?.stop();
        return this.#send([Notice.RECALLED]);
      case Step.RETURN_BODY:
        return this.#releaseBody(first);
      case Step.NEED_APP:
        return this.#send([Notice.SUPPLIED, this.#describeApp()]);
      case Step.NEED_CAPTURED:
        return this.#send([Notice.SUPPLIED, first.map(capturedOf)]);
      case Step.WARN:
        return warnOnce(first, rest[0]);
    }
  }

  /** @param {string | number} reference */
  #counterpartOf = (reference) => {
    if (typeof reference === 'number') return originalOf(reference);
    if (reference === 'signal') return this.#response.locals.signal;
    return { req: this.#request, res: this.#response, app: this.#request.app }[reference];
  };

  /**
   * @param {string} method
   * @param {unknown[]} args
   */
  #call(method, args) {
    const response = this.#response;
    // Node would throw, or emit an error that ends the process, where the handler cannot catch it.
    if (this.#isBeaten || response.writableEnded) {
      warnOnce(
        'NEXUS_ROUTE_LATE_FAILURE',
        "A moved route's answer was dropped, since other middleware had answered",
      );
      return this.#reportFinish();
    }
    const result = response[method](...args);
    if (method === 'end' || ANSWERS.includes(method)) this.#isAnswered = true;
    if (method !== 'write' || result !== false) return;
    this.#isFull = true;
    // One listener for good: compression hands it to a stream of its own, and cannot take it back.
    if (!this.#hearsDrain) response.on('drain', this.#onDrain);
    this.#hearsDrain = true;
  }

  /**
   * @param {string} method
   * @param {unknown[]} args
   */
  #callSocket(method, args) {
    // Once the response is complete, the connection may be serving another request.
    if (this.#response.writableFinished && method !== 'destroy' && method !== 'end') return;
    if (method === 'setTimeout' && !this.#hearsTimeout) {
      this.#hearsTimeout = true;
      this.#response.on('timeout', () => this.#onTimeout());
    }
    this.#socket[method](...args);
  }

  /** Our listener keeps Node from ending an idle connection, so that falls to the worker or to us. */
  #onTimeout() {
    if (this.#isOver) this.#socket.destroy();
    else this.#send([Notice.TIMEOUT]);
  }

  /** @param {number} bytes */
  #pull(bytes) {
    this.#upload ??= new Upload(this.#request, this.#wasFlowing, this.#send);
    this.#upload.pull(bytes);
  }

  /** @param {Buffer} [unread] */
  #releaseBody(unread) {
    if (this.#upload) this.#upload.release(unread);
    else if (this.#wasFlowing) this.#request.resume();
    this.#upload = undefined;
  }

  /** The call has ended, and nothing more will come from the worker. */
  finish() {
    if (this.#isOver) return;
    this.#isOver = true;
    watchers.get(this.#socket)?.delete(this.#onDisconnect);
    this.#releaseBody();
  }

  /** @param {unknown} error */
  #giveUp(error) {
    this.finish();
    this.#next(error);
  }

  /** @param {any} error Why the call ended before the handler did. */
  fail(error) {
    if (this.#isOver) return;
    const response = this.#response;
    const isGone = response.destroyed && error?.name === 'AbortError';
    if (this.#isAnswered || this.#isPassedOn || isGone) {
      this.finish();
      // Waiting for a slow client to take a whole response is no failure of the handler's.
      if (isGone || (this.#isWatched && error?.status === 503)) return;
      const message = `A moved route failed after it was done with its request: ${error?.message}`;
      return process.emitWarning(message, {
        code: 'NEXUS_ROUTE_LATE_FAILURE',
        detail: error?.stack,
      });
    }
    if (response.headersSent) cut(response);
    this.#giveUp(error);
  }
}

module.exports = { Exchange };
