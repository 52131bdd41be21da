'use strict';

const { chunkBytes } = require('../chunks.js');
const { handled } = require('../deferred.js');
const { ABANDON, BRANCH, PUT, markBuiltIn } = require('../protocol.js');
const { SinkDevice } = require('./bases.js');
const { OpenFile } = require('./open-file.js');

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
    markBuiltIn(FileSinkDevice.prototype.write);
  }

  /** @param {string | URL | number} file */
  constructor(file) {
    super();
    this.#file = new OpenFile(file, true, () => {
      this.#failure = undefined;
    });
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

  /** @type {OpenFile['seek']} */
  seek(offset, origin) {
    return this.#file.seek(offset, origin);
  }

  /** @type {OpenFile['seekSync']} */
  seekSync(offset, origin) {
    return this.#file.seekSync(offset, origin);
  }

  close() {
    const known = this.#failure;
    /** @type {Promise<this>} */
    const closed = this.#file.close().then(() => {
      if (!this.#failure || this.#failure === known) return this;
      // The write that failed meanwhile has reported it, so nobody has to watch for it here.
      handled(closed);
      throw this.#failure;
    });
    return closed;
  }

  /** @param {unknown} chunk */
  async [PUT](chunk) {
    if (chunk !== null) {
      const bytes = chunkBytes(chunk);
      return this.#file.run((fd) => this.#write(fd, bytes));
    }
    this.#file.requireOpen();
    // Nothing is buffered here, so the end only has to wait for the writes before it.
    await Promise.all([this.#file.mutex.run(() => {}), this.#file.suspend()]);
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
    return this.#file.suspend();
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

  /** @param {Error} error */
  #fail(error) {
    this.#failure = error;
    this.emit('error', error);
  }
}

module.exports = { FileSinkDevice };
