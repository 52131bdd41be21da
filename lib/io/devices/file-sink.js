'use strict';

const { chunkBytes } = require('../chunks.js');
const { ABANDON, BRANCH, PUT, markStock } = require('../protocol.js');
const { SinkDevice } = require('./bases.js');
const { OpenFile, checkSeek } = require('./open-file.js');

/** @import { Branch } from '../protocol.js' */
/** @import { Steps } from './file-calls.js' */

/** `fs.write` takes less than 2 GiB at once. */
const LARGEST_WRITE = 2 ** 30;
const NOTHING = Buffer.alloc(0);

class FileSinkDevice extends SinkDevice {
  /**
   * Writing on after a failure would leave a gap and report success, so only a seek clears it.
   * @type {Error | undefined}
   */
  #failure;
  #file;

  static {
    markStock(FileSinkDevice.prototype.write);
  }

  /** @param {string | URL | number} file */
  constructor(file) {
    super();
    this.#file = new OpenFile(file, true);
  }

  get ready() {
    return !this.#file.closed;
  }

  /** @param {unknown} chunk */
  async write(chunk) {
    return this[PUT](chunk === null ? null : Buffer.from(chunkBytes(chunk)));
  }

  /** @param {unknown} chunk */
  writeSync(chunk) {
    const bytes = chunk === null ? NOTHING : chunkBytes(chunk);
    return this.#file.runSync('writeSync', (fd) => this.#write(fd, bytes));
  }

  /**
   * @param {number} offset
   * @param {string} origin
   */
  seek(offset, origin) {
    const target = checkSeek(offset, origin);
    return this.#file.run((fd) => this.#seek(fd, target));
  }

  /**
   * @param {number} offset
   * @param {string} origin
   */
  seekSync(offset, origin) {
    const target = checkSeek(offset, origin);
    return this.#file.runSync('seekSync', (fd) => this.#seek(fd, target));
  }

  async close() {
    await this.#file.close();
    return this;
  }

  /** @param {unknown} chunk */
  async [PUT](chunk) {
    if (chunk !== null) {
      const bytes = chunkBytes(chunk);
      return this.#file.run((fd) => this.#write(fd, bytes));
    }
    this.#file.requireOpen();
    // Nothing is buffered here, so the end only has to wait for the writes before it.
    await Promise.all([this.#file.turns.run(() => {}), this.#file.park()]);
    if (this.#failure) throw this.#failure;
    return 0;
  }

  /** @returns {Branch | undefined} */
  [BRANCH]() {
    const sink = this.#file.part((/** @type {any} */ { error }) => {
      if (error?.syscall === 'write' && error.path === this.#file.name) this.#fail(error);
    });
    return sink && !this.#failure ? { stages: [], sink } : undefined;
  }

  [ABANDON]() {
    return this.#file.park();
  }

  /**
   * @param {number} descriptor
   * @param {Buffer} bytes
   * @returns {Steps<number>}
   */
  *#write(descriptor, bytes) {
    if (this.#failure) throw this.#failure;
    try {
      // A disk that is filling up takes part of a write, and refuses only the next.
      for (let done = 0; done < bytes.length; ) {
        const length = Math.min(bytes.length - done, LARGEST_WRITE);
        done += yield ['write', descriptor, bytes, done, length, null];
      }
      return bytes.length;
    } catch (/** @type {any} */ error) {
      this.#fail(Object.assign(error, { path: this.#file.name }));
      throw error;
    }
  }

  /**
   * @param {number} descriptor
   * @param {[offset: number, origin: number]} target
   * @returns {Steps<number>}
   */
  // biome-ignore lint/correctness/useYield: it needs a turn and a descriptor, but no call of node:fs
  *#seek(descriptor, target) {
    const position = this.#file.seek(descriptor, ...target);
    this.#failure = undefined;
    return position;
  }

  /** @param {Error} error */
  #fail(error) {
    this.#failure = error;
    this.emit('error', error);
  }
}

module.exports = { FileSinkDevice };
