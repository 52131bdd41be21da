'use strict';

// A job that a worker has claimed. It reports to the main thread through the outbox.

const { AsyncResource } = require('node:async_hooks');
const { now } = require('../../timers.js');
const { NO_LINKS, encode } = require('../../values/encoder.js');
const { decodeCall } = require('../shared/arguments.js');
const { Job } = require('../shared/job.js');
const { Cell, Flag, Report, tagOf } = require('../shared/protocol.js');
const { takeOver } = require('../transfer.js');
const { unpack } = require('./delivery.js');
const { cells, readMail, send } = require('./parent.js');
const { startTiming, stopTiming, switchTo } = require('./thread-time.js');

/** @import { Delivery, Portable } from '../shared/protocol.js' */
/** @import { Entry } from '../shared/queue.js' */
/** @import { TaskChannel } from './channel.js' */
/** @import { Instance } from './instance.js' */

/**
 * @callback OnFinish
 * @param {WorkerJob} job
 * @param {boolean} isSpoilt Whether its instance is now unfit for other calls.
 * @returns {number} For how many milliseconds the job kept the thread busy.
 */

const nothing = () => {};

class WorkerJob extends Job {
  startedAt = 0;
  endedAt = 0;
  /** Whether its outcome has been sent. A finished job still has to copy that, which can take long. */
  isReported = false;
  /** @type {Instance | undefined} */
  instance;
  /** @type {Set<{ abort(reason: unknown): void }> | undefined} Its calls to the main thread. */
  dependants;
  #isDetached = false;
  #isTimed;
  /** @type {((parcels: Portable[] | undefined) => void) | undefined} */
  #onParcels;
  /** @type {((value: unknown) => void) | undefined} */
  #onMessage;
  #onFinish;

  /**
   * @param {Entry} entry
   * @param {OnFinish} onFinish
   */
  constructor(entry, onFinish) {
    super();
    this.entry = entry;
    this.#isTimed = (entry.flags & Flag.TIMED) !== 0;
    this.#onFinish = onFinish;
  }

  /** The job that the worker claimed. A nested job gives its caller's. */
  get root() {
    return this;
  }

  /** Few tasks with a channel ask for their signal, so the one for notices is made on demand. */
  get ownSignal() {
    if (this.#onMessage) this.expectNotices();
    return super.ownSignal;
  }

  /** @param {unknown} reason */
  notify(reason) {
    if (this.#onMessage) this.expectNotices();
    super.notify(reason);
  }

  poll() {
    readMail();
  }

  /** @param {unknown} reason */
  abort(reason) {
    super.abort(reason);
    this.#onParcels?.(undefined);
    for (const dependant of this.dependants ?? []) dependant.abort(this.signal.reason);
  }

  /** @returns {Promise<Portable[] | undefined>} An abort gives nothing. */
  fetchParcels() {
    send(Report.NEEDS_PARCELS, this.entry.id);
    return new Promise((resolve) => {
      this.#onParcels = resolve;
    });
  }

  /** @param {Portable[]} parcels */
  receiveParcels(parcels) {
    this.#onParcels?.(parcels);
    this.#onParcels = undefined;
  }

  announceLoading() {
    if (this.entry.flags & Flag.TIMED) send(Report.LOADING, this.entry.id);
  }

  /** Starts the clock of its timeout, once. */
  announceStart() {
    if (this.entry.flags & Flag.TIMED) send(Report.STARTED, this.entry.id);
    this.entry.flags &= ~Flag.TIMED;
  }

  /**
   * Runs the task as far as it goes without waiting.
   * @param {Instance} instance
   * @param {Portable} parcel
   */
  run(instance, parcel) {
    const { id, flags } = this.entry;
    this.instance = instance;
    if (this.#isTimed) startTiming(this, cells[Cell.ACTIVE] > 1);
    switchTo(this);
    cells[Cell.CURRENT] = tagOf(id);
    this.announceStart();
    this.startedAt = now();
    try {
      const fn = flags & Flag.WARM_UP ? nothing : instance.fn;
      this.invoke(fn, decodeCall(parcel, instance.table), (flags & Flag.CHUNK) !== 0);
    } catch (thrown) {
      this.finish(false, thrown);
    }
    switchTo(undefined);
    cells[Cell.CURRENT] = 0;
  }

  /** Stops counting it among the tasks that overlap, since its reader may be one of them. */
  detach() {
    if (this.#isDetached || this.isFinished) return;
    this.#isDetached = true;
    Atomics.add(cells, Cell.DETACHED, 1);
  }

  /** @type {Job['report']} */
  report(kind, value) {
    if (kind === Report.STREAMING) this.detach();
    const isItem = kind === Report.YIELDED;
    send(kind, this.entry.id, isItem ? encode(value, 'item', this.#linker) : undefined);
  }

  get #linker() {
    return this.instance ?? NO_LINKS;
  }

  /**
   * @param {(value: any) => void} onMessage
   * @returns {TaskChannel}
   */
  openChannel(onMessage) {
    const resource = new AsyncResource('NexusMessage', { requireManualDestroy: true });
    // V8 would put a function literal here in the old generation, and with it all that the task holds.
    this.#onMessage = resource.runInAsyncScope.bind(resource, onMessage, undefined);
    send(Report.CHANNEL_OPEN, this.entry.id);
    return {
      send: (value, moved) => this.#sendMessage(value, moved),
      detach: () => this.detach(),
      setLoading: (isLoading) => this.#setLoading(isLoading),
      linker: this.#linker,
      findChange: () => this.instance?.guard.findChange(),
    };
  }

  /** @param {boolean} isLoading */
  #setLoading(isLoading) {
    if (!this.#isTimed || this.isFinished) return;
    send(isLoading ? Report.LOADING : Report.STARTED, this.entry.id);
    this.startedAt = now();
  }

  /** @type {TaskChannel['send']} */
  #sendMessage(value, moved) {
    if (this.isFinished) return;
    const parcel = encode(value, 'message', this.#linker, moved);
    if (moved) takeOver(parcel, moved);
    send(Report.MESSAGE, this.entry.id, parcel);
  }

  /** @param {Delivery} delivery */
  receiveMessage(delivery) {
    /** @param {unknown} error */
    const fail = (error) => this.finish(false, error);
    // The user's code runs in a promise callback, where stopping it harms no other task.
    /** @param {unknown} value */
    const pass = (value) =>
      void Promise.resolve()
        .then(() => this.#onMessage?.(value))
        .catch(fail);
    unpack(delivery, this.instance, pass, fail);
  }

  /** @type {Job['conclude']} */
  conclude(succeeded, outcome) {
    const guard = this.instance?.guard;
    const change = guard?.findChange();
    this.endedAt = now();
    this.startedAt ||= this.endedAt;
    if (this.#isTimed) stopTiming(this);
    if (this.#isDetached) Atomics.sub(cells, Cell.DETACHED, 1);
    // It is counted as done first, so that stats are right by the time its promise settles.
    const threadTime = this.#onFinish(this, Boolean(change));
    try {
      if (change) this.#end(Report.THREW, change, threadTime);
      else if (succeeded) this.#end(Report.RETURNED, outcome, threadTime);
      else this.#end(Report.THREW, guard ? guard.explain(outcome) : outcome, threadTime);
    } catch (error) {
      const failure = error instanceof Error ? error : new Error('The result could not be read');
      this.#end(Report.THREW, failure, threadTime);
    } finally {
      this.isReported = true;
    }
  }

  /**
   * @param {number} kind
   * @param {unknown} value
   * @param {number} threadTime
   */
  #end(kind, value, threadTime) {
    const name = kind === Report.THREW ? 'the thrown value' : 'result';
    const { entry, startedAt, endedAt } = this;
    send(
      kind,
      entry.id,
      encode(value, name, this.#linker),
      startedAt,
      endedAt - startedAt,
      threadTime,
    );
  }
}

module.exports = { WorkerJob };
