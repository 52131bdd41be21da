'use strict';

// Gathers a request's steps into batches. Like a corked socket, it holds them until the next tick,
// and joins a run of writes into one.

const { Step } = require('../shared/protocol.js');
const { plainChunk } = require('./reply.js');

/** This many bytes go at once, so that a handler that never yields still reaches its client. */
const BATCH = 64 * 1024;

class Outgoing {
  /** @type {unknown[][]} */
  #steps = [];
  /** @type {[chunk: string | Uint8Array, encoding: BufferEncoding | undefined][]} */
  #writes = [];
  /** @type {ArrayBuffer[] | undefined} */
  #moved;
  #size = 0;
  #hasWritten = false;
  /** What the main thread is to confirm: the bytes, and one for each write, since some are empty. */
  #unconfirmed = 0;
  /** Until `start`, the flush at the end of the handlers' first stretch is due. */
  #isFlushDue = true;
  #send;
  #onError;

  /**
   * @param {(steps: unknown[][], moved?: ArrayBuffer[]) => void} send
   * @param {(error: unknown) => void} onError Told if a batch could not be encoded.
   */
  constructor(send, onError) {
    this.#send = send;
    this.#onError = onError;
  }

  /** Is called once the handlers have returned for the first time. */
  start() {
    this.#isFlushDue = false;
    this.flush();
  }

  /**
   * @param {unknown[]} step
   * @param {ArrayBuffer} [moved] Memory in it that need not be copied.
   */
  take(step, moved) {
    if (moved) this.#moved = [moved];
    this.#joinWrites();
    this.#steps.push(step);
    this.#flushSoon();
  }

  /**
   * @param {string | Uint8Array} chunk
   * @param {BufferEncoding | undefined} encoding
   * @param {number} size
   */
  write(chunk, encoding, size) {
    this.#writes.push([chunk, encoding]);
    this.#size += size;
    this.#unconfirmed += size + 1;
    if (this.#size >= BATCH) this.flush();
    else this.#flushSoon();
  }

  #joinWrites() {
    if (this.#writes.length === 0) return;
    const writes = this.#writes.splice(0);
    this.#size = 0;
    // Node may send the head in the encoding of the first write, so that one is never joined.
    if (writes.length === 1 || !this.#hasWritten) {
      const [[chunk, encoding]] = writes.splice(0, 1);
      this.#steps.push([Step.CALL, 'write', plainChunk(chunk), encoding]);
    }
    this.#hasWritten = true;
    if (writes.length === 0) return;
    const parts = writes.map(([part, as]) =>
      typeof part === 'string' ? Buffer.from(part, as) : part,
    );
    this.#steps.push([Step.CALL, 'write', Buffer.concat(parts)]);
  }

  #flushSoon() {
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    process.nextTick(() => {
      this.#isFlushDue = false;
      this.flush();
    });
  }

  /** Sends what it holds, now. */
  flush() {
    this.#joinWrites();
    if (this.#unconfirmed > 0) this.#steps.push([Step.CONFIRM, this.#unconfirmed]);
    this.#unconfirmed = 0;
    if (this.#steps.length === 0) return;
    const moved = this.#moved;
    this.#moved = undefined;
    try {
      this.#send(this.#steps.splice(0), moved);
    } catch (error) {
      this.#onError(error);
    }
  }
}

module.exports = { Outgoing };
