'use strict';

const { toArrayBuffer } = require('../bytes.js');
const { Turns } = require('../io/turns.js');

/** @import { Part } from '../io/protocol.js' */
/** @import { End } from './end.js' */

/** Reads a TCP socket or a request's body, as the source of a pump. */
class Reader {
  /** @type {Promise<ArrayBuffer | null> | undefined} A read whose chunk nobody has taken. */
  #ahead;
  /** Counts the flows, so that one which is over leaves its chunk to the next. */
  #flow = 0;
  #turns = new Turns();
  /** The bytes that have been read ahead. */
  held = 0;
  ended = false;
  #end;

  /** @param {End} end */
  constructor(end) {
    this.#end = end;
  }

  /** Gives the next chunk, and keeps it for `read`. */
  peek() {
    this.#ahead ??= this.#fetch();
    return this.#ahead;
  }

  async read() {
    const flow = this.#flow;
    const chunk = await this.peek();
    if (flow === this.#flow) {
      this.#ahead = undefined;
      this.held = 0;
    }
    return chunk;
  }

  /** @returns {Part | undefined} */
  part() {
    const end = this.#end;
    if (this.#ahead || this.ended || !end.number) return undefined;
    return {
      turns: this.#turns,
      handle: () => [end.require()],
      settle: (result) => {
        if ('error' in result) end.diagnose(result.error);
        else this.ended ||= result.ended;
      },
    };
  }

  release() {
    this.#flow++;
  }

  async #fetch() {
    try {
      const bytes = this.ended ? undefined : await this.#end.start('read');
      this.held = bytes?.length ?? 0;
      this.ended ||= !bytes;
      return bytes ? toArrayBuffer(bytes) : null;
    } catch (error) {
      this.#end.diagnose(error);
      throw error;
    }
  }
}

module.exports = { Reader };
