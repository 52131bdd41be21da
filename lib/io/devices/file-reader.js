'use strict';

const { toArrayBuffer } = require('../../bytes.js');
const { NexusError } = require('../../errors.js');
const { CHUNK_SIZE } = require('../chunks.js');
const { OpenFile } = require('./open-file.js');

/** @import { Source } from '../protocol.js' */
/** @import { Steps } from './file-calls.js' */

/** The largest result in one piece, which every supported Node can hold in a Buffer. */
const LARGEST_READ = 2 ** 31 - 1;
/** What to ask for where the size does not tell, as at the end, on a pipe or under /proc. */
const BLIND_READ = 64 * 1024;

/** The reading that both kinds of file source share. */
class FileReader {
  #position = 0;
  #foundEnd = false;

  /** @param {unknown} path */
  constructor(path) {
    this.file = new OpenFile(path, false, (position) => {
      this.#position = position;
      this.#foundEnd = false;
    });
  }

  get eof() {
    return this.#foundEnd || (this.file.stats.size > 0 && this.#left() <= 0);
  }

  /**
   * @param {number} descriptor
   * @param {number} most `Infinity` for the rest.
   * @returns {Steps<ArrayBuffer>}
   */
  *read(descriptor, most) {
    const pieces = [];
    let total = 0;
    this.#foundEnd = false;
    while (total < most && !this.#foundEnd) {
      const size = Math.min(most - total, this.#left() > 0 ? this.#left() : BLIND_READ);
      if (total + size > LARGEST_READ) {
        const message = `One read gives ${LARGEST_READ} bytes at most. Read ${this.file.name} in parts`;
        throw new NexusError('ERR_NEXUS_TOO_LARGE', message);
      }
      const piece = Buffer.allocUnsafeSlow(size);
      const count = yield ['read', descriptor, piece, 0, size, null];
      total += count;
      this.#position += count;
      this.#foundEnd = count === 0;
      if (count > 0) pieces.push(piece.subarray(0, count));
      // A pipe gives what it has: waiting for more would hold back what has come.
      if (!this.file.regular && most !== Infinity) break;
    }
    // The file may have grown.
    if (!this.#foundEnd && this.eof) this.file.stats = yield ['fstat', descriptor];
    return toArrayBuffer(pieces.length === 1 ? pieces[0] : Buffer.concat(pieces));
  }

  /** @returns {Source} */
  source() {
    const { file } = this;
    return {
      read: async () => {
        const chunk = await file.run((descriptor) => this.read(descriptor, CHUNK_SIZE));
        return chunk.byteLength > 0 ? chunk : null;
      },
      part: () =>
        file.part((result) => {
          // A run that failed has read an unknown amount.
          this.#position = 'bytes' in result ? this.#position + result.bytes : file.tell();
          this.#foundEnd = 'ended' in result && result.ended;
        }),
      remaining: () => (file.regular ? Math.max(this.#left(), 0) : undefined),
      release: () => file.suspend(() => this.#position),
      rewind: () => file.seek(0, 'begin'),
      close: () => file.close(),
    };
  }

  #left() {
    return this.file.stats.size - this.#position;
  }
}

module.exports = { FileReader };
