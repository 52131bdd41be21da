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
const FARTHEST = Number.MAX_SAFE_INTEGER;
/** Calls on these end in bounded time, as on a regular file and unlike on a pipe or a terminal. */
const INSTANT_DEVICES = ['/dev/null', '/dev/full', '/dev/zero', '/dev/urandom'];
const NO_DESCRIPTOR = -1;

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
  /** There is none while it is suspended or closed. */
  descriptor = NO_DESCRIPTOR;
  /** A reader keeps it up to date. A writer's is taken from the system when it is suspended. */
  position = 0;
  /** The last read found the end. A seek clears it. */
  foundEnd = false;
  /** @type {Error | undefined} Writing on after it would leave a gap, so only a seek clears it. */
  failure;
  /** @type {fs.Stats} */
  stats;
  /** @type {string | undefined} Nothing for a supplied descriptor, which is never closed. */
  #path;
  /** @type {Promise<void> | undefined} */
  #closing;
  #writing;

  /**
   * @param {unknown} file A path, or for writing a descriptor.
   * @param {boolean} [writing]
   */
  constructor(file, writing = false) {
    this.#writing = writing;
    if (writing && typeof file === 'number') {
      this.name = `descriptor ${file}`;
      this.descriptor = checkInteger('The descriptor', file, 0, 2 ** 31 - 1);
      this.stats = fs.fstatSync(file);
      return;
    }
    this.name = checkPath(file);
    this.#path = absolute(this.name);
    const found = fs.statSync(this.name, { throwIfNoEntry: false });
    // This throws Node's own EISDIR, which opening alone would not.
    if (found?.isDirectory()) fs.readFileSync(this.name);
    // Opening a named pipe waits for its other end, which must not happen on the event loop.
    if (!found?.isFIFO()) this.#own(fs.openSync(this.name, writing ? 'w' : 'r'));
    const isCurrent = found?.isFIFO() || (found?.isFile() && !writing);
    this.stats = found && isCurrent ? found : fs.fstatSync(this.descriptor);
  }

  get closed() {
    return this.#closing !== undefined;
  }

  /** @type {<T>(steps: Steps<T>) => Promise<T>} */
  async run(steps) {
    this.requireOpen();
    return this.mutex.run(() => runAsync(this.#opened(steps)));
  }

  /** @type {<T>(caller: string, steps: Steps<T>) => T} */
  runSync(caller, steps) {
    this.requireOpen();
    this.mutex.requireIdle(caller);
    return runSync(this.#opened(steps));
  }

  /** @type {(offset: unknown, origin: unknown) => Steps<number>} It checks its arguments at once. */
  seekSteps(offset, origin) {
    const index = typeof origin === 'string' ? ORIGINS.indexOf(origin.toLowerCase()) : -1;
    if (index < 0) throw invalidArgument('origin', "'begin', 'current' or 'end'", origin);
    return this.#seek(checkInteger('offset', offset, -FARTHEST, FARTHEST), index);
  }

  /** Takes the position from the system, after calls that have not kept count. */
  updatePosition() {
    const [isKnown, position] = addon.seekFile(this.descriptor, '', 0, CURRENT);
    if (isKnown) this.position = position;
  }

  /**
   * The file as the source or a sink of a native pipeline, if it can be one now.
   * @param {Part['settle']} settle
   * @returns {Part | undefined}
   */
  asPart(settle) {
    const { descriptor, mutex, name } = this;
    if (this.closed || descriptor === NO_DESCRIPTOR || !this.#isBounded()) return undefined;
    return { mutex, describe: () => ({ kind: 'file', descriptor, name }), settle };
  }

  /** Suspends the file, once the calls so far have run. */
  release() {
    if (!this.#path || !this.#isBounded()) return undefined;
    const work = () => (this.#canReopen() ? this.#closeDescriptor() : undefined);
    return this.mutex.idle && !this.#writing ? work() : this.mutex.run(work);
  }

  /** Calls that were made before it still run. */
  close() {
    this.#closing ??= this.mutex.run(() => this.#closeDescriptor());
    return this.#closing;
  }

  requireOpen() {
    if (this.closed) throw invalidState(`The device for ${this.name} is closed`);
  }

  #isBounded() {
    return this.stats.isFile() || INSTANT_DEVICES.includes(this.#path ?? '');
  }

  /** @type {(offset: number, origin: number) => Steps<number>} */
  *#seek(offset, origin) {
    this.position = unwrap(addon.seekFile(this.descriptor, this.name, offset, origin));
    this.foundEnd = false;
    this.failure = undefined;
    if (!this.#writing) this.stats = yield ['fstat', this.descriptor];
    return this.position;
  }

  /** @param {number} descriptor */
  #own(descriptor) {
    this.descriptor = descriptor;
    dropped.add(this, descriptor);
  }

  /** @type {<T>(steps: Steps<T>) => Steps<T>} */
  *#opened(steps) {
    try {
      if (this.descriptor === NO_DESCRIPTOR) yield* this.#reopen();
      return yield* steps;
    } catch (/** @type {any} */ error) {
      if (error.syscall) error.path ??= this.name;
      throw error;
    }
  }

  /** @returns {Steps<void>} */
  *#reopen() {
    const { O_RDONLY, O_WRONLY } = fs.constants;
    this.#own(yield ['open', this.#path, this.#writing ? O_WRONLY : O_RDONLY]);
    if (!this.stats.isFile()) return;
    try {
      const stats = yield ['fstat', this.descriptor];
      if (!isSameFile(stats, this.stats)) {
        throw invalidState(`${this.name} has been replaced by another file. Make a new device`);
      }
      this.stats = stats;
      unwrap(addon.seekFile(this.descriptor, this.name, this.position, BEGIN));
    } catch (error) {
      handled(Promise.resolve(this.#closeDescriptor()));
      throw error;
    }
  }

  #canReopen() {
    if (this.descriptor === NO_DESCRIPTOR) return false;
    if (this.#writing) this.updatePosition();
    try {
      const there = fs.statSync(/** @type {string} */ (this.#path));
      // Where the system keeps no time of birth, a change to the file alters the one that Node gives.
      this.stats = isSameFile(there, this.stats) ? there : fs.fstatSync(this.descriptor);
      // A file that has been moved or deleted can be reached through this descriptor alone.
      return isSameFile(there, this.stats);
    } catch {
      return false;
    }
  }

  #closeDescriptor() {
    const { descriptor } = this;
    if (descriptor === NO_DESCRIPTOR || !this.#path) return undefined;
    this.descriptor = NO_DESCRIPTOR;
    dropped.delete(this, descriptor);
    // Closing a file that was written can wait for the disk. Any other is closed sooner than a thread wakes.
    return this.#writing || !this.stats.isFile()
      ? closeAsync(descriptor)
      : fs.closeSync(descriptor);
  }
}

module.exports = { OpenFile };
