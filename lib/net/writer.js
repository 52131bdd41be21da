'use strict';

const { NexusError } = require('../errors.js');
const { chunkBytes } = require('../io/chunks.js');
const { ignore } = require('../io/deferred.js');
const { blamePeer, sparePeers } = require('../io/peer-errors.js');
const { Turns } = require('../io/turns.js');
const { keepAlive } = require('../native/channel.js');

/** @import { Branch } from '../io/protocol.js' */
/** @import { End } from './end.js' */

/**
 * What differs between the kinds of sink.
 * @typedef {object} Outlet
 * @property {(bytes: Buffer | null) => void} admit Throws if this may not be written now.
 * @property {(bytes: Buffer | null) => unknown} send Has the turn, and copies before it waits.
 * @property {(error: unknown) => void} failed
 * @property {() => boolean} canLend Whether a native pipeline could write now.
 * @property {() => void} [lend] Told before such a run.
 * @property {(ended: boolean) => void} [takeBack] Told after it.
 */

/** A write is refused while earlier ones, which nobody awaited, hold more than this. */
const MAX_WAITING = 256 * 1024 * 1024;

/** The writes on a socket or a response, in order. */
class Writer {
  turns = new Turns();
  /** The bytes of the writes that have not settled. */
  waiting = 0;
  /** @type {{ error?: Error }} Shared by the writes since the last `cancel`. */
  #batch = {};
  #end;
  #outlet;

  /**
   * @param {End} end
   * @param {Outlet} outlet
   */
  constructor(end, outlet) {
    this.#end = end;
    this.#outlet = outlet;
  }

  /** @param {unknown} chunk */
  write(chunk) {
    return sparePeers(async () => this.queue(this.#admit(chunk), false));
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
    if (!this.#outlet.canLend()) return undefined;
    const handle = () => {
      this.#outlet.lend?.();
      return [this.#end.require()];
    };
    /** @param {any} result */
    const settle = ({ error, ended = false }) => {
      this.#outlet.takeBack?.(ended);
      if (error && this.#end.diagnose(error)) this.#outlet.failed(error);
    };
    return { stages: [], sink: { turns: this.turns, handle, settle } };
  }

  /** Resolves once the writes so far have settled. */
  drain() {
    return this.turns.run(() => {});
  }

  /**
   * Rejects the writes that have not settled.
   * @param {Error} error
   */
  cancel(error) {
    // The program knows, so it need not watch each of them.
    this.#batch.error = blamePeer(error);
    this.#batch = {};
    if (this.#end.number) this.#end.call('interrupt');
  }

  /** @param {unknown} chunk */
  #admit(chunk) {
    const bytes = chunk === null ? null : chunkBytes(chunk);
    if (bytes && this.waiting > MAX_WAITING) {
      const message = `More than ${MAX_WAITING} bytes are waiting for the peer. Await each write`;
      const error = blamePeer(new NexusError('ERR_NEXUS_OVERLOADED', message));
      // Whatever was written after the gap would be wrong.
      this.#end.fault ??= error;
      this.cancel(error);
      this.#outlet.failed(error);
      throw error;
    }
    this.#outlet.admit(bytes);
    return bytes;
  }

  /**
   * @param {Buffer | null} bytes
   * @param {boolean} isStable
   * @param {Outlet['send']} send
   */
  async queue(bytes, isStable, send = this.#outlet.send) {
    const own = !bytes || isStable || this.turns.idle ? bytes : Buffer.from(bytes);
    const [size, batch] = [bytes?.length ?? 0, this.#batch];
    this.waiting += size;
    keepAlive(true);
    try {
      await this.turns.run(() => (batch.error ? Promise.reject() : send(own)));
      return size;
    } catch (error) {
      if (batch.error) throw batch.error;
      this.#end.diagnose(error);
      this.#outlet.failed(error);
      throw error;
    } finally {
      this.waiting -= size;
      keepAlive(false);
    }
  }
}

module.exports = { Writer };
