'use strict';

// The set of workers: how many there are, which to wake, and replacing the dead.

const { MAX_THREADS, settings } = require('../config.js');
const { threadCount } = require('../native/threads.js');
const { clearTimeout, setTimeout } = require('../timers.js');
const { Member } = require('./member.js');
const { Cell, POLLING, State } = require('./shared/protocol.js');

/** @import { AsyncResource } from 'node:async_hooks' */
/** @import { Listener } from './member.js' */
/** @import { Queue } from './shared/queue.js' */

/** Room for retired workers beside those that replace them. */
const PLACES = 2 * MAX_THREADS;
/** How long a waiting task and a sleeping worker may coexist, in milliseconds. */
const WATCH_PERIOD = 2;
const FIRST_BACKOFF = 10;
const LONGEST_BACKOFF = 1000;
/** After this many workers in a row fail to start, waiting tasks are rejected. */
const START_ATTEMPTS = 3;

/**
 * @typedef {object} Owner
 * @property {Listener} listener
 * @property {(member: Member) => void} joined
 * @property {() => number} demand The unsettled calls.
 * @property {(cause: unknown) => void} cannotStart
 */

class Crew {
  /** @type {Member[]} All that have not exited. */
  members = [];
  #cells = new SharedArrayBuffer(PLACES * Cell.COUNT * 4);
  #settings = settings();
  #deaths = 0;
  #failedStarts = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #backoff;
  /** @type {NodeJS.Timeout | undefined} */
  #watch;
  #queue;
  #owner;
  #context;

  /**
   * @param {Queue} queue
   * @param {Owner} owner
   * @param {AsyncResource} context Workers are started in it, so as to retain no request's stores.
   */
  constructor(queue, owner, context) {
    this.#queue = queue;
    this.#owner = owner;
    this.#context = context;
  }

  /**
   * Sees to it that waiting tasks get a worker. Called whenever something has changed.
   * @param {boolean} isNew Whether that is the arrival of a call.
   */
  attend(isNew) {
    this.followSettings();
    let serving = 0;
    /** @type {Member | undefined} */
    let sleeper;
    for (const member of this.members) {
      if (member.isRetired) continue;
      serving++;
      if (member.state === State.ASLEEP && (!sleeper || member.active < sleeper.active))
        sleeper = member;
    }
    if (!sleeper && serving >= threadCount()) return;
    const waiting = this.#queue.length;
    if (waiting === 0) return;

    const isSpinning = this.members.some(({ cells }) => cells[Cell.CURRENT] === POLLING);
    // A sleeper that holds tasks may have declined these. Only a new call or the timer wakes it.
    const isWanted = sleeper && (isNew || sleeper.active === 0) && !(isSpinning && waiting === 1);
    if (isWanted) sleeper?.wake(false);
    if (sleeper) this.#watch ??= setTimeout(this.#rescue, WATCH_PERIOD).unref();
    if (serving < threadCount() && !this.#backoff) {
      // A task that an aborted one keeps waiting needs a worker as much as any.
      const busy = this.members.reduce(
        (sum, member) => sum + (member.isRetired ? 0 : member.active),
        0,
      );
      if (serving < Math.max(this.#owner.demand(), busy + 1))
        this.#context.runInAsyncScope(this.#hire, this);
    }
  }

  /** The worker that was woken may be stuck in an earlier task, or the others over their share. */
  #rescue = () => {
    this.#watch = undefined;
    if (this.#queue.length === 0) return;
    const serving = this.members.filter((member) => !member.isRetired);
    const isOneComing = serving.some(({ state }) => state === State.STARTING);
    // One that goes back to sleep with tasks still waiting rings, which sets this timer again.
    for (const member of serving) member.wake(!isOneComing);
  };

  /** Retires the workers that `configure` has ruled out. */
  followSettings() {
    if (this.#settings === settings()) return;
    this.#settings = settings();
    // A thread cannot regain priority, so a change of it takes new workers.
    const serving = this.members.filter((member) => !member.isRetired);
    const kept = serving
      .filter(({ niceness }) => niceness === this.#settings.priority)
      .slice(0, threadCount());
    for (const member of serving.filter((each) => !kept.includes(each))) member.retire();
  }

  #hire() {
    let number = 0;
    while (this.members.some((member) => member.number === number)) number++;
    if (number >= PLACES) return;
    const place = {
      number,
      threads: threadCount(),
      niceness: settings().priority,
      cells: this.#cells,
      queue: this.#queue.memory,
    };
    try {
      const member = new Member(place, { ...this.#owner.listener, exited: this.#onExit });
      this.members.push(member);
      this.#owner.joined(member);
    } catch (cause) {
      this.#owner.cannotStart(cause);
    }
  }

  /** @type {Listener['exited']} */
  #onExit = (member, code) => {
    const hadStarted = member.state !== State.STARTING;
    Atomics.store(member.cells, Cell.STATE, State.VACANT);
    this.members.splice(this.members.indexOf(member), 1);
    if (!member.isDismissed) {
      this.#deaths = member.hasWorked ? 1 : this.#deaths + 1;
      this.#failedStarts = hadStarted ? 0 : this.#failedStarts + 1;
      clearTimeout(this.#backoff);
      const resume = () => {
        this.#backoff = undefined;
        this.#owner.listener.drained();
      };
      const delay = Math.min(FIRST_BACKOFF * 2 ** (this.#deaths - 1), LONGEST_BACKOFF);
      this.#backoff = setTimeout(resume, delay).unref();
    }
    this.#owner.listener.exited(member, code);
    if (this.#failedStarts >= START_ATTEMPTS && this.members.length === 0)
      this.#owner.cannotStart(member.failure);
  };

  async dismissAll() {
    await Promise.all(this.members.map((member) => member.dismiss()));
    clearTimeout(this.#backoff);
    this.#backoff = undefined;
    this.#deaths = 0;
    this.#failedStarts = 0;
  }
}

module.exports = { Crew };
