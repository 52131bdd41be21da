'use strict';

const fs = require('node:fs');
const { checkInteger } = require('../../checks.js');
const { invalidArgument } = require('../../errors.js');
const { addon } = require('../../native/addon.js');
const { unwrap } = require('../../native/failure.js');
const { ignore } = require('../deferred.js');
const { invalidState } = require('../errors.js');
const { Leftovers } = require('../leftovers.js');
const { absolute, checkPath } = require('../paths.js');
const { Turns } = require('../turns.js');
const { runAsync, runSync } = require('./file-calls.js');

/** @import { Part } from '../protocol.js' */
/** @import { Steps } from './file-calls.js' */

const ORIGINS = ['begin', 'current', 'end'];
const INSTANT_DEVICES = ['/dev/null', '/dev/full', '/dev/zero', '/dev/urandom'];

const dropped = new Leftovers((descriptor) => fs.close(descriptor, ignore));

/**
 * Inode numbers are used again, so the time of birth counts too.
 * @param {fs.Stats} one
 * @param {fs.Stats} other
 */
function isSameFile(one, other) {
  return one.dev === other.dev && one.ino === other.ino && one.birthtimeMs === other.birthtimeMs;
}

/**
 * @param {unknown} offset
 * @param {unknown} origin
 * @returns {[offset: number, origin: number]}
 */
function checkSeek(offset, origin) {
  const index = typeof origin === 'string' ? ORIGINS.indexOf(origin.toLowerCase()) : -1;
  if (index < 0) throw invalidArgument('origin', "'begin', 'current' or 'end'", origin);
  return [checkInteger('offset', offset, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER), index];
}

/**
 * A file device's descriptor, and the order of the calls on it. The position is the system's own,
 * which a native pipeline shares.
 *
 * Nexus.js programs seldom close a device. So when a flow is over the file is parked: it gives its
 * descriptor back, and the next call opens it again at the same position.
 */
class OpenFile {
  turns = new Turns();
  closed = false;
  /** @type {number | undefined} Nothing while it is parked or closed. */
  descriptor;
  /** @type {fs.Stats} */
  stats;
  /** @type {string | undefined} Nothing for a supplied descriptor, which is never closed. */
  #path;
  #parkedAt = 0;
  /** @type {Promise<void> | undefined} */
  #closing;
  #writing;

  /**
   * @param {unknown} file A path, or for writing a descriptor.
   * @param {boolean} writing
   */
  constructor(file, writing) {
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
    // Opening a named pipe waits for its other end, which must not happen on the event loop.
    if (found?.isFIFO()) {
      this.stats = found;
      return;
    }
    // This throws Node's own EISDIR, which opening alone would not.
    if (found?.isDirectory()) fs.readFileSync(this.name);
    this.stats = fs.fstatSync(this.#own(fs.openSync(this.name, writing ? 'w' : 'r')));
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
    return this.turns.run(() => runAsync(this.#with(work)));
  }

  /**
   * @template T
   * @param {string} name The caller's.
   * @param {(descriptor: number) => Steps<T>} work
   */
  runSync(name, work) {
    this.requireOpen();
    this.turns.requireIdle(name);
    return runSync(this.#with(work));
  }

  /**
   * It moves a number in the kernel and never waits, so it needs no thread.
   * @param {number} descriptor
   * @param {number} offset
   * @param {number} origin
   * @returns {number}
   */
  seek(descriptor, offset, origin) {
    return unwrap(addon.seekFile(descriptor, this.name, offset, origin));
  }

  /** The position, or 0 if the system will not say. */
  tell() {
    const [known, position] = addon.seekFile(
      this.descriptor ?? -1,
      '',
      0,
      ORIGINS.indexOf('current'),
    );
    return known ? position : 0;
  }

  /**
   * The file as an end of a native pipeline, if it can be one now.
   * @param {Part['settle']} settle
   * @returns {Part | undefined}
   */
  part(settle) {
    const { descriptor } = this;
    if (this.closed || descriptor === undefined || !this.bounded) return undefined;
    return { turns: this.turns, handle: () => [descriptor, this.name], settle };
  }

  /** @param {() => number} [position] From an owner that keeps count, which spares asking the system. */
  async park(position) {
    if (this.#path && this.bounded)
      await this.turns.run(() => this.#tidy(this.#park(position?.())));
  }

  /** Calls that were made before it still run. */
  close() {
    this.closed = true;
    this.#closing ??= this.turns.run(() => this.#tidy(this.#giveBack()));
    return this.#closing;
  }

  requireOpen() {
    if (this.closed) throw invalidState(`The device for ${this.name} is closed`);
  }

  /**
   * Closing a file that was written can wait for the disk. For one that was read, these calls are as
   * quick as those that opened it, and a trip to a thread for each would cost several times more.
   * @param {Steps<void>} steps
   */
  #tidy(steps) {
    return this.#writing || !this.regular ? runAsync(steps) : runSync(steps);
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
      this.seek(descriptor, this.#parkedAt, ORIGINS.indexOf('begin'));
      return descriptor;
    } catch (error) {
      yield* this.#giveBack();
      throw error;
    }
  }

  /**
   * @param {number} [position]
   * @returns {Steps<void>}
   */
  *#park(position) {
    const { descriptor } = this;
    if (descriptor === undefined) return;
    try {
      const there = yield ['stat', this.#path];
      // Where the system keeps no time of birth, a change to the file alters the one that Node gives.
      this.stats = isSameFile(there, this.stats) ? there : yield ['fstat', descriptor];
      // A file that has been moved or deleted can be reached through this descriptor alone.
      if (!isSameFile(there, this.stats)) return;
      if (this.regular)
        this.#parkedAt = position ?? this.seek(descriptor, 0, ORIGINS.indexOf('current'));
    } catch {
      return;
    }
    yield* this.#giveBack();
  }

  /** @returns {Steps<void>} */
  *#giveBack() {
    const { descriptor } = this;
    if (descriptor === undefined || !this.#path) return;
    this.descriptor = undefined;
    dropped.delete(this, descriptor);
    yield ['close', descriptor];
  }
}

module.exports = { OpenFile, checkSeek };
