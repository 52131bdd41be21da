'use strict';

const { toArrayBuffer } = require('../bytes.js');
const { Mutex } = require('../io/mutex.js');

/** @import { Part } from '../io/protocol.js' */
/** @import { NativeHandle } from './handle.js' */

/** Reads a TCP socket or a request's body, as the source of a flow. */
class Reader {
  /** @type {Promise<ArrayBuffer | null> | undefined} A read whose chunk nobody has taken. */
  #ahead;
  /** Counts the flows, so that one which has ended leaves its chunk to the next. */
  #flow = 0;
  #mutex = new Mutex();
  /** The bytes that have been read ahead. */
  held = 0;
  ended = false;
  #handle;

  /** @param {NativeHandle} handle */
  constructor(handle) {
    this.#handle = handle;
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
    const handle = this.#handle;
    if (this.#ahead || this.ended || !handle.id) return undefined;
    return {
      mutex: this.#mutex,
      describe: () => ({ kind: 'socket', handle: handle.require() }),
      settle: (result) => {
        if ('error' in result) handle.diagnose(result.error);
        else this.ended ||= result.ended;
      },
    };
  }

  release() {
    this.#flow++;
  }

  async #fetch() {
    try {
      const bytes = this.ended ? undefined : await this.#handle.start('read');
      this.held = bytes?.length ?? 0;
      this.ended ||= !bytes;
      return bytes ? toArrayBuffer(bytes) : null;
    } catch (error) {
      this.#handle.diagnose(error);
      throw error;
    }
  }
}

module.exports = { Reader };
