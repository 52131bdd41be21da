'use strict';

const fs = require('node:fs');
const { promisify } = require('node:util');
const { checkInteger } = require('../../checks.js');
const { invalidArgument } = require('../../errors.js');
const { addon } = require('../../native/addon.js');
const { unwrap } = require('../../native/failure.js');
const { handled, ignore } = require('../deferred.js');
const { invalidState } = require('../errors.js');
const { Finalizer } = require('../finalizer.js');
const { absolute, checkPath } = require('../paths.js');
const { Mutex } = require('../mutex.js');
const { runAsync, runSync } = require('./file-calls.js');

/** @import { Part } from '../protocol.js' */
/** @import { Steps } from './file-calls.js' */

const ORIGINS = ['begin', 'current', 'end'];
const [BEGIN, CURRENT] = [0, 1];
const INSTANT_DEVICES = ['/dev/null', '/dev/full', '/dev/zero', '/dev/urandom'];

const closeAsync = promisify(fs.close);
const dropped = new Finalizer((descriptor) => fs.close(descriptor, ignore));

/**
 * Inode numbers are used again, so the time of birth counts too.
 * @param {fs.Stats} one
 * @param {fs.Stats} other
 */
function isSameFile(one, other) {
  return one.dev === other.dev && one.ino === other.ino && one.birthtimeMs === other.birthtimeMs;
}

/**
 * A file device's descriptor, and the order of the calls on it. The position is the system's own,
 * which a native pipeline shares.
 *
 * Nexus.js programs seldom close a device. So when a flow is over the file is suspended: it gives its
 * descriptor back, and the next call opens it again at the same position.
 */
class OpenFile {
  mutex = new Mutex();
  closed = false;
  /** @type {number | undefined} Nothing while it is suspended or closed. */
  descriptor;
  /** @type {fs.Stats} */
  stats;
  /** @type {string | undefined} Nothing for a supplied descriptor, which is never closed. */
  #path;
  #suspendedAt = 0;
  /** @type {Promise<void> | undefined} */
  #closing;
  #writing;
  #onSeek;

  /**
   * @param {unknown} file A path, or for writing a descriptor.
   * @param {boolean} writing
   * @param {(position: number) => void} onSeek Called after each successful `seek`.
   */
  constructor(file, writing, onSeek) {
    this.#writing = writing;
    this.#onSeek = onSeek;
    if (writing && typeof file === 'number') {
      this.name = `descriptor ${file}`;
      this.descriptor = checkInteger('The descriptor', file, 0, 2 ** 31 - 1);
      this.stats = fs.fstatSync(file);
      return;
    }
    this.name = checkPath(file);
    this.#path = absolute(this.name);
    const found = fs.statSync(this.name, { throwIfNoEntry: false });
    // Opening a named pipe waits for its other end, which must not happen on the event loop.
    if (found?.isFIFO()) {
      this.stats = found;
      return;
    }
    // This throws Node's own EISDIR, which opening alone would not.
    if (found?.isDirectory()) fs.readFileSync(this.name);
    const descriptor = this.#own(fs.openSync(this.name, writing ? 'w' : 'r'));
    this.stats = found?.isFile() && !writing ? found : fs.fstatSync(descriptor);
  }

  get regular() {
    return this.stats.isFile();
  }

  /** Whether its calls end in bounded time, unlike those on a pipe or a terminal. */
  get bounded() {
    return this.regular || INSTANT_DEVICES.includes(this.#path ?? '');
  }

  /**
   * @template T
   * @param {(descriptor: number) => Steps<T>} work
   */
  async run(work) {
    this.requireOpen();
    return this.mutex.run(() => runAsync(this.#with(work)));
  }

  /**
   * @template T
   * @param {string} name The caller's.
   * @param {(descriptor: number) => Steps<T>} work
   */
  runSync(name, work) {
    this.requireOpen();
    this.mutex.requireIdle(name);
    return runSync(this.#with(work));
  }

  /** @type {(offset: number, origin: string) => Promise<number>} */
  seek(offset, origin) {
    return this.run(this.#seekSteps(offset, origin));
  }

  /** @type {(offset: number, origin: string) => number} */
  seekSync(offset, origin) {
    return this.runSync('seekSync', this.#seekSteps(offset, origin));
  }

  /** The position, or 0 if the system will not say. */
  tell() {
    const [known, position] = addon.seekFile(this.descriptor ?? -1, '', 0, CURRENT);
    return known ? position : 0;
  }

  /**
   * The file as the source or a sink of a native pipeline, if it can be one now.
   * @param {Part['settle']} settle
   * @returns {Part | undefined}
   */
  part(settle) {
    const { descriptor } = this;
    if (this.closed || descriptor === undefined || !this.bounded) return undefined;
    return {
      mutex: this.mutex,
      describe: () => ({ kind: 'file', descriptor, name: this.name }),
      settle,
    };
  }

  /** @param {() => number} [position] From an owner that keeps count, which spares asking the system. */
  suspend(position) {
    if (!this.#path || !this.bounded) return undefined;
    const work = () => (this.#canReopen(position?.()) ? this.#closeDescriptor() : undefined);
    return this.mutex.idle && !this.#writing ? work() : this.mutex.run(work);
  }

  /** Calls that were made before it still run. */
  close() {
    this.closed = true;
    this.#closing ??= this.mutex.run(() => this.#closeDescriptor());
    return this.#closing;
  }

  requireOpen() {
    if (this.closed) throw invalidState(`The device for ${this.name} is closed`);
  }

  /** @type {(offset: unknown, origin: unknown) => (descriptor: number) => Steps<number>} */
  #seekSteps(offset, origin) {
    const index = typeof origin === 'string' ? ORIGINS.indexOf(origin.toLowerCase()) : -1;
    if (index < 0) throw invalidArgument('origin', "'begin', 'current' or 'end'", origin);
    const distance = checkInteger(
      'offset',
      offset,
      Number.MIN_SAFE_INTEGER,
      Number.MAX_SAFE_INTEGER,
    );
    return (descriptor) => this.#seek(descriptor, distance, index);
  }

  /** @type {(descriptor: number, offset: number, origin: number) => Steps<number>} */
  *#seek(descriptor, offset, origin) {
    const position = this.#lseek(descriptor, offset, origin);
    this.#onSeek(position);
    if (!this.#writing) this.stats = yield ['fstat', descriptor];
    return position;
  }

  /** @type {(descriptor: number, offset: number, origin: number) => number} It never waits. */
  #lseek(descriptor, offset, origin) {
    return unwrap(addon.seekFile(descriptor, this.name, offset, origin));
  }

  /** @param {number} descriptor */
  #own(descriptor) {
    this.descriptor = descriptor;
    dropped.add(this, descriptor);
    return descriptor;
  }

  /**
   * @template T
   * @param {(descriptor: number) => Steps<T>} work
   * @returns {Steps<T>}
   */
  *#with(work) {
    try {
      return yield* work(this.descriptor ?? (yield* this.#reopen()));
    } catch (/** @type {any} */ error) {
      if (error.syscall) error.path ??= this.name;
      throw error;
    }
  }

  /** @returns {Steps<number>} */
  *#reopen() {
    const { O_RDONLY, O_WRONLY } = fs.constants;
    const descriptor = this.#own(yield ['open', this.#path, this.#writing ? O_WRONLY : O_RDONLY]);
    try {
      if (!this.regular) return descriptor;
      const stats = yield ['fstat', descriptor];
      if (!isSameFile(stats, this.stats)) {
        throw invalidState(`${this.name} has been replaced by another file. Make a new device`);
      }
      this.stats = stats;
      this.#lseek(descriptor, this.#suspendedAt, BEGIN);
      return descriptor;
    } catch (error) {
      handled(Promise.resolve(this.#closeDescriptor()));
      throw error;
    }
  }

  /** @param {number} [position] It is noted for the reopening. */
  #canReopen(position) {
    const { descriptor } = this;
    if (descriptor === undefined) return false;
    try {
      const there = fs.statSync(/** @type {string} */ (this.#path));
      // Where the system keeps no time of birth, a change to the file alters the one that Node gives.
      this.stats = isSameFile(there, this.stats) ? there : fs.fstatSync(descriptor);
      if (this.regular) this.#suspendedAt = position ?? this.#lseek(descriptor, 0, CURRENT);
      // A file that has been moved or deleted can be reached through this descriptor alone.
      return isSameFile(there, this.stats);
    } catch {
      return false;
    }
  }

  #closeDescriptor() {
    const { descriptor } = this;
    if (descriptor === undefined || !this.#path) return undefined;
    this.descriptor = undefined;
    dropped.delete(this, descriptor);
    // Closing a file that was written can wait for the disk. Any other is closed sooner than a thread wakes.
    return this.#writing || !this.regular ? closeAsync(descriptor) : fs.closeSync(descriptor);
  }
}

module.exports = { OpenFile };
