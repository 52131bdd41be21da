'use strict';

// One call on a worker, from its arguments to its last report.

const { AsyncResource } = require('node:async_hooks');
const { parentScope } = require('../../calls/control.js');
const { now } = require('../../timers.js');
const { NO_LINKS, encode } = require('../../values/encoder.js');
const { isGenerator } = require('../result.js');
const { decodeCall } = require('../shared/arguments.js');
const { runChunk } = require('../shared/chunk.js');
const { Cell, Flag, Report, STREAM_WINDOW, tagOf } = require('../shared/protocol.js');
const { cells, send } = require('./line.js');
const { Scope } = require('./scope.js');

/** @import { Entry } from '../shared/queue.js' */
/** @import { Portable } from '../shared/protocol.js' */
/** @import { Instance } from './instance.js' */

const MANUAL = { requireManualDestroy: true };

class Job extends Scope {
  isFinished = false;
  endedAt = 0;
  /** @type {Instance | undefined} */
  #instance;
  #startedAt = 0;
  #credit = STREAM_WINDOW;
  /** @type {((value?: any) => void) | undefined} Resumes it if it waits for the main thread. */
  #resume;
  #onFinish;

  /**
   * @param {Entry} entry
   * @param {(job: Job, isSpoilt: boolean) => void} onFinish Told too if the instance is now unfit.
   */
  constructor(entry, onFinish) {
    super();
    this.entry = entry;
    this.#onFinish = onFinish;
  }

  /** @returns {Promise<any>} What `hear` is next given. An abort gives nothing. */
  #news() {
    return new Promise((resolve) => {
      this.#resume = resolve;
    });
  }

  /** @param {unknown} [news] */
  hear(news) {
    this.#resume?.(news);
  }

  /** @param {number} items */
  addCredit(items) {
    this.#credit += items;
    this.hear();
  }

  /** @param {unknown} reason */
  abort(reason) {
    super.abort(reason);
    this.hear();
  }

  /** @returns {Promise<Portable[] | undefined>} */
  fetchParcels() {
    send(Report.NEEDS_PARCELS, this.entry.id);
    return this.#news();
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
    this.#instance = instance;
    this.announceStart();
    this.#startedAt = now();
    cells[Cell.CURRENT] = tagOf(id);
    try {
      const { args, stores } = decodeCall(parcel, instance.table);
      const { fn } = instance;
      const invoke = () =>
        this.#follow(flags & Flag.CHUNK ? runChunk(fn, args[0], args[1]) : fn(...args));
      let call = () => parentScope.run(this, invoke);
      for (const [storage, store] of stores) {
        const inner = call;
        call = () => storage.run(store, inner);
      }
      // A resource of its own keeps a task's `enterWith` from reaching the next task.
      new AsyncResource('NexusTask', MANUAL).runInAsyncScope(call);
    } catch (thrown) {
      this.finish(false, thrown);
    }
    cells[Cell.CURRENT] = 0;
  }

  /** @param {any} result */
  #follow(result) {
    if (typeof result !== 'object' || result === null) this.finish(true, result);
    else if (isGenerator(result)) this.#stream(result).then(...this.#endings());
    else if (typeof result.then !== 'function') this.finish(true, result);
    else
      Promise.resolve(result)
        .then((value) => (isGenerator(value) ? this.#stream(value) : value))
        .then(...this.#endings());
  }

  /** @returns {[(value: unknown) => void, (thrown: unknown) => void]} */
  #endings() {
    return [(value) => this.finish(true, value), (thrown) => this.finish(false, thrown)];
  }

  /** @param {AsyncGenerator | Generator} generator */
  async #stream(generator) {
    Atomics.add(cells, Cell.STREAMING, 1);
    send(Report.STREAMING, this.entry.id);
    try {
      for (this.poll(); !this.isAborted; this.poll()) {
        if (this.#credit === 0) {
          await this.#news();
          continue;
        }
        const { done, value } = await generator.next();
        if (done) return await value;
        this.#credit--;
        send(
          Report.YIELDED,
          this.entry.id,
          encode(await value, 'item', this.#instance ?? NO_LINKS),
        );
      }
    } catch (thrown) {
      // A generator that heeds its signal has only done as it was asked.
      if (!this.isAborted) throw thrown;
    } finally {
      Atomics.sub(cells, Cell.STREAMING, 1);
      await generator.return(undefined);
    }
  }

  /**
   * @param {boolean} succeeded
   * @param {unknown} outcome
   */
  finish(succeeded, outcome) {
    if (this.isFinished) return;
    this.isFinished = true;
    const guard = this.#instance?.guard;
    const change = guard?.findChange();
    const endedAt = now();
    this.endedAt = endedAt;
    const startedAt = this.#startedAt || endedAt;
    /** @type {(report: number, value: unknown) => void} */
    const report = (kind, value) => {
      const name = kind === Report.THREW ? 'the thrown value' : 'result';
      send(
        kind,
        this.entry.id,
        encode(value, name, this.#instance ?? NO_LINKS),
        startedAt,
        endedAt - startedAt,
      );
    };
    // Counted as done first, so that stats are right by the time its promise settles.
    this.#onFinish(this, Boolean(change));
    try {
      if (change) report(Report.THREW, change);
      else if (succeeded) report(Report.RETURNED, outcome);
      else report(Report.THREW, guard ? guard.explain(outcome) : outcome);
    } catch (error) {
      report(
        Report.THREW,
        error instanceof Error ? error : new Error('The result could not be read'),
      );
    }
  }
}

module.exports = { Job };
