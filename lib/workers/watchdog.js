'use strict';

// Notices a worker whose event loop stands still in code that nobody awaits: a task that ignores its
// abort, or work that a finished task left behind. The README gives the steps.

const { now } = require('../timers.js');
const { Verdict } = require('./shared/protocol.js');

/** @import { WorkerHandle } from './worker-handle.js' */

/** The least milliseconds of standstill that make a worker suspect. A busy machine causes less. */
const LEAST_PATIENCE = 1000;
/** The standstill after which the code of an aborted task is stopped, in milliseconds. */
const ABORTED_STANDSTILL = 100;
/** Leftover work might be serving a live task, so it gets this many times the patience. */
const LEFTOVER_FACTOR = 4;
/** The standstill after which a worker whose code cannot be stopped is ended with all its calls. */
const HOPELESS = 10_000;
/** Stopping code can drop a callback of another task, which then would never end. */
const AFTER_INTERRUPT = 60_000;

const LEFTOVER = 'work that a finished task left behind blocked it';

class Watchdog {
  /** @type {{ number: number, sentAt: number } | undefined} */
  #ping;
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
    if (this.#ping && !worker.hasAnswered(this.#ping.number)) {
      if (!worker.isRunningAwaitedCall()) this.#review(now() - this.#ping.sentAt);
      // The standstill counts from when the awaited call gave the thread up.
      else this.#ping.sentAt = now();
      return true;
    }
    const wasInUse = hasCalls || isLeaving || !this.#ping;
    this.stop();
    this.#askAt = 0;
    this.#isExcused = false;
    this.#ping = wasInUse ? { number: worker.ping(), sentAt: now() } : undefined;
    return wasInUse;
  }

  stop() {
    this.#question?.end();
  }

  /** @param {number} standstill */
  #review(standstill) {
    const worker = this.#worker;
    const patience = Math.max(worker.settings.killAfter, LEAST_PATIENCE);
    if (worker.state === 'quarantined') {
      const limit = worker.hasAborted ? ABORTED_STANDSTILL : patience * LEFTOVER_FACTOR;
      if (standstill > limit + HOPELESS && !this.#isExcused) worker.kill();
      else if (standstill > limit) this.#ask(standstill, true);
    } else if (standstill > patience && !worker.hasAborted) {
      if (worker.active === 0 && worker.calls.size === 0) this.#condemn();
      else if (worker.hasWorked) this.#ask(standstill, false);
    }
  }

  /**
   * @param {number} standstill
   * @param {boolean} wantsStop
   */
  #ask(standstill, wantsStop) {
    if (this.#question || standstill < this.#askAt) return;
    const { interrupt } = require('./interrupt.js');
    this.#question = interrupt(this.#worker, wantsStop, (verdict) => {
      this.#question = undefined;
      this.#isExcused = verdict === Verdict.AWAITED;
      // A task that computes for minutes should not be interrupted all the while.
      this.#askAt = verdict === Verdict.ASK_AGAIN ? 0 : standstill * 2;
      if (verdict === Verdict.STOP_SENT) {
        this.#interruptedAt = Math.min(this.#interruptedAt, now());
        this.#askAt = 0;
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

module.exports = { Watchdog };
