'use strict';

/** @typedef {(string | Buffer)[]} Fields */
/** @typedef {{ fields: Fields, size: number, written: Promise<void> }} Batch */

/** A batch takes no more once it has this many fields, or bytes. Lua's stack holds 8,000 values. */
const MAX_FIELDS = 2000;
const MAX_SIZE = 2 ** 20;

/** Gathers what one tick has to send, so that it shares a command. */
class Batcher {
  /** @type {Map<string, Batch>} */
  #open = new Map();
  #write;

  /** @param {(fields: Fields, key: string) => void | Promise<void>} write */
  constructor(write) {
    this.#write = write;
  }

  /**
   * Settles as the write of its batch does. Batches are written in the order in which they began.
   * @param {Fields} fields
   * @param {string} [key] Only fields with the same key share a batch.
   */
  add(fields, key = '') {
    const batch = this.#open.get(key) ?? this.#begin(key);
    batch.fields.push(...fields);
    for (const field of fields) batch.size += field.length;
    if (batch.fields.length >= MAX_FIELDS || batch.size >= MAX_SIZE) this.#open.delete(key);
    return batch.written;
  }

  /** @param {string} key */
  #begin(key) {
    const written = new Promise((resolve) => process.nextTick(resolve)).then(() => {
      if (this.#open.get(key) === batch) this.#open.delete(key);
      return this.#write(batch.fields, key);
    });
    /** @type {Batch} */
    const batch = { fields: [], size: 0, written };
    this.#open.set(key, batch);
    return batch;
  }
}

module.exports = { Batcher };
