'use strict';

// Node's streams, web streams and async iterables, as devices.

const { Readable, Writable, finished } = require('node:stream');
const { isBytes } = require('../../bytes.js');
const { asProduced, chunkBytes } = require('../chunks.js');
const { deferred, ignore } = require('../deferred.js');
const { invalidState, wrongType } = require('../errors.js');
const { ABANDON } = require('../protocol.js');
const { SinkDevice } = require('./bases.js');
const { PushDevice } = require('./push.js');

/** @import { Deferred } from '../deferred.js' */

class IterableDevice extends PushDevice {
  /** @param {AsyncIterable<unknown> & Partial<Readable>} iterable */
  constructor(iterable) {
    /** @type {AsyncIterator<unknown> | undefined} */
    let iterator;
    let exhausted = false;
    // An error before the first read would end the process. The iterator throws it later.
    iterable.on?.('error', ignore);
    const release = () => {
      // Not awaited, since it waits for a `next()` that may never come.
      Promise.resolve(iterator?.return?.()).catch(ignore);
      // Destroying a request would cut its socket, and with it the answer that tells of the failure.
      if (!('httpVersion' in iterable)) iterable.destroy?.();
    };
    super({
      async read() {
        iterator ??= iterable[Symbol.asyncIterator]();
        for (;;) {
          const { done, value } = await iterator.next();
          exhausted = Boolean(done);
          if (done) return null;
          if (value !== null && value !== undefined) return asProduced(value);
        }
      },
      // At its end a stream tidies up by itself, and a socket may still be written to.
      release: () => !exhausted && release(),
      close: release,
    });
  }
}

class NodeSinkDevice extends SinkDevice {
  /** @type {Set<Deferred<any>>} A stream that closes early may never call back. */
  #waiting = new Set();
  /** @type {{ error: unknown } | undefined} */
  #failure;
  /** @type {Promise<number> | undefined} */
  #ending;
  #finished = false;
  /** Standard output and error are never ended or destroyed. */
  #isStandard;
  #stopWatching;
  #stream;

  /** @param {Writable} stream */
  constructor(stream) {
    super();
    this.#stream = stream;
    this.#isStandard = '_isStdio' in stream;
    this.#stopWatching = finished(stream, { readable: false }, (error) => {
      this.#finished = !error;
      if (error) this.#fail(error);
      else for (const call of this.#waiting) call.resolve(undefined);
    });
  }

  get ready() {
    return !this.#failure && !this.#ending;
  }

  /** @returns {boolean | undefined} Nothing unless the stream is an HTTP message. */
  get headersSent() {
    return Reflect.get(this.#stream, 'headersSent');
  }

  /** @param {unknown} chunk */
  async write(chunk) {
    if (this.#failure) throw this.#failure.error;
    if (chunk === null) return this.#end();
    if (this.#ending || this.#finished) throw invalidState('The Node stream has been ended');
    const asItIs = this.#stream.writableObjectMode && !isBytes(chunk);
    const data = asItIs || typeof chunk === 'string' ? chunk : chunkBytes(chunk);
    await this.#wait((done) => this.#stream.write(data, done));
    return asItIs ? 0 : Buffer.byteLength(/** @type {string | Buffer} */ (data));
  }

  /** Ends the stream, or destroys it if its data is not whole: its reader must be able to tell. */
  async close() {
    if (!this.#failure) await this.#end();
    else if (!this.#isStandard) this.#stream.destroy();
    return this;
  }

  /** @param {unknown} error */
  [ABANDON](error) {
    if (this.#finished) return;
    this.#failure ??= { error };
    // A response stays open, so that the program can still answer with an error.
    if (this.#isStandard) this.#stopWatching();
    else if (this.headersSent !== false) this.#stream.destroy();
  }

  #end() {
    if (this.#isStandard) this.#stopWatching();
    const open = !this.#finished && !this.#isStandard;
    this.#ending ??= Promise.resolve(open && this.#wait(() => this.#stream.end())).then(() => 0);
    return this.#ending;
  }

  /** @param {(done: (error?: unknown) => void) => unknown} start */
  async #wait(start) {
    const call = deferred();
    this.#waiting.add(call);
    try {
      start((error) => (error ? this.#fail(error) : call.resolve()));
      await call.promise;
    } finally {
      this.#waiting.delete(call);
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    if (!this.#failure) this.emit('error', error);
    this.#failure ??= { error };
    for (const call of this.#waiting) call.reject(this.#failure.error);
  }
}

/**
 * @param {any} source
 * @returns {any} A pull or push device.
 */
function toSource(source) {
  if (source?.type === 'pull' || source?.type === 'push') return source;
  if (typeof source?.getReader === 'function') {
    return new IterableDevice(Readable.fromWeb(source, { objectMode: true, highWaterMark: 1 }));
  }
  if (typeof source?.[Symbol.asyncIterator] === 'function') return new IterableDevice(source);
  const expected = "a device of type 'pull' or 'push', a Node or web stream, or an async iterable";
  throw wrongType('The source', expected, source);
}

/**
 * @param {any} sink
 * @returns {any} Something with `write`.
 */
function toSink(sink) {
  if (typeof sink?.getWriter === 'function') return new NodeSinkDevice(Writable.fromWeb(sink));
  if (typeof sink?.write !== 'function') {
    throw wrongType('The sink', 'an object with a write() method, or a web stream', sink);
  }
  const isNodeStream = typeof sink.end === 'function' && typeof sink.pipe === 'function';
  return isNodeStream ? new NodeSinkDevice(sink) : sink;
}

module.exports = { toSink, toSource };
