'use strict';

// Room in shared memory for one small reply to a worker's call to the main thread. It saves a
// `postMessage`, and is open only while the worker is about to look, so it never has to wake anyone.

const { copyBytes } = require('../../values/bytes.js');

/** @import { Command } from './protocol.js' */
/** @typedef {Command & { type: 'reply' }} ReplyCommand */

const CAPACITY = 4096;
/** The state comes first, and then the doubles `request, kind, length`. */
const HEADER = 4 * 8;

/** Any other state means open, and is the number of commands that the worker has read. */
const CLOSED = -1;
const FILLED = -2;

/** @param {number} commands */
const openAfter = (commands) => commands & 0x3fff_ffff;

class ReplySlot {
  #state;
  #fields;
  #bytes;

  /** @param {SharedArrayBuffer} [memory] That of the main thread's slot, on the worker. */
  constructor(memory) {
    this.memory = memory ?? new SharedArrayBuffer(HEADER + CAPACITY);
    this.#state = new Int32Array(this.memory, 0, 1);
    this.#fields = new Float64Array(this.memory, 8, 3);
    this.#bytes = Buffer.from(this.memory, HEADER);
    if (!memory) this.#state[0] = CLOSED;
  }

  /** @param {number} commandsRead */
  open(commandsRead) {
    Atomics.compareExchange(this.#state, 0, CLOSED, openAfter(commandsRead));
  }

  get isFilled() {
    return Atomics.load(this.#state, 0) === FILLED;
  }

  /**
   * Hands a reply over, on the main thread. It never overtakes a command that is still on the port.
   * @param {ReplyCommand} reply
   * @param {number} commandsSent
   * @returns {boolean} False if it has to go by the port.
   */
  offer({ request, kind, delivery: { parcel, additions, retained } }, commandsSent) {
    const length = parcel.end - parcel.start;
    if (additions || retained || parcel.extras.length > 0 || length > CAPACITY) return false;
    const open = openAfter(commandsSent);
    if (Atomics.load(this.#state, 0) !== open) return false;
    this.#fields[0] = request;
    this.#fields[1] = kind;
    this.#fields[2] = length;
    copyBytes(parcel.bytes, parcel.start, parcel.end, this.#bytes, 0);
    return Atomics.compareExchange(this.#state, 0, open, FILLED) === open;
  }

  /** @returns {ReplyCommand | undefined} The reply that came while it was open. */
  close() {
    if (Atomics.exchange(this.#state, 0, CLOSED) !== FILLED) return undefined;
    const fields = this.#fields;
    const bytes = Buffer.allocUnsafe(fields[2]);
    copyBytes(this.#bytes, 0, bytes.length, bytes, 0);
    const parcel = { bytes, start: 0, end: bytes.length, extras: [] };
    return { type: 'reply', request: fields[0], kind: fields[1], delivery: { parcel } };
  }
}

module.exports = { ReplySlot };
