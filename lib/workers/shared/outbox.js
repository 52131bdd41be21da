'use strict';

// One worker's reports to the main thread, in order, through a ring in shared memory.
//
// A report is readable the moment that it is written, whatever the worker does next, and even if it
// dies. The doorbell costs several times what a short task does, so it rings only when needed.

const { receiveMessageOnPort } = require('node:worker_threads');
const { copyBytes } = require('../../values/bytes.js');
const { portable } = require('./protocol.js');

/** @import { MessagePort } from 'node:worker_threads' */
/** @import { Parcel } from '../../values/tags.js' */
/** @import { Portable } from './protocol.js' */

const RING = 256 * 1024;
const INLINE_LIMIT = RING / 4;

/** A record is the doubles `report, id, length` and three figures, and then its bytes. */
const HEADER = 6 * 8;
/** In place of a length: there is no parcel, or it is on the overflow port. */
const NO_PARCEL = 0;
const ON_PORT = -1;
/** In place of a report: the next record is at the ring's start. */
const WRAP = -1;

const READ = 0;
const WRITE = 16;
const READER = 32;
const CONTROL_BYTES = 48 * 4;

/** What the main thread does about this outbox. */
const Reader = Object.freeze({
  /** Nothing, until the doorbell rings. */
  WAITING: 0,
  /** It comes back at once. */
  DRAINING: 1,
  /** It comes back within a millisecond or so. Ring only for what cannot wait. */
  DOZING: 2,
});
/** This many reports are worth waking a dozing reader for. */
const WORTH_WAKING = 64;

/** @param {number} length */
const recordSize = (length) => HEADER + ((Math.max(length, 0) + 7) & ~7);

class Outbox {
  #control;
  #numbers;
  #bytes;
  #overflow;
  /** How many reports the worker has written since it last knew the reader to be coming. */
  #unannounced = 0;
  #isDraining = false;

  /** @param {MessagePort} overflow */
  constructor(overflow, memory = new SharedArrayBuffer(CONTROL_BYTES + RING)) {
    this.memory = memory;
    this.#overflow = overflow;
    this.#control = new Int32Array(memory, 0, CONTROL_BYTES / 4);
    this.#numbers = new Float64Array(memory, CONTROL_BYTES);
    this.#bytes = Buffer.from(memory, CONTROL_BYTES);
  }

  /**
   * Adds a report, on the worker. It blocks while the ring is full. `Report` explains the figures.
   * @param {number} report
   * @param {number} id
   * @param {Parcel | undefined} parcel
   */
  write(report, id, parcel, first = 0, second = 0, third = 0) {
    let length = parcel ? parcel.end - parcel.start : NO_PARCEL;
    if (parcel && (parcel.extras.length > 0 || length > INLINE_LIMIT)) {
      this.#overflow.postMessage(portable(parcel), parcel.transfer);
      length = ON_PORT;
    }
    const at = this.#waitForRoom(recordSize(length));
    const numbers = this.#numbers;
    const row = at / 8;
    numbers[row] = report;
    numbers[row + 1] = id;
    numbers[row + 2] = length;
    numbers[row + 3] = first;
    numbers[row + 4] = second;
    numbers[row + 5] = third;
    if (parcel && length > 0)
      copyBytes(parcel.bytes, parcel.start, parcel.end, this.#bytes, at + HEADER);
    Atomics.store(this.#control, WRITE, at + recordSize(length));
  }

  /** @param {number} size */
  #waitForRoom(size) {
    const at = this.#control[WRITE];
    for (;;) {
      // The writer never catches up with the reader, and always leaves room for a WRAP.
      const read = Atomics.load(this.#control, READ);
      if (at + size < (at < read ? read : RING)) return at;
      if (at >= read && size < read) {
        this.#numbers[at / 8] = WRAP;
        return 0;
      }
      Atomics.wait(this.#control, READ, read);
    }
  }

  get hasUnannounced() {
    return this.#unannounced > 0;
  }

  /**
   * Tells a worker that has written a report whether it has to ring the doorbell.
   * @param {boolean} isUrgent
   */
  needsDoorbell(isUrgent) {
    const reader = Atomics.load(this.#control, READER);
    if (reader === Reader.DOZING && !isUrgent && ++this.#unannounced < WORTH_WAKING) return false;
    this.#unannounced = 0;
    return (
      reader !== Reader.DRAINING &&
      Atomics.exchange(this.#control, READER, Reader.DRAINING) !== Reader.DRAINING
    );
  }

  /**
   * Says what the main thread will do next.
   * @param {number} reader
   * @returns {boolean} False if reports came before the worker could see that. Drain again.
   */
  announce(reader) {
    Atomics.store(this.#control, READER, reader);
    return this.#control[READ] === Atomics.load(this.#control, WRITE);
  }

  /**
   * Reads reports, on the main thread. A parcel is good only until `receive` returns.
   * @param {number} most
   * @param {(report: number, id: number, parcel: Portable | undefined, first: number, second: number, third: number) => void} receive
   * @returns {number} How many reports there were.
   */
  drain(most, receive) {
    const numbers = this.#numbers;
    const end = Atomics.load(this.#control, WRITE);
    let next = this.#control[READ];
    let count = 0;
    // A report may lead to the user's code, and from there back here.
    if (next === end || this.#isDraining) return 0;
    this.#isDraining = true;
    try {
      for (; count < most && next !== end; count++) {
        const at = numbers[next / 8] === WRAP ? 0 : next;
        const row = at / 8;
        const parcel = this.#parcel(at + HEADER, numbers[row + 2]);
        next = at + recordSize(numbers[row + 2]);
        const id = numbers[row + 1];
        receive(numbers[row], id, parcel, numbers[row + 3], numbers[row + 4], numbers[row + 5]);
      }
    } finally {
      this.#isDraining = false;
      Atomics.store(this.#control, READ, next);
      Atomics.notify(this.#control, READ);
    }
    return count;
  }

  /**
   * @param {number} at
   * @param {number} length
   * @returns {Portable | undefined}
   */
  #parcel(at, length) {
    if (length === ON_PORT) return receiveMessageOnPort(this.#overflow)?.message;
    return length === NO_PARCEL
      ? undefined
      : { bytes: this.#bytes, start: at, end: at + length, extras: [] };
  }
}

module.exports = { Outbox, Reader };
