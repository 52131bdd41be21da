'use strict';

const { closedEarly, invalidState } = require('../errors.js');
const { Flow } = require('../flow/flow.js');
const { Subscriber } = require('../flow/subscriber.js');
const { FLOW, markBuiltIn } = require('../protocol.js');
const { PushSourceDevice } = require('./bases.js');

/** The base of this package's own push devices: the public face of a flow over a source. */
class PushDevice extends PushSourceDevice {
  /** @type {Flow | undefined} Made at first use, which for most requests is never. */
  #flow;
  #closed = false;
  #source;

  /** @param {import('../protocol.js').Source} source */
  constructor(source) {
    super();
    this.#source = source;
  }

  get [FLOW]() {
    this.#flow ??= new Flow(this.#source);
    this.#flow.device ??= new Subscriber(this.#flow, this);
    return this.#flow;
  }

  get ready() {
    return !this.#closed;
  }

  get eof() {
    return this.#flow?.state === 'ending' || this.#flow?.state === 'ended';
  }

  get state() {
    const state = this.#flow?.state;
    return state === 'flowing' || state === 'rewindingResumed' ? 'resumed' : 'paused';
  }

  /** @type {PushSourceDevice['many']} */
  many(event, listener, times) {
    super.many(event, listener, times);
    if (event === 'data') this.#flow?.interrupt();
  }

  /**
   * Streams do not listen to these devices, so that a listener is always the program's.
   * @type {PushSourceDevice['emit']}
   */
  emit(event, ...args) {
    const outputs = (event === 'error' && this.#flow?.outputs) || [];
    for (const output of outputs) if (output.announced?.error !== args[0]) output.abort(args[0]);
    return super.emit(event, ...args);
  }

  /** @returns {Promise<this>} */
  resume() {
    const flow = this[FLOW];
    const subscriber = /** @type {Subscriber} */ (flow.device);
    if (flow.state === 'ended' && subscriber.ended) return subscriber.ended;
    if (this.#closed) return Promise.reject(invalidState('The device is closed'));
    flow.resume();
    return subscriber.wait();
  }

  async pause() {
    await this.#flow?.pause();
    return this;
  }

  async reset() {
    if (this.#closed) throw invalidState('The device is closed');
    if (!this.#source.rewind) throw invalidState('This source cannot be rewound');
    await this[FLOW].rewind(() => this.#source.rewind?.());
    return this;
  }

  async close() {
    this.#closed = true;
    // A source that has given all of its data is no longer needed for the flow to end well.
    if (this.#flow && !this.eof) await this.#flow.fail(closedEarly(), true);
    await this.#source.close?.();
    return this;
  }
}

markBuiltIn(PushDevice.prototype.resume);

module.exports = { PushDevice };
