'use strict';

const { NexusError } = require('../errors.js');
const { chunkBytes } = require('../io/chunks.js');
const { ignore } = require('../io/deferred.js');
const { markPeerError, withPeerErrorsHandled } = require('../io/errors.js');
const { Mutex } = require('../io/mutex.js');
const { keepAlive } = require('../native/channel.js');

/** @import { Branch } from '../io/protocol.js' */
/** @import { NativeHandle } from './handle.js' */

/**
 * What differs between the kinds of sink.
 * @typedef {object} Sink
 * @property {(bytes: Buffer | null) => void} admit Throws if this may not be written now.
 * @property {(bytes: Buffer | null) => unknown} send Runs under the mutex, and copies before it waits.
 * @property {(error: unknown) => void} failed
 * @property {() => boolean} canRunNatively Whether a native pipeline could write now.
 * @property {() => void} [beforeNativeRun] Called before such a run.
 * @property {(ended: boolean) => void} [afterNativeRun] Called after it.
 */

/** A write is refused while earlier ones, which nobody awaited, hold more than this. */
const MAX_WAITING = 256 * 1024 * 1024;

/** The writes on a socket or a response, in order. */
class Writer {
  mutex = new Mutex();
  /** The bytes of the writes that have not settled. */
  waiting = 0;
  /** @type {{ error?: Error }} Shared by the writes since the last `cancel`. */
  #batch = {};
  #handle;
  #sink;

  /**
   * @param {NativeHandle} handle
   * @param {Sink} sink
   */
  constructor(handle, sink) {
    this.#handle = handle;
    this.#sink = sink;
  }

  /** @param {unknown} chunk */
  write(chunk) {
    return withPeerErrorsHandled(async () => this.queue(this.#admit(chunk), false));
  }

  /**
   * A failure that comes later is an `error` event.
   * @param {unknown} chunk
   */
  writeSync(chunk) {
    const bytes = this.#admit(chunk);
    this.queue(bytes, false).catch(ignore);
    return bytes?.length ?? 0;
  }

  /** @param {unknown} chunk It stays as it is until the write has settled. */
  async put(chunk) {
    return this.queue(this.#admit(chunk), true);
  }

  /** @returns {Branch | undefined} */
  branch() {
    if (!this.#sink.canRunNatively()) return undefined;
    const describe = () => {
      this.#sink.beforeNativeRun?.();
      return { kind: 'socket', handle: this.#handle.require() };
    };
    /** @param {any} result */
    const settle = ({ error, ended = false }) => {
      this.#sink.afterNativeRun?.(ended);
      if (error && this.#handle.diagnose(error)) this.#sink.failed(error);
    };
    return { stages: [], sink: { mutex: this.mutex, describe, settle } };
  }

  /** Resolves once the writes so far have settled. */
  drain() {
    return this.mutex.run(() => {});
  }

  /**
   * Rejects the writes that have not settled.
   * @param {Error} error
   */
  cancel(error) {
    // The program knows, so it need not watch each of them.
    this.#batch.error = markPeerError(error);
    this.#batch = {};
    if (this.#handle.id) this.#handle.call('interrupt');
  }

  /** @param {unknown} chunk */
  #admit(chunk) {
    const bytes = chunk === null ? null : chunkBytes(chunk);
    if (bytes && this.waiting > MAX_WAITING) {
      const message = `More than ${MAX_WAITING} bytes are waiting for the peer. Await each write`;
      const error = markPeerError(new NexusError('ERR_NEXUS_OVERLOADED', message));
      // Whatever was written after the gap would be wrong.
      this.#handle.fault ??= error;
      this.cancel(error);
      this.#sink.failed(error);
      throw error;
    }
    this.#sink.admit(bytes);
    return bytes;
  }

  /**
   * @param {Buffer | null} bytes
   * @param {boolean} isStable
   * @param {Sink['send']} send
   */
  async queue(bytes, isStable, send = this.#sink.send) {
    const own = !bytes || isStable || this.mutex.idle ? bytes : Buffer.from(bytes);
    const [size, batch] = [bytes?.length ?? 0, this.#batch];
    this.waiting += size;
    keepAlive(true);
    try {
      await this.mutex.run(() => (batch.error ? Promise.reject() : send(own)));
      return size;
    } catch (error) {
      if (batch.error) throw batch.error;
      this.#handle.diagnose(error);
      this.#sink.failed(error);
      throw error;
    } finally {
      this.waiting -= size;
      keepAlive(false);
    }
  }
}

module.exports = { Writer };
