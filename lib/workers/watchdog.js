'use strict';

// Notices a worker whose event loop stands still in code that nobody awaits: a task that ignores its
// abort, or work that a finished task left behind. The README gives the steps.

const { now } = require('../timers.js');
const { Verdict } = require('./shared/protocol.js');

/** @import { WorkerHandle } from './worker-handle.js' */

/** The milliseconds between two looks. */
const PERIOD = 100;
/** The least milliseconds of standstill that make a worker suspect. A busy machine causes less. */
const LEAST_PATIENCE = 1000;
/** Where the evidence is weak, or the code might be serving a live task, this many times as long. */
const DOUBT_FACTOR = 4;
/** The standstill after which a worker whose code cannot be stopped is ended with all its calls. */
const HOPELESS = 10_000;
/** Stopping code can drop a callback of another task, which then would never end. */
const AFTER_INTERRUPT = 60_000;

const LEFTOVER = 'work that a finished task left behind blocked it';

class Watchdog {
  /** @type {number | undefined} The ping that the worker has yet to answer. */
  #ping;
  /** For how long that has been so. It is counted in looks, so a pause of the process adds nothing. */
  #standstill = 0;
  /** The standstill at which the worker is next asked whose code it runs. */
  #askAt = 0;
  /** @type {{ end(): void } | undefined} */
  #question;
  /** Whether the latest answer was that an awaited call runs. */
  #isExcused = false;
  #interruptedAt = Infinity;
  #worker;

  /** @param {WorkerHandle} worker */
  constructor(worker) {
    this.#worker = worker;
  }

  /**
   * Is called every `PERIOD` milliseconds.
   * @param {boolean} hasCalls Whether the pool is in use.
   * @returns {boolean} Whether it wants to look again, even if the pool falls idle.
   */
  check(hasCalls) {
    const worker = this.#worker;
    const isLeaving = worker.stopIfDrained();
    if (worker.isDismissed || !worker.wasOnline) return isLeaving;
    if (now() - this.#interruptedAt > AFTER_INTERRUPT) {
      worker.kill();
      return false;
    }
    if (this.#ping !== undefined && !worker.hasAnswered(this.#ping)) {
      if (worker.isRunningAwaitedCall()) this.#startAfresh();
      else this.#review();
      return true;
    }
    const wasInUse = hasCalls || isLeaving || this.#ping === undefined;
    this.stop();
    this.#startAfresh();
    this.#ping = wasInUse ? worker.ping() : undefined;
    return wasInUse;
  }

  /** Whether the worker has missed a ping, other than for an awaited call's first stretch. */
  get isStalled() {
    return this.#standstill > 0;
  }

  stop() {
    this.#question?.end();
  }

  #startAfresh() {
    this.#standstill = 0;
    this.#askAt = 0;
    this.#isExcused = false;
  }

  #review() {
    const worker = this.#worker;
    const patience = Math.max(worker.settings.killAfter, LEAST_PATIENCE);
    this.#standstill += PERIOD;
    const standstill = this.#standstill;
    if (worker.state === 'quarantined') {
      const limit = worker.hasAborted ? 0 : patience * DOUBT_FACTOR;
      if (standstill > limit + HOPELESS && !this.#isExcused) worker.kill();
      else if (standstill > limit) this.#ask(true);
    } else if (standstill > patience && !worker.hasAborted) {
      const isIdle = worker.active === 0 && worker.calls.size === 0;
      // Without an answer it may be in a native call, or merely short of CPU.
      if (isIdle && standstill > patience * DOUBT_FACTOR) this.#condemn();
      else if (worker.hasWorked) this.#ask(false);
    }
  }

  /** @param {boolean} wantsStop */
  #ask(wantsStop) {
    if (this.#question || this.#standstill < this.#askAt) return;
    const { interrupt } = require('./interrupt.js');
    this.#question = interrupt(this.#worker, wantsStop, (verdict) => {
      this.#question = undefined;
      this.#isExcused = verdict === Verdict.AWAITED;
      // A task that computes for minutes should not be interrupted all the while.
      this.#askAt = verdict === Verdict.ASK_AGAIN ? 0 : this.#standstill * 2;
      if (verdict === Verdict.STOP_SENT) {
        this.#interruptedAt = Math.min(this.#interruptedAt, now());
        this.#startAfresh();
        this.#ping = undefined;
      } else if (verdict === Verdict.UNWANTED && !wantsStop) {
        this.#askAt = 0;
        this.#condemn();
      }
    });
  }

  #condemn() {
    const { name } = this.#worker.settings;
    const message =
      `A worker of the pool "${name}" is being replaced, because ${LEFTOVER} for longer than ` +
      'killAfter. Await that work in its task, or raise killAfter';
    process.emitWarning(message, { code: 'NEXUS_WORKER_BLOCKED' });
    this.#worker.overrun(LEFTOVER);
  }
}

module.exports = { PERIOD, Watchdog };
