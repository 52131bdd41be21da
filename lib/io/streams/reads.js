'use strict';

const { join, sizeOf } = require('../chunks.js');
const { invalidState, wrongType } = require('../errors.js');
const { UTF8StringFilter } = require('../filters/utf8.js');
const { Turns } = require('../turns.js');

/** @import { FilteredStream } from './filtered.js' */
/** @import { Flow } from './flow.js' */

/**
 * `read()` and `readSync()` of a ReadableStream. A read goes on until the filters give something, so
 * that an empty result means the end; and the read that finds the end includes their tails.
 */
class Reads {
  turns = new Turns();
  /** @type {unknown[]} Output that could not be joined into one value. */
  held = [];
  /** The filters have had their end, and no data since. */
  #flushed = false;
  #stream;
  #flow;

  /**
   * @param {FilteredStream} stream
   * @param {Flow} flow
   */
  constructor(stream, flow) {
    this.#stream = stream;
    this.#flow = flow;
  }

  /** @param {number | undefined} length */
  read(length) {
    this.#check();
    const flow = this.#flow;
    return this.turns.run(async () => {
      flow.collect = (chunk) => void this.held.push(chunk);
      try {
        for (let more = true; more && this.held.length === 0; ) {
          const inputs = this.#inputs(await this.#stream.device.read(length));
          for (const input of inputs) await flow.chain.write(input);
          await flow.chain.drain();
          more = !this.#flushed;
        }
        return this.#take();
      } catch (error) {
        flow.announce(error);
        throw error;
      } finally {
        flow.collect = undefined;
      }
    });
  }

  /** @param {number | undefined} length */
  readSync(length) {
    this.#check();
    this.turns.requireIdle('readSync');
    for (let more = true; more && this.held.length === 0; ) {
      const inputs = this.#inputs(this.#stream.device.readSync(length));
      this.held = inputs.flatMap((input) => this.#flow.chain.writeSync(input));
      more = !this.#flushed;
    }
    return this.#take();
  }

  #check() {
    const { type } = this.#stream.device;
    if (type !== 'pull') throw wrongType('To read from it, the type of the source', "'pull'", type);
    if (this.#flow.active) throw invalidState('The stream is flowing, so it cannot be read');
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
