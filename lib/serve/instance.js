'use strict';

const { EventEmitter } = require('node:events');
const { NexusError } = require('../errors.js');
const { MAX_DELAY, clearTimeout, now, setTimeout } = require('../timers.js');
const { fork } = require('./fork.js');
const { SETUP, unpackError } = require('./protocol.js');
const { combine } = require('./readings.js');

/** @import { Setup, ToInstance, ToParent } from './protocol.js' */

/** The milliseconds that an instance gets to answer for the stats. */
const READ_TIMEOUT = 1000;
/** The milliseconds between an instance's own deadline for exiting and its being killed. */
const KILL_GRACE = 500;

/** The parent's view of one process. It emits each message under the message's name. */
class Instance extends EventEmitter {
  #child;
  /** @type {{ error: unknown } | undefined} Why it did not start. */
  #failure;
  /** @type {(() => void)[]} One for each reading asked for, oldest first. */
  #readers = [];
  hasEnded = false;
  startedAt = now();
  /** The latest that it sent. */
  reading = combine([]);

  /**
   * @param {Setup} setup
   * @param {Record<string, string>} env
   * @param {number} startTimeout
   */
  constructor(setup, env, startTimeout) {
    super();
    const worker = fork({ ...env, [SETUP]: JSON.stringify(setup) });
    this.#child = worker.process;
    // Node unrefs the channel after sending a socket, and could then exit before `close` comes.
    this.#child.channel?.ref();
    this.pid = this.#child.pid ?? 0;
    worker.on('error', (error) => {
      this.#failure ??= { error };
    });
    this.#child.on('message', (/** @type {ToParent} */ message) => {
      if (typeof message?.nexus === 'string') this.emit(message.nexus, message);
    });
    this.on('failed', ({ error }) => this.abandon(unpackError(error)));
    this.on('reading', ({ reading }) => {
      this.reading = reading;
      this.#readers.shift()?.();
    });

    /** @type {Promise<string>} How it ended. Unlike `exit`, `close` comes after its last message. */
    this.ended = new Promise((resolve) => {
      this.#child.once('close', (code, signal) => {
        this.hasEnded = true;
        for (const reader of this.#readers.splice(0)) reader();
        resolve(signal ? `was killed by ${signal}` : `exited with code ${code}`);
      });
    });

    /** @type {Promise<void>} It rejects only once the process is gone. */
    this.ready = new Promise((resolve, reject) => {
      const cancel = this.#after(startTimeout, () => {
        const message = `${setup.file} did not load within the startTimeout of ${startTimeout} ms`;
        this.abandon(new NexusError('ERR_NEXUS_TIMEOUT', message));
      });
      this.once('ready', () => {
        cancel();
        if (!this.#failure) resolve();
      });
      this.ended.then((how) => {
        const message = `An instance ${how} while it loaded ${setup.file}`;
        reject(
          this.#failure ? this.#failure.error : new NexusError('ERR_NEXUS_WORKER_EXIT', message),
        );
      });
    });
  }

  /**
   * Calls back after a while, unless the process has ended by then.
   * @param {number} delay
   * @param {() => void} callback
   * @returns {() => void} Cancels.
   */
  #after(delay, callback) {
    const timer = delay > MAX_DELAY ? undefined : setTimeout(callback, delay);
    const cancel = () => clearTimeout(timer);
    this.ended.then(cancel);
    return cancel;
  }

  /**
   * A message to a process that has gone is dropped: `ended` is where that is dealt with.
   * @param {ToInstance} message
   * @param {import('node:net').Socket} [socket] It stays open here too.
   */
  send(message, socket) {
    if (this.#child.connected) this.#child.send(message, socket, { keepOpen: true }, () => {});
  }

  /**
   * Ends an instance that is still loading.
   * @param {unknown} error What `ready` is to reject with.
   */
  abandon(error) {
    this.#failure ??= { error };
    this.#child.kill('SIGKILL');
  }

  /**
   * Has it finish its requests and exit. A later call can only shorten the time.
   * @param {number} timeout
   * @param {boolean} isFinal Whether the port is closed, so that no further request is owed an answer.
   */
  drain(timeout, isFinal) {
    this.send({ nexus: 'drain', timeout: timeout === Infinity ? null : timeout, isFinal });
    this.#after(timeout + KILL_GRACE, () => this.#child.kill('SIGKILL'));
  }

  /** @returns {Promise<void>} Resolves when `reading` is fresh, or the instance is too slow. */
  refresh() {
    return new Promise((resolve) => {
      if (this.hasEnded) return resolve();
      const timer = setTimeout(resolve, READ_TIMEOUT);
      this.#readers.push(() => {
        clearTimeout(timer);
        resolve();
      });
      this.send({ nexus: 'read' });
    });
  }
}

module.exports = { Instance };
