'use strict';

const { toArrayBuffer } = require('../../bytes.js');
const { checkInteger } = require('../../checks.js');
const { NexusError } = require('../../errors.js');
const { SOURCE, isBuiltIn, markBuiltIn } = require('../protocol.js');
const { PullSourceDevice } = require('./bases.js');
const { OpenFile } = require('./open-file.js');
const { PushDevice } = require('./push.js');

/** The largest result in one piece, which every supported Node can hold in a Buffer. */
const LARGEST_READ = 2 ** 31 - 1;
/** What to ask for where the size does not tell, as at the end, on a pipe or under /proc. */
const BLIND_READ = 64 * 1024;

/** A file that is read, which is also the `Source` of a flow. */
class FileReader extends OpenFile {
  get eof() {
    return this.foundEnd || (this.stats.size > 0 && this.position >= this.stats.size);
  }

  /**
   * @param {number} most `Infinity` for the rest.
   * @returns {import('./file-calls.js').Steps<ArrayBuffer>}
   */
  *readSteps(most) {
    const pieces = [];
    let total = 0;
    this.foundEnd = false;
    while (total < most && !this.foundEnd) {
      const size = Math.min(most - total, this.remaining() || BLIND_READ);
      if (total + size > LARGEST_READ) {
        const message = `One read gives ${LARGEST_READ} bytes at most. Read ${this.name} in parts`;
        throw new NexusError('ERR_NEXUS_TOO_LARGE', message);
      }
      const piece = Buffer.allocUnsafeSlow(size);
      const count = yield ['read', this.descriptor, piece, 0, size, null];
      total += count;
      this.position += count;
      this.foundEnd = count === 0;
      if (count > 0) pieces.push(piece.subarray(0, count));
      // A pipe gives what it has: waiting for more would hold back what has come.
      if (!this.stats.isFile() && most !== Infinity) break;
    }
    // The file may have grown.
    if (!this.foundEnd && this.eof) this.stats = yield ['fstat', this.descriptor];
    return toArrayBuffer(pieces.length === 1 ? pieces[0] : Buffer.concat(pieces));
  }

  /** @param {number} size */
  async read(size) {
    const chunk = await this.run(this.readSteps(size));
    return chunk.byteLength > 0 ? chunk : null;
  }

  part() {
    return this.asPart((result) => {
      // A run that failed has read an unknown amount.
      if ('error' in result) this.updatePosition();
      else this.position += result.bytes;
      this.foundEnd = 'ended' in result && result.ended;
    });
  }

  remaining() {
    return this.stats.isFile() ? Math.max(this.stats.size - this.position, 0) : undefined;
  }

  rewind() {
    return this.run(this.seekSteps(0, 'begin'));
  }
}

/** @param {unknown} length Nothing or 0 for the rest. */
function checkLength(length) {
  return checkInteger('length', length ?? 0, 0, Infinity) || Infinity;
}

class FilePullDevice extends PullSourceDevice {
  #file;

  /** @param {string | URL} path */
  constructor(path) {
    super();
    this.#file = new FileReader(path);
  }

  get ready() {
    return !this.#file.closed;
  }

  get eof() {
    return this.#file.eof;
  }

  /** @param {number} [length] */
  read(length) {
    return this.#file.run(this.#file.readSteps(checkLength(length))).catch((error) => {
      if (error.syscall) this.emit('error', error);
      throw error;
    });
  }

  /** @param {number} [length] */
  readSync(length) {
    return this.#file.runSync('readSync', this.#file.readSteps(checkLength(length)));
  }

  /** @type {(offset: number, origin: string) => Promise<number>} */
  seek(offset, origin) {
    return this.#file.run(this.#file.seekSteps(offset, origin));
  }

  /** @type {(offset: number, origin: string) => number} */
  seekSync(offset, origin) {
    return this.#file.runSync('seekSync', this.#file.seekSteps(offset, origin));
  }

  async close() {
    await this.#file.close();
    return this;
  }

  [SOURCE]() {
    return isBuiltIn(this.read) ? this.#file : undefined;
  }
}

markBuiltIn(FilePullDevice.prototype.read);

class FilePushDevice extends PushDevice {
  /** @param {string | URL} path */
  constructor(path) {
    super(new FileReader(path));
  }
}

module.exports = { FilePullDevice, FilePushDevice };
