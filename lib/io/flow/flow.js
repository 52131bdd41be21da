'use strict';

const { hasListeners } = require('../../emitter.js');
const { CHUNK_SIZE } = require('../chunks.js');
const { all, deferred, handled } = require('../deferred.js');
const { startNative } = require('./native-run.js');
const { INACTIVE, TRANSITIONS } = require('./states.js');

/** @import { Deferred } from '../deferred.js' */
/** @import { Source } from '../protocol.js' */
/** @import { Output } from './output.js' */
/** @import { Subscriber } from './subscriber.js' */

/** The state machine that drives one source. The README beside this file has its table. */
class Flow {
  state = 'idle';
  /** @type {Subscriber | undefined} The listeners of one of our own push devices. */
  device;
  /** @type {readonly Output[]} */
  outputs = [];
  /** @type {Deferred<void> | undefined} What `close()` waits for, once it has been called. */
  closing;
  /** @type {object | undefined} Stands for one pass over the source. Work of another pass leaves. */
  #pass;
  /** @type {Deferred<void> | undefined} Resolves at the end of a pause. */
  #unpaused;
  /** @type {Promise<unknown> | undefined} The latest rewind, or the clean-up after a failure. */
  #work;
  /** @type {import('./native-run.js').NativeRun | undefined} */
  #native;
  /** @type {((chunk: undefined) => void) | undefined} */
  #stopReading;

  /**
   * @param {Source} source
   * @param {boolean} [reusable] It can flow again after its end without being rewound.
   */
  constructor(source, reusable = false) {
    this.source = source;
    this.reusable = reusable;
  }

  get active() {
    return !INACTIVE.has(this.state);
  }

  get rewinding() {
    return this.state.startsWith('rewinding');
  }

  /** Whether chunks may go on to the targets, now or after a pause. */
  get delivering() {
    return this.#pass !== undefined;
  }

  /** @param {Output} output */
  subscribe(output) {
    this.outputs = [...this.outputs, output];
    if (this.active) output.setActive(true);
    this.interrupt();
  }

  /** @param {Output} output */
  unsubscribe(output) {
    this.outputs = this.outputs.filter((other) => other !== output);
  }

  resume() {
    if (this.#move('resume')) this.#startPass();
  }

  /** It waits for no listener, so that a listener can await it. */
  async pause() {
    if (this.#move('pause') && this.source.endless) {
      for (const subscriber of this.#subscribers()) subscriber.resolve();
    }
    await Promise.allSettled([this.interrupt(), this.rewinding && this.#work]);
  }

  /** Gives a promise for the end of the pause, or nothing if there is none. */
  paused() {
    if (this.state !== 'paused') return undefined;
    this.#unpaused ??= deferred();
    return this.#unpaused.promise;
  }

  /** Brings a native run back to JavaScript, once it has written what it has read. */
  interrupt() {
    this.#native?.run.stop();
    return this.#native?.settled;
  }

  /**
   * Pauses, drops what is under way, and takes the source back to its start.
   * @param {() => unknown} rewind
   */
  async rewind(rewind) {
    while (!this.#move('rewind')) await this.#work;
    this.#pass = undefined;
    const work = Promise.resolve(this.interrupt()).then(rewind);
    this.#work = work;
    // The dropped pass may have held a chunk, so after a failure the flow cannot go on from here.
    await work.catch((error) => Promise.resolve(this.fail(error)).then(() => work));
    if (this.#work !== work) return work;
    for (const output of this.outputs) output.restart();
    this.#move('done');
    this.#startPass();
    return work;
  }

  /** Ends a socket's data where it is. Resolves once the targets have all of it. */
  close() {
    if (this.#move('close')) {
      this.interrupt();
      this.#stopReading?.(undefined);
    }
    if (this.state === 'failing') return this.#work;
    if (this.state !== 'closing' && this.state !== 'ending') return undefined;
    this.closing ??= deferred();
    for (const subscriber of this.#subscribers()) subscriber.stopWaiting();
    handled(this.closing.promise);
    // A filter or a sink that awaits `close()` would be waiting for itself.
    return this.outputs.some((output) => output.isCalling()) ? undefined : this.closing.promise;
  }

  /**
   * Resolves once the flow's promises have been rejected. It does nothing unless there is a flow.
   * @param {unknown} error
   * @param {boolean} [deliberate] The program asked for it, by closing or cancelling.
   */
  fail(error, deliberate = false) {
    if (this.#move('fail')) this.#work = this.#cleanUp(error, deliberate);
    return this.state === 'failing' ? this.#work : undefined;
  }

  /**
   * Takes a chunk of a source that has no `read`. The caller gives it one at a time.
   * @param {unknown} chunk `null` for the end.
   */
  async push(chunk) {
    if (this.state === 'idle' || this.state === 'paused') this.resume();
    const pass = this.#pass;
    if (pass) await this.#guard(pass, chunk === null ? this.#end(pass) : this.#deliver(chunk));
  }

  /** @param {import('./states.js').FlowEvent} event */
  #move(event) {
    const [next, wasActive] = [TRANSITIONS[this.state][event], this.active];
    if (!next) return false;
    this.state = next === 'ended' && this.reusable ? 'idle' : next;
    this.#unpaused?.resolve();
    this.#unpaused = undefined;
    if (this.active !== wasActive) for (const output of this.outputs) output.setActive(!wasActive);
    return true;
  }

  /** The device comes last, so that its streams have heard of an error before it emits that. */
  #subscribers() {
    return this.device ? [...this.outputs, this.device] : this.outputs;
  }

  #startPass() {
    if (this.state !== 'flowing' || this.#pass) return;
    const pass = {};
    this.#pass = pass;
    if (this.source.read) this.#guard(pass, this.#loop(pass));
  }

  /**
   * @param {object} pass
   * @param {Promise<unknown>} work Its failure is the flow's, unless the pass has been dropped.
   */
  #guard(pass, work) {
    return work.catch((error) => this.#pass === pass && this.fail(error));
  }

  /** @param {object} pass */
  async #loop(pass) {
    // Listeners and pipes that are added right after `resume()` miss nothing.
    await undefined;
    /** @type {unknown} `undefined` until the next chunk has been read, and `null` at the end. */
    let chunk;
    while (this.#pass === pass) {
      if (this.state === 'paused') await this.paused();
      else if (chunk === undefined) chunk = this.state === 'closing' ? null : await this.#read();
      else if (chunk === null) await this.#end(pass);
      else chunk = await this.#deliver(chunk);
    }
  }

  /** Gives a chunk, `null` at the end, or `undefined` if it was interrupted. */
  async #read() {
    const { source, outputs, device } = this;
    const isOnlyReader = outputs.length === 1 && !(device && hasListeners(device.emitter, 'data'));
    const native = source.part && isOnlyReader ? startNative(source, outputs[0]) : undefined;
    if (!native) {
      const size = Math.min(CHUNK_SIZE, ...outputs.map((output) => output.chunkSize));
      return new Promise((resolve, reject) => {
        this.#stopReading = resolve;
        source.read?.(size).then(resolve, reject);
      });
    }
    this.#native = native;
    const result = await native.settled;
    if (this.#native === native) this.#native = undefined;
    if ('error' in result) throw result.error;
    return result.ended ? null : undefined;
  }

  /** @param {unknown} chunk */
  async #deliver(chunk) {
    const heard = this.device?.emitData(chunk, ...(this.source.details?.(chunk) ?? []));
    await all([heard, ...this.outputs.map((output) => output.write(chunk))]);
  }

  /** @param {object} pass */
  async #end(pass) {
    const hangUp = this.state === 'closing' ? undefined : this.source.hangUp?.();
    this.#move('end');
    await this.source.release?.(false);
    if (this.#pass === pass) await all(this.outputs.map((output) => output.finish()));
    if (this.#pass !== pass) return;
    this.#pass = undefined;
    this.#move('done');
    this.closing?.resolve();
    let failed = false;
    const onFailure = () => {
      failed = true;
    };
    const streams = all(this.outputs.map((output) => output.end(hangUp, onFailure)));
    await (this.device?.end(hangUp, onFailure, streams) ?? streams);
    this.source.settled?.(failed);
  }

  /**
   * @param {unknown} error
   * @param {boolean} deliberate
   */
  async #cleanUp(error, deliberate) {
    this.#pass = undefined;
    this.#native?.run.abort(error);
    await this.#native?.settled;
    // A second failure must not hide the first.
    const release = async () => this.source.release?.(true);
    await Promise.allSettled([release(), ...this.outputs.map((output) => output.abandon(error))]);
    this.#move('done');
    this.closing?.reject(error);
    // The promises are taken first, because an `error` listener may start the flow again.
    const waiting = this.#subscribers().map((each) => ({ each, result: each.takeResult() }));
    for (const { each, result } of waiting) each.reject(result, error, deliberate);
    this.source.settled?.(!deliberate);
  }
}

module.exports = { Flow };
