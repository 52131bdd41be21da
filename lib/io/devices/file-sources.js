'use strict';

const { checkInteger } = require('../../checks.js');
const { SOURCE, isBuiltIn, markBuiltIn } = require('../protocol.js');
const { PullSourceDevice } = require('./bases.js');
const { FileReader } = require('./file-reader.js');
const { PushDevice } = require('./push.js');

/** @import { OpenFile } from './open-file.js' */

/** @param {unknown} length Nothing or 0 for the rest. */
function checkLength(length) {
  return checkInteger('length', length ?? 0, 0, Infinity) || Infinity;
}

class FilePullDevice extends PullSourceDevice {
  #reader;

  static {
    markBuiltIn(FilePullDevice.prototype.read);
  }

  /** @param {string | URL} path */
  constructor(path) {
    super();
    this.#reader = new FileReader(path);
  }

  get ready() {
    return !this.#reader.file.closed;
  }

  get eof() {
    return this.#reader.eof;
  }

  /** @param {number} [length] */
  read(length) {
    const most = checkLength(length);
    return this.#reader.file
      .run((fd) => this.#reader.read(fd, most))
      .catch((error) => {
        if (error.syscall) this.emit('error', error);
        throw error;
      });
  }

  /** @param {number} [length] */
  readSync(length) {
    const most = checkLength(length);
    return this.#reader.file.runSync('readSync', (fd) => this.#reader.read(fd, most));
  }

  /** @type {OpenFile['seek']} */
  seek(offset, origin) {
    return this.#reader.file.seek(offset, origin);
  }

  /** @type {OpenFile['seekSync']} */
  seekSync(offset, origin) {
    return this.#reader.file.seekSync(offset, origin);
  }

  async close() {
    await this.#reader.file.close();
    return this;
  }

  [SOURCE]() {
    return isBuiltIn(this.read) ? this.#reader.source() : undefined;
  }
}

class FilePushDevice extends PushDevice {
  /** @param {string | URL} path */
  constructor(path) {
    super(new FileReader(path).source());
  }
}

module.exports = { FilePullDevice, FilePushDevice };
