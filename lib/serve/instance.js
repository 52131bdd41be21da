'use strict';

const { EventEmitter } = require('node:events');
const { NexusError } = require('../errors.js');
const { MAX_DELAY, clearTimeout, now, setTimeout } = require('../timers.js');
const { fork } = require('./fork.js');
const { COMMAND, CONFIG_VARIABLE, unpackError } = require('./protocol.js');
const { combine } = require('./readings.js');

/** @import { Binding } from './addresses.js' */
/** @import { Handle } from './handles.js' */
/** @import { InstanceConfig, ToInstance } from './protocol.js' */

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
  /** @type {Map<number, (duplicate?: Handle) => void>} One for each duplicate asked for. */
  #duplicating = new Map();
  #lastDuplicateId = 0;
  /** @type {Binding[]} The addresses that its app has asked for. */
  bindings = [];
  wantsToRetire = false;
  hasEnded = false;
  startedAt = now();
  /** The latest figures that it sent. */
  reading = combine([]);

  /**
   * @param {InstanceConfig} config
   * @param {Record<string, string>} env
   * @param {number} startTimeout
   */
  constructor(config, env, startTimeout) {
    super();
    const worker = fork({ ...env, [CONFIG_VARIABLE]: JSON.stringify(config) });
    this.#child = worker.process;
    // Node unrefs the channel after sending a socket, and could then exit before `close` comes.
    this.#child.channel?.ref();
    this.pid = this.#child.pid ?? 0;
    worker.on('error', (error) => {
      this.#failure ??= { error };
    });
    this.#child.on('internalMessage', (message, handle) => {
      if (message.cmd === COMMAND) this.emit(message.nexus, message, handle);
    });
    this.on('duplicated', ({ id }, handle) => {
      this.#duplicating.get(id)?.(handle);
      this.#duplicating.delete(id);
    });
    this.on('retire', () => {
      this.wantsToRetire = true;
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
        for (const giveUp of this.#duplicating.values()) giveUp();
        resolve(signal ? `was killed by ${signal}` : `exited with code ${code}`);
      });
    });

    /** @type {Promise<void>} It rejects only once the process is gone. */
    this.ready = new Promise((resolve, reject) => {
      /** @type {unknown} An app that has loaded and does not listen gives a better reason. */
      let reason;
      this.once('waiting', ({ error }) => {
        reason = unpackError(error);
      });
      const cancel = this.#after(startTimeout, () => {
        const message = `${config.file} did not load within the startTimeout of ${startTimeout} ms`;
        this.abandon(reason ?? new NexusError('ERR_NEXUS_TIMEOUT', message));
      });
      this.once('ready', () => {
        cancel();
        if (!this.#failure) resolve();
      });
      this.ended.then((how) => {
        const message = `An instance ${how} while it loaded ${config.file}`;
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
   * @param {Handle} [handle] It stays open here too.
   */
  send(message, handle) {
    if (!this.#child.connected) return;
    this.#child.send({ cmd: COMMAND, ...message }, /** @type {any} */ (handle), () => {});
  }

  /**
   * Gets a second descriptor for a handle, by having the instance send it back.
   * @param {Handle} handle
   * @returns {Promise<Handle | undefined>} There is none if the instance ends first.
   */
  duplicate(handle) {
    return new Promise((resolve) => {
      const id = ++this.#lastDuplicateId;
      this.#duplicating.set(id, resolve);
      this.send({ nexus: 'duplicate', id }, handle);
    });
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
   * @param {NodeJS.Signals} [signal] The one that stopped the parent.
   */
  drain(timeout, isFinal, signal) {
    this.send({ nexus: 'drain', timeout: timeout === Infinity ? null : timeout, isFinal, signal });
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
