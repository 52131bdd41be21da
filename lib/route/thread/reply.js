'use strict';

// Turns what a handler does to the worker's response into steps for the main thread.
//
// The response is Node's own, and each call goes through Node's method first. So arguments are
// checked, errors thrown and flags such as `headersSent` set exactly as inline. The bytes that Node
// makes of it are dropped, and the call itself is sent, to be repeated on the real response.

const { ServerResponse } = require('node:http');
const { RESPONSE_KEYS } = require('../shared/fields.js');
const { applyHead, plainHeader, readHead } = require('../shared/head.js');
const { Step } = require('../shared/protocol.js');
const { notMovable } = require('./socket.js');

/** @import { Head } from '../shared/head.js' */
/** @import { Occasion } from './changes.js' */

/**
 * @typedef {object} ReplyOwner
 * @property {(step: unknown[], moved?: ArrayBuffer) => void} take
 * @property {(chunk: string | Uint8Array, encoding: any, size: number) => void} write
 * @property {(occasion: Occasion) => void} commit Sends the changes to fields, before middleware there looks at them.
 * @property {() => void} answered
 */

/** The most bytes that may be unconfirmed before `write` asks for a pause. */
const WINDOW = 128 * 1024;
const REPLY = Symbol('reply');
RESPONSE_KEYS.add(REPLY);
/** @type {any} */
const node = ServerResponse.prototype;
const INTERIM = ['writeContinue', 'writeProcessing', 'writeEarlyHints', 'writeInformation'];

/**
 * Headers as `writeHead` and `addTrailers` take them: a record, or a list.
 * @param {any} headers
 */
function plainHeaders(headers) {
  if (Array.isArray(headers)) return plainHeader(headers);
  return Object.fromEntries(Object.keys(headers).map((name) => [name, plainHeader(headers[name])]));
}

/**
 * @param {any} response
 * @param {unknown[]} args
 */
function writeHead(response, args) {
  node.writeHead.apply(response, args);
  // Newer Nodes gather the chunks of a tick, and then emit a `drain` that knows nothing of the client.
  response.chunkedEncoding = false;
}

class Reply {
  isEnded = false;
  /** Whether Express is sending text, so that a Buffer given to `end` is one that nobody else has. */
  isSendingText = false;
  /** Whether `end` was given a callback, which newer Nodes do not keep among the listeners. */
  #hasEndCallback = false;
  #needsDrain = false;
  /** Whether it was written to after its end. Node reports that in the next tick, unless it has closed. */
  #isMisused = false;
  /** Whether Node's `end` is running, so that a head is implied and the body's length is known. */
  #isEnding = false;
  /** Whether calls only bring the response up to date with what the main thread has done. */
  #isMuted = false;
  /** @type {string[]} */
  #removed = [];
  #written = 0;
  #confirmed = 0;
  /** @type {[upTo: number, callback: (error?: Error) => void][]} */
  #callbacks = [];
  /** @type {(() => void) | undefined} Node's callback for its last write, which emits `finish`. */
  #emitFinish;
  #response;
  #known;
  #owner;

  /**
   * @param {any} response
   * @param {Head} head
   * @param {boolean} isHeadSent
   * @param {ReplyOwner} owner
   */
  constructor(response, head, isHeadSent, owner) {
    this.#response = response;
    this.#known = head;
    this.#owner = owner;
    response.shouldKeepAlive = true;
    applyHead(response, head);
    if (isHeadSent) writeHead(response, [head[0]]);
    // These are its own properties, since a mounted app swaps the prototype.
    response[REPLY] = this;
    Object.assign(response, METHODS);
  }

  /** Whether a callback waits for the real response to take what was written. */
  get hasCallbacks() {
    return this.#hasEndCallback || this.#callbacks.length > 0;
  }

  /** The method of Node's that middleware on this thread has wrapped, if there is one. */
  get wrapped() {
    return ['writeHead', 'write', 'end'].find((key) => this.#response[key] !== METHODS[key]);
  }

  /** The main thread's handlers go on with the response. */
  passOn() {
    const response = this.#response;
    if (response.headersSent) return;
    this.#sendHead();
    const { wrapped } = this;
    if (!wrapped) return;
    const message =
      `Middleware in a moved route wrapped res.${wrapped} and then called next(), so its wrapper misses ` +
      'a response that the main thread makes. Move the handlers that answer too, error handlers included, or put that middleware before the route';
    this.#owner.take([Step.WARN, 'NEXUS_ROUTE_LEFT_BEHIND', message]);
  }

  /** Sends the status and the headers that differ from what the main thread has. */
  #sendHead() {
    this.#owner.take([Step.SET_HEAD, readHead(this.#response, this.#removed, this.#known)]);
    this.#removed = [];
  }

  /** @param {string} name */
  removeHeader(name) {
    node.removeHeader.call(this.#response, name);
    this.#removed.push(name.toLowerCase());
  }

  /** @param {any[]} args */
  writeHead(args) {
    const response = this.#response;
    if (Number(args[0]) === 101) throw notMovable('switch protocols');
    const head = readHead(response, this.#removed, this.#known);
    writeHead(response, args);
    if (this.#isMuted) return;
    this.#owner.commit('answer');
    this.#owner.take([Step.SET_HEAD, head]);
    // The real `end` has to make the head itself, for it to state the body's length.
    if (this.#isEnding && args.length === 1 && args[0] === head[0]) return;
    const plain = args.map((arg) => (typeof arg === 'object' && arg ? plainHeaders(arg) : arg));
    this.#owner.take([Step.CALL, 'writeHead', ...plain]);
  }

  /**
   * @param {any} chunk
   * @param {any} encoding
   * @param {any} callback
   */
  write(chunk, encoding, callback) {
    if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
    const response = this.#response;
    this.#isMisused ||= response.finished;
    if (response.finished || response.destroyed)
      return node.write.call(response, chunk, encoding, callback);
    node.write.call(response, chunk, encoding);
    const size = Buffer.byteLength(chunk, checkEncoding(chunk, encoding));
    this.#written += size + 1;
    this.#owner.write(chunk, encoding, size);
    if (typeof callback === 'function') this.#callbacks.push([this.#written, callback]);
    if (this.#written - this.#confirmed < WINDOW) return true;
    this.#setNeedsDrain(true);
    return false;
  }

  /** @param {boolean} value `pipe` reads it before its first write. */
  #setNeedsDrain(value) {
    this.#needsDrain = value;
    Object.defineProperty(this.#response, 'writableNeedDrain', { value, configurable: true });
  }

  /** @param {any[]} args */
  end(args) {
    const response = this.#response;
    this.#isMisused ||= response.finished;
    if (response.finished) return void node.end.apply(response, args);
    const [chunk, encoding] = args.map((arg) => (typeof arg === 'function' ? undefined : arg));
    const hadHead = response.headersSent;
    checkEncoding(chunk, encoding);
    this.#isEnding = true;
    try {
      node.end.apply(response, args);
    } finally {
      this.#isEnding = false;
    }
    this.#hasEndCallback = args.some((arg) => typeof arg === 'function');
    this.isEnded = true;
    if (hadHead) this.#owner.commit('answer');
    const isOurs = this.isSendingText && chunk?.byteLength > WINDOW && !this.wrapped;
    const moved = isOurs && chunk.byteLength === chunk.buffer.byteLength ? chunk.buffer : undefined;
    this.#owner.take([Step.CALL, 'end', chunk ? plainChunk(chunk) : undefined, encoding], moved);
    this.#owner.answered();
  }

  /**
   * Has the main thread answer, because middleware there wraps the method.
   * @param {string} method
   * @param {unknown[]} args
   */
  handOver(method, args) {
    const response = this.#response;
    // This throws Node's own error, as the method would have.
    if (response.headersSent) response.setHeader('Content-Type', '');
    // A template may read any of the locals.
    this.#owner.commit(method === 'render' ? 'next' : 'answer');
    this.#sendHead();
    this.#owner.take([Step.CALL, method, ...args]);
    this.#isMuted = true;
    node.end.call(response);
    this.isEnded = true;
    this.#owner.answered();
  }

  /**
   * @param {string} method
   * @param {unknown[]} args
   */
  call(method, ...args) {
    this.#owner.take([Step.CALL, method, ...args]);
  }

  /** @param {(() => void) | undefined} callback Of one of Node's writes, which go nowhere. */
  sink(callback) {
    if (this.#isEnding || this.#isMuted) this.#emitFinish = callback;
    return true;
  }

  /** @param {number} bytes The real response has taken this many more, and has room. */
  confirm(bytes) {
    this.#confirmed += bytes;
    const waiting = this.#callbacks.findIndex(([upTo]) => upTo > this.#confirmed);
    for (const [, callback] of this.#callbacks.splice(0, waiting < 0 ? Infinity : waiting))
      callback();
    if (!this.#needsDrain || this.#written - this.#confirmed >= WINDOW) return;
    this.#setNeedsDrain(false);
    if (!this.isEnded) this.#response.emit('drain');
  }

  /**
   * Emits what Node does when a response is complete.
   * @param {boolean} isHeard Whether anyone listens.
   */
  finish(isHeard) {
    const response = this.#response;
    this.confirm(this.#written - this.#confirmed);
    if (!this.isEnded) {
      this.#isMuted = true;
      this.isEnded = true;
      node.end.call(response);
    }
    this.#emitFinish?.();
    const close = () => {
      if (response._closed) return;
      response.destroyed = true;
      response._closed = true;
      response.emit('close');
    };
    if (isHeard || this.#isMisused) process.nextTick(close);
    else close();
  }

  /** The client has left. */
  abandon() {
    const error = Object.assign(new Error('write EPIPE'), { code: 'EPIPE', syscall: 'write' });
    for (const [, callback] of this.#callbacks.splice(0)) callback(error);
    if (this.#needsDrain) this.#setNeedsDrain(false);
  }
}

/**
 * Node leaves this check to the socket.
 * @param {unknown} chunk
 * @param {any} encoding
 */
function checkEncoding(chunk, encoding) {
  if (typeof chunk !== 'string' || !encoding) return undefined;
  if (!Buffer.isEncoding(encoding)) Buffer.from(' ', encoding);
  return encoding;
}

/** @param {string | Uint8Array} chunk The encoder refuses subclasses. */
function plainChunk(chunk) {
  return typeof chunk === 'string'
    ? chunk
    : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
}

/** @type {Record<string, (this: any, ...args: any[]) => unknown>} */
const METHODS = {
  _send(_data, _encoding, callback) {
    return this[REPLY].sink(callback);
  },
  removeHeader(name) {
    this[REPLY].removeHeader(name);
  },
  writeHead(...args) {
    this[REPLY].writeHead(args);
    return this;
  },
  write(chunk, encoding, callback) {
    return this[REPLY].write(chunk, encoding, callback);
  },
  end(...args) {
    this[REPLY].end(args);
    return this;
  },
  flushHeaders() {
    node.flushHeaders.call(this);
    this[REPLY].call('flushHeaders');
  },
  addTrailers(trailers) {
    node.addTrailers.call(this, trailers);
    this[REPLY].call('addTrailers', plainHeaders(trailers));
  },
};

for (const method of INTERIM.filter((name) => name in node)) {
  METHODS[method] = function (...args) {
    const callback = typeof args.at(-1) === 'function' ? args.pop() : undefined;
    this[REPLY].call(method, ...args);
    if (callback) process.nextTick(callback);
  };
}

/**
 * Lets the bytes that `res.send` makes of a text move to the main thread, in place of being copied.
 * @param {any} prototype That of an app's responses.
 */
function moveSentText(prototype) {
  const base = Object.getPrototypeOf(prototype);
  /**
   * @this {any}
   * @param {unknown[]} args
   */
  prototype.send = function send(...args) {
    const reply = this[REPLY];
    reply.isSendingText = typeof args[0] === 'string';
    try {
      return base.send.apply(this, args);
    } finally {
      reply.isSendingText = false;
    }
  };
}

module.exports = { Reply, moveSentText, plainChunk };
