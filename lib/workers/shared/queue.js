'use strict';

// The queue of calls, in shared memory. The main thread adds; any worker claims the oldest.
//
// Each entry has a slot, whose state is its ticket while it waits. Whoever swaps the ticket out
// owns the entry: a worker puts in its own number, negated, and cancelling puts in 0. A worker copies
// the entry out before the swap. The main thread reuses a slot only after it has seen the ticket
// gone, and tickets differ from lap to lap, so a swap that succeeds proves the copy whole.

const { Buffer } = require('node:buffer');
const { copyBytes } = require('../../values/bytes.js');

/** @import { Portable } from './protocol.js' */

const SLOTS = 1024;
const ARENA = 1024 * 1024;
/** The most bytes of parcels in one entry. */
const INLINE_LIMIT = ARENA / 8;
/** Positions count up and wrap here. */
const LAP = 2 ** 30;

/** `id, task, parcels needed of the task, flags, offset, length`. */
const FIELDS = 6;
/** Apart, so that the two sides do not share a cache line. */
const HEAD = 0;
const TAIL = 16;
const STATES = 32;

const CANCELLED = 0;

/**
 * @typedef {object} Entry
 * @property {number} id
 * @property {number} task The id under which its task was defined, or 0 if that comes along.
 * @property {number} needs How many of that task's parcels it needs.
 * @property {number} flags
 * @property {Buffer} bytes Each parcel's bytes, after their length. Good until the next claim.
 * @property {number} length
 */

/** @param {number} position */
const after = (position) => (position + 1) % LAP;
/** @param {number} position */
const ticket = (position) => position + 1;

class Queue {
  #control;
  #fields;
  #arena;
  #lengths;
  /** Where the main thread puts the next entry's bytes. */
  #arenaAt = 0;
  /** The oldest position that the main thread has not seen claimed. */
  #swept = 0;
  /** @type {Buffer | undefined} This thread's copy of the latest entry that it read. */
  #scratch;
  #claimedAt = 0;
  #seenTail = 0;

  constructor(memory = new SharedArrayBuffer((STATES + SLOTS) * 4 + SLOTS * FIELDS * 8 + ARENA)) {
    this.memory = memory;
    this.#control = new Int32Array(memory, 0, STATES + SLOTS);
    this.#fields = new Float64Array(memory, this.#control.byteLength, SLOTS * FIELDS);
    this.#arena = Buffer.from(memory, memory.byteLength - ARENA);
    this.#lengths = new DataView(memory, memory.byteLength - ARENA);
  }

  /** The entries that no worker has reached, cancelled ones included. */
  get length() {
    const head = Atomics.load(this.#control, HEAD);
    return (Atomics.load(this.#control, TAIL) - head + LAP) % LAP;
  }

  /**
   * Tells a worker whether the entry that it claimed last was added after it last got true here. What
   * the main thread did before adding the others has then already been looked for.
   */
  isClaimNew() {
    const left = (this.#seenTail - this.#claimedAt + LAP) % LAP;
    if (left > 0 && left <= SLOTS) return false;
    this.#seenTail = Atomics.load(this.#control, TAIL);
    return true;
  }

  /** How many slots are in use. Only the main thread may ask. */
  get occupied() {
    return (this.#control[TAIL] - this.#swept + LAP) % LAP;
  }

  /**
   * @param {number} id
   * @param {number} task
   * @param {number} needs
   * @param {number} flags
   * @param {readonly Portable[]} parcels
   * @returns {number} Its position, or -1 if there is no room until the next sweep.
   */
  push(id, task, needs, flags, parcels) {
    const position = this.#control[TAIL];
    let length = 0;
    for (const { start, end } of parcels) length += 4 + end - start;
    const offset = this.#findRoom(length);
    if (offset < 0) return -1;

    this.#arenaAt = offset;
    for (const { bytes, start, end } of parcels) {
      const at = this.#arenaAt + 4;
      this.#lengths.setUint32(this.#arenaAt, end - start, true);
      copyBytes(bytes, start, end, this.#arena, at);
      this.#arenaAt = at + end - start;
    }
    const fields = this.#fields;
    const row = (position % SLOTS) * FIELDS;
    fields[row] = id;
    fields[row + 1] = task;
    fields[row + 2] = needs;
    fields[row + 3] = flags;
    fields[row + 4] = offset;
    fields[row + 5] = length;
    // No worker looks for this ticket before it has seen the new tail.
    this.#control[STATES + (position % SLOTS)] = ticket(position);
    Atomics.store(this.#control, TAIL, after(position));
    return position;
  }

  /** @param {number} length */
  #findRoom(length) {
    const { occupied } = this;
    if (occupied === 0) return 0;
    if (occupied === SLOTS) return -1;
    // The bytes in use run from `oldest` to `at`, perhaps around the end. They never meet.
    const oldest = this.#fields[(this.#swept % SLOTS) * FIELDS + 4];
    const at = this.#arenaAt;
    if (at < oldest) return at + length < oldest ? at : -1;
    if (at + length <= ARENA) return at;
    return length < oldest ? 0 : -1;
  }

  /**
   * Frees the slots of entries that are gone.
   * @param {(id: number, worker: number) => void} claimed
   */
  sweep(claimed) {
    for (; this.#swept !== this.#control[TAIL]; this.#swept = after(this.#swept)) {
      const slot = this.#swept % SLOTS;
      const state = Atomics.load(this.#control, STATES + slot);
      if (state > 0) return;
      if (state !== CANCELLED) claimed(this.#fields[slot * FIELDS], -state - 1);
    }
  }

  /**
   * Cancels every waiting entry, and hands back copies of its parcels. It goes from the newest, so
   * that the claimed entries stay ahead of the waiting ones, as `sweep` expects.
   * @param {(id: number, parcels: Portable[]) => void} recalled
   */
  recall(recalled) {
    for (let position = this.#control[TAIL]; position !== this.#swept; ) {
      position = (position + LAP - 1) % LAP;
      if (!this.cancel(position)) continue;
      const entry = this.#copy(position);
      const bytes = Buffer.from(entry.bytes.subarray(0, entry.length));
      recalled(entry.id, unpack({ ...entry, bytes }));
    }
  }

  /**
   * @param {number} position Of an entry that has not been swept.
   * @returns {boolean} False if a worker has claimed it.
   */
  cancel(position) {
    return this.#swap(position, CANCELLED);
  }

  /**
   * @param {number} position
   * @param {number} state
   */
  #swap(position, state) {
    const expected = ticket(position);
    return (
      Atomics.compareExchange(this.#control, STATES + (position % SLOTS), expected, state) ===
      expected
    );
  }

  /**
   * @param {number} worker
   * @returns {Entry | undefined}
   */
  claim(worker) {
    const control = this.#control;
    for (;;) {
      const position = Atomics.load(control, HEAD);
      if (position === Atomics.load(control, TAIL)) return undefined;
      const isWaiting = Atomics.load(control, STATES + (position % SLOTS)) === ticket(position);
      const entry = isWaiting ? this.#copy(position) : undefined;
      const isOurs = isWaiting && this.#swap(position, -worker - 1);
      // Anyone may move the head on, so a worker that dies just here blocks nobody.
      Atomics.compareExchange(control, HEAD, position, after(position));
      if (!isOurs) continue;
      this.#claimedAt = position;
      return entry;
    }
  }

  /**
   * @param {number} position
   * @returns {Entry}
   */
  #copy(position) {
    const fields = this.#fields;
    const row = (position % SLOTS) * FIELDS;
    // If the slot is being rewritten these may be anything. The swap will then fail.
    const offset = fields[row + 4] >>> 0;
    const length = Math.min(fields[row + 5] >>> 0, INLINE_LIMIT);
    this.#scratch ??= Buffer.allocUnsafeSlow(INLINE_LIMIT);
    copyBytes(this.#arena, offset, offset + length, this.#scratch, 0);
    return {
      id: fields[row],
      task: fields[row + 1],
      needs: fields[row + 2],
      flags: fields[row + 3],
      bytes: this.#scratch,
      length,
    };
  }
}

/**
 * Whether parcels can go in the queue itself.
 * @param {readonly Portable[]} parcels
 */
function fitsInline(parcels) {
  let length = 0;
  for (const { start, end, extras } of parcels) {
    if (extras.length > 0) return false;
    length += 4 + end - start;
  }
  return length <= INLINE_LIMIT;
}

/**
 * @param {Entry} entry
 * @returns {Portable[]}
 */
function unpack({ bytes, length }) {
  const parcels = [];
  for (let start = 4; start <= length; ) {
    const end = start + bytes.readUInt32LE(start - 4);
    parcels.push({ bytes, start, end, extras: [] });
    start = end + 4;
  }
  return parcels;
}

module.exports = { Queue, SLOTS, fitsInline, unpack };
