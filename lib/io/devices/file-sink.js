'use strict';

const { chunkBytes } = require('../chunks.js');
const { handled } = require('../deferred.js');
const { ABANDON, BRANCH, PUT, markBuiltIn } = require('../protocol.js');
const { SinkDevice } = require('./bases.js');
const { OpenFile } = require('./open-file.js');

/** `fs.write` takes less than 2 GiB at once. */
const LARGEST_WRITE = 2 ** 30;

class FileSinkDevice extends SinkDevice {
  #file;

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
    const bytes = chunk === null ? Buffer.alloc(0) : chunkBytes(chunk);
    return this.#file.runSync('writeSync', this.#writeSteps(bytes));
  }

  /** @type {(offset: number, origin: string) => Promise<number>} */
  seek(offset, origin) {
    return this.#file.run(this.#file.seekSteps(offset, origin));
  }

  /** @type {(offset: number, origin: string) => number} */
  seekSync(offset, origin) {
    return this.#file.runSync('seekSync', this.#file.seekSteps(offset, origin));
  }

  close() {
    const known = this.#file.failure;
    /** @type {Promise<this>} */
    const closed = this.#file.close().then(() => {
      if (!this.#file.failure || this.#file.failure === known) return this;
      // The write that failed meanwhile has reported it, so nobody has to watch for it here.
      handled(closed);
      throw this.#file.failure;
    });
    return closed;
  }

  /** @param {unknown} chunk */
  async [PUT](chunk) {
    const file = this.#file;
    if (chunk !== null) return file.run(this.#writeSteps(chunkBytes(chunk)));
    file.requireOpen();
    // Nothing is buffered here, so the end only has to wait for the writes before it.
    await (file.release() ?? file.mutex.run(() => {}));
    if (file.failure) throw file.failure;
    return 0;
  }

  /** @returns {import('../protocol.js').Branch | undefined} */
  [BRANCH]() {
    const sink = this.#file.asPart((/** @type {any} */ { error }) => {
      if (error?.syscall === 'write' && error.path === this.#file.name) this.#fail(error);
    });
    return sink && !this.#file.failure ? { stages: [], sink } : undefined;
  }

  [ABANDON]() {
    return this.#file.release();
  }

  /** @type {(bytes: Buffer) => import('./file-calls.js').Steps<number>} */
  *#writeSteps(bytes) {
    if (this.#file.failure) throw this.#file.failure;
    try {
      // A disk that is filling up takes part of a write, and refuses only the next.
      for (let done = 0; done < bytes.length; ) {
        const length = Math.min(bytes.length - done, LARGEST_WRITE);
        done += yield ['write', this.#file.descriptor, bytes, done, length, null];
      }
      return bytes.length;
    } catch (/** @type {any} */ error) {
      this.#fail(Object.assign(error, { path: this.#file.name }));
      throw error;
    }
  }

  /** @param {Error} error */
  #fail(error) {
    this.#file.failure = error;
    this.emit('error', error);
  }
}

markBuiltIn(FileSinkDevice.prototype.write);

module.exports = { FileSinkDevice };
