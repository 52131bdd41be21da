'use strict';

const { hasListeners } = require('../../emitter.js');
const { deferred, ignore } = require('../deferred.js');
const { closedEarly, invalidState } = require('../errors.js');
const { isPeers } = require('../peer-errors.js');
const { ABORT, ATTACH, RUN_OUT, SOURCE } = require('../protocol.js');
const { Pump } = require('../pump.js');
const { PushSourceDevice } = require('./bases.js');

/** @import { Deferred } from '../deferred.js' */
/** @import { Consumer, Source } from '../pump.js' */

/**
 * @typedef {object} Ownership
 * @property {() => Promise<unknown>} [rewind]
 * @property {() => unknown} [close]
 * @property {(chunk: any) => unknown[]} [about] What `data` listeners get after the chunk.
 * @property {(failed: boolean) => void} [settled] Everybody has heard the outcome of a flow.
 * @property {boolean} [endless] A pause resolves `resume()`.
 */

/** A push device of this package's own: a source, driven for its listeners and its streams. */
class PumpedDevice extends PushSourceDevice {
  /** @type {Consumer[]} Streams do not listen for `data`, so that a listener always means a user. */
  #streams = [];
  /** @type {Deferred<this> | undefined} */
  #done;
  /** @type {Promise<this> | undefined} What `resume` gave last. */
  #promise;
  /** @type {Promise<unknown> | undefined} */
  #rewinding;
  #closed = false;
  #errorListeners = 0;
  #source;
  #pump;

  /** @param {Source & Ownership} source */
  constructor(source) {
    super();
    this.#source = source;
    this.#pump = new Pump(source, {
      data: (chunk) =>
        Promise.all([
          this.emit('data', chunk, ...(source.about?.(chunk) ?? [])),
          this.#tell((stream) => stream.data(chunk)),
        ]),
      route: () =>
        this.#streams.length === 1 && !hasListeners(this, 'data')
          ? this.#streams[0].route()
          : undefined,
      advance: (bytes) => void this.#tell((stream) => stream.advance(bytes)),
      restart: () => void this.#tell((stream) => stream.restart()),
      end: () => this.#end(),
      fail: (error, deliberate) => this.#fail(error, deliberate),
    });
  }

  get ready() {
    return !this.#closed;
  }

  get eof() {
    return this.#pump.ended;
  }

  get state() {
    return this.#pump.running ? 'resumed' : 'paused';
  }

  /** @type {PushSourceDevice['many']} */
  many(event, listener, times) {
    super.many(event, listener, times);
    if (event === 'error') this.#errorListeners++;
    if (event === 'data') this.#pump.interrupt();
  }

  /** @returns {Promise<this>} */
  resume() {
    if (this.#promise && this.#pump.ended) return this.#promise;
    if (this.#closed) return Promise.reject(invalidState('The device is closed'));
    this.#done ??= deferred();
    this.#promise = this.#done.promise;
    const start = () => this.#done && !this.#closed && this.#pump.resume();
    if (this.#rewinding) this.#rewinding.then(start, ignore);
    else start();
    return this.#promise;
  }

  async pause() {
    if (this.#rewinding) await this.#rewinding.catch(ignore);
    if (this.#source.endless) {
      this.#tell((stream) => stream.rest?.());
      this.#done?.resolve(this);
      this.#done = undefined;
    }
    await this.#pump.pause();
    return this;
  }

  async reset() {
    const { rewind } = this.#source;
    if (this.#closed) throw invalidState('The device is closed');
    if (!rewind) throw invalidState('This source cannot be rewound');
    const rewinding = this.#pump.restart(rewind);
    this.#rewinding = rewinding;
    try {
      await rewinding;
    } finally {
      if (this.#rewinding === rewinding) this.#rewinding = undefined;
    }
    return this;
  }

  async close() {
    const cutShort = this.#closed ? undefined : this[ABORT](closedEarly());
    this.#closed = true;
    if (cutShort) await cutShort;
    await this.#source.close?.();
    return this;
  }

  /** @param {unknown} error */
  [ABORT](error) {
    return this.#done && this.#pump.fail(error, true);
  }

  [RUN_OUT]() {
    if (this.#done) this.#pump.resume();
  }

  [SOURCE]() {
    return this.#source;
  }

  /** @param {Consumer} stream */
  [ATTACH](stream) {
    this.#streams.push(stream);
    this.#pump.interrupt();
    return this.#pump;
  }

  /** @param {(stream: Consumer) => unknown} message */
  #tell(message) {
    return Promise.all(this.#streams.map(message));
  }

  async #end() {
    const done = this.#done;
    // From here on, a listener that resets the device and resumes it begins a new promise.
    this.#done = undefined;
    const farewell = this.#source.farewell?.();
    try {
      await Promise.all([this.emit('end'), this.#tell((stream) => stream.end(farewell))]);
    } catch (error) {
      return this.#fail(error, false, done);
    }
    if (farewell) return this.#fail(farewell, false, done);
    done?.resolve(this);
    this.#source.settled?.(false);
  }

  /**
   * @param {unknown} error
   * @param {boolean} deliberate
   */
  async #fail(error, deliberate, done = this.#done) {
    if (done === this.#done) this.#done = undefined;
    const heard = await this.#tell((stream) => stream.fail(error, deliberate));
    // Each stream has a listener here, which does not mean that the program will hear of it.
    const listened = hasListeners(this, 'error') && this.#errorListeners > this.#streams.length;
    if (deliberate || listened || heard.includes(true) || isPeers(error))
      done?.promise.catch(ignore);
    if (!deliberate) this.emit('error', error);
    done?.reject(error);
    this.#source.settled?.(!deliberate);
  }
}

module.exports = { PumpedDevice };
