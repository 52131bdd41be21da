'use strict';

const { join, sizeOf } = require('../chunks.js');
const { invalidState, wrongType } = require('../errors.js');
const { UTF8StringFilter } = require('../filters/utf8.js');
const { Mutex } = require('../mutex.js');

/**
 * `read()` and `readSync()` of a ReadableStream. A read goes on until the filters give something, so
 * that an empty result means the end; and the read that finds the end includes their tails.
 */
class Reads {
  mutex = new Mutex();
  /** @type {unknown[]} Output that could not be joined into one value. */
  held = [];
  /** The filters have had their end, and no data since. */
  #flushed = false;
  #stream;
  #output;

  /**
   * @param {import('./filtered.js').FilteredStream} stream
   * @param {import('../flow/output.js').Output} output
   */
  constructor(stream, output) {
    this.#stream = stream;
    this.#output = output;
  }

  /** @param {number | undefined} length */
  read(length) {
    this.#check();
    const output = this.#output;
    return this.mutex.run(async () => {
      output.collect = (chunk) => void this.held.push(chunk);
      try {
        for (let more = true; more && this.held.length === 0; ) {
          const inputs = this.#inputs(await this.#stream.device.read(length));
          for (const input of inputs) await output.chain.write(input);
          await output.chain.drain();
          more = !this.#flushed;
        }
        return this.#take();
      } catch (error) {
        output.announce(error);
        throw error;
      } finally {
        output.collect = undefined;
      }
    });
  }

  /** @param {number | undefined} length */
  readSync(length) {
    this.#check();
    this.mutex.requireIdle('readSync');
    for (let more = true; more && this.held.length === 0; ) {
      const inputs = this.#inputs(this.#stream.device.readSync(length));
      this.held = inputs.flatMap((input) => this.#output.chain.writeSync(input));
      more = !this.#flushed;
    }
    return this.#take();
  }

  #check() {
    const { type } = this.#stream.device;
    if (type !== 'pull') throw wrongType('To read from it, the type of the source', "'pull'", type);
    if (this.#output.flow.active) throw invalidState('The stream is flowing, so it cannot be read');
  }

  /**
   * What the filters get for a chunk of the device's.
   * @param {unknown} chunk
   */
  #inputs(chunk) {
    const inputs = chunk === null || chunk === undefined || sizeOf(chunk) === 0 ? [] : [chunk];
    if (inputs.length === 0 && this.#flushed) return [];
    this.#flushed = inputs.length === 0 || Boolean(this.#stream.device.eof);
    return this.#flushed ? [...inputs, null] : inputs;
  }

  #take() {
    if (this.held.length === 0 && this.#stream.filters.at(-1) instanceof UTF8StringFilter)
      return '';
    const joined = join(this.held);
    if (joined === undefined) return this.held.shift();
    this.held = [];
    return joined;
  }
}

module.exports = { Reads };
