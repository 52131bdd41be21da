'use strict';

// A pool's workers: how many there are, which one to wake, and replacing those that go.

const { isDeepStrictEqual } = require('node:util');
const { MAX_THREADS } = require('../config.js');
const { leaveQuota, shareQuota } = require('../native/threads.js');
const { clearTimeout, setTimeout } = require('../timers.js');
const { Preloads } = require('./preloads.js');
const { followProcess, unfollowProcess } = require('./process-events.js');
const { rootContext } = require('./root-context.js');
const { Activity, CLAIMING, Cell, SLOTS_IN_USE, cellsOf } = require('./shared/protocol.js');
const { PERIOD: PATROL_PERIOD } = require('./watchdog.js');
const { SHORT_GRACE, WorkerHandle } = require('./worker-handle.js');

/** @import { Dispatcher } from './dispatcher.js' */
/** @import { State } from './lifecycle.js' */
/** @import { WorkerCall } from './worker-call.js' */
/** @import { Command } from './shared/protocol.js' */

/** For each thread, the most workers that may be stuck, and the most that may be draining. */
const RETIRED_PER_THREAD = 8;
const SLOTS = 2 * RETIRED_PER_THREAD * MAX_THREADS;
/** How long a waiting task and a sleeping worker may coexist, in milliseconds. */
const RESCUE_PERIOD = 2;
/** About how long a sleeping worker takes to wake, in milliseconds. */
const WAKE_TIME = 0.05;
const FIRST_BACKOFF = 10;
const LONGEST_BACKOFF = 1000;
/** After this many workers in a row fail to start, waiting tasks are rejected. */
const START_ATTEMPTS = 3;
/** The settings that a running worker cannot take up. A thread cannot even regain priority. */
const FIXED_AT_START = /** @type {const} */ ([
  'priority',
  'recycleAfter',
  'resourceLimits',
  'env',
  'execArgv',
  'preload',
]);

/**
 * A timer that neither keeps the process alive nor retains a request's stores.
 * @param {() => void} action
 * @param {number} delay
 */
function later(action, delay) {
  return rootContext.runInAsyncScope(() => setTimeout(action, delay).unref());
}

class WorkerSet {
  /** @type {WorkerHandle[]} All that have not exited. */
  all = [];
  /** @type {WorkerHandle[]} Those that may claim calls. */
  #open = [];
  /** @type {(WorkerHandle | undefined)[]} */
  #bySlot = [];
  #cells = new SharedArrayBuffer((SLOTS + 1) * Cell.COUNT * 4);
  /** How many workers the pool may have. It is 0 before the first call and after a stop. */
  #threads = 0;
  #deaths = 0;
  #failedStarts = 0;
  /** @type {Set<() => void>} These are called after each change of a worker's state. */
  #observers = new Set();
  /** @type {unknown} Why `startAll` has to give up. */
  #startError;
  /** @type {NodeJS.Timeout | undefined} */
  #backoff;
  /** @type {NodeJS.Timeout | undefined} */
  #rescueTimer;
  /** @type {NodeJS.Timeout | undefined} */
  #patrolTimer;
  #timeZone = process.env.TZ;
  #settings;
  #preloads;
  #dispatcher;

  /** @param {Dispatcher} dispatcher */
  constructor(dispatcher) {
    this.#dispatcher = dispatcher;
    this.#settings = dispatcher.pool.settings();
    this.#preloads = new Preloads(this.#settings);
  }

  /** The workers that are alive. One that is being terminated counts no longer. */
  get size() {
    return this.all.filter(({ state }) => state !== 'terminating').length;
  }

  /** The tasks that are under way. */
  get running() {
    let sum = 0;
    for (const worker of this.all) if (!worker.isDismissed) sum += worker.active;
    return sum;
  }

  /** Those of them that wait for a reader, and so keep no worker from taking a call. */
  get detached() {
    return this.all.reduce((sum, { cells }) => sum + cells[Cell.DETACHED], 0);
  }

  /** The workers that could take a call now, or as soon as they have started. */
  get free() {
    const idle = this.#open.filter(
      ({ active, activity }) => !active || activity === Activity.ASLEEP,
    );
    return idle.length + this.#room();
  }

  /** @param {number} slot */
  at(slot) {
    return /** @type {WorkerHandle} */ (this.#bySlot[slot]);
  }

  /** @param {Command} command */
  broadcast(command) {
    for (const worker of this.all) worker.send(command);
  }

  /**
   * Sees to it that waiting tasks get a worker. It is called whenever something has changed.
   * @param {WorkerCall} [arrival] The new call, if that is the change.
   */
  attend(arrival) {
    const isNew = arrival !== undefined;
    // The dispatcher has done this for a new call.
    if (!isNew && this.#threads > 0) this.followSettings();
    if (isNew) this.#patrolTimer ??= later(this.#patrol, PATROL_PERIOD);
    /** @type {WorkerHandle | undefined} */
    let sleeper;
    for (const worker of this.#open) {
      if (worker.activity === Activity.ASLEEP && (!sleeper || worker.active < sleeper.active))
        sleeper = worker;
    }
    if (!sleeper && this.#open.length >= this.#threads) return;
    if (sleeper && arrival && this.#isKeepingUp(arrival.queuedAt)) {
      this.#rescueTimer ??= later(this.#rescue, RESCUE_PERIOD);
      return;
    }
    const { queue, executor } = this.#dispatcher;
    const waiting = queue.shared.length;
    if (waiting === 0) return;

    // A sleeper that holds tasks may have declined these. Only a new call or the timer wakes it.
    const isWanted = sleeper && (isNew || sleeper.active === 0) && waiting > this.#countLooking();
    if (isWanted) sleeper?.wake(false);
    if (sleeper) this.#rescueTimer ??= later(this.#rescue, RESCUE_PERIOD);
    if (this.#open.length >= this.#threads || this.#backoff || queue.size === 0) return;
    // A task that an aborted one keeps waiting needs a worker as much as any.
    const busy = this.#open.reduce((sum, worker) => sum + worker.active, 0);
    const demand = Math.max(executor.calls.size - executor.held, busy + 1);
    if (this.#open.length < demand && this.#room() > 0) this.#add();
  }

  /**
   * Whether a worker that is awake is likely to get through the queue before a sleeper would be up.
   * If it does not, the rescue timer wakes the others.
   * @param {number} time
   */
  #isKeepingUp(time) {
    const { queue } = this.#dispatcher;
    if (queue.expectedTime >= WAKE_TIME) queue.sweep();
    for (const { cells, calls } of this.#open) {
      if (cells[Cell.ACTIVITY] !== Activity.AWAKE) continue;
      const latest = calls.last;
      if (latest && time - latest.queuedAt > RESCUE_PERIOD) continue;
      if (queue.expectedTime + (latest?.expectedTime ?? 0) < WAKE_TIME) return true;
    }
    return false;
  }

  /** The workers that are about to look at the queue. Waking one more would only take a core. */
  #countLooking() {
    let count = 0;
    // Plain reads will do, since the rescue timer mends a wrong count.
    for (const { cells } of this.#open) {
      const isIdle = cells[Cell.CURRENT] !== CLAIMING && cells[Cell.ACTIVE] === 0;
      if (isIdle && cells[Cell.ACTIVITY] === Activity.AWAKE) count++;
    }
    return count;
  }

  /** How many more workers may be started now. */
  #room() {
    const stuck = this.all.filter(({ isStuck }) => isStuck).length;
    const allowed = RETIRED_PER_THREAD * this.#threads - stuck;
    const room = Math.min(this.#threads, allowed) - this.#open.length;
    return Math.max(Math.min(room, SLOTS - this.all.length), 0);
  }

  /** The worker that was woken may be stuck in an earlier task, or the others over their share. */
  #rescue = () => {
    this.#rescueTimer = undefined;
    if (this.#dispatcher.queue.shared.length === 0) return;
    const isOneComing = this.#open.some(({ activity }) => activity === Activity.STARTING);
    // One that goes back to sleep with tasks still waiting rings, which sets this timer again.
    for (const worker of this.#open) worker.wake(!isOneComing);
  };

  /** It goes on for as long as there are calls, or a worker is slow to answer or to leave. */
  #patrol = () => {
    this.#patrolTimer = undefined;
    const hasCalls = this.#dispatcher.executor.calls.size > 0;
    const pending = [...this.all].filter((worker) => worker.watchdog.check(hasCalls));
    if (hasCalls || pending.length > 0) this.#patrolTimer ??= later(this.#patrol, PATROL_PERIOD);
  };

  /** Retires the workers that a change of the settings has ruled out. */
  followSettings() {
    const { pool } = this.#dispatcher;
    if (this.#threads === 0) shareQuota(pool, pool.settings);
    const before = this.#settings;
    const settings = pool.settings();
    const { threads } = pool;
    // A worker with an environment of its own has no way to take up another time zone.
    const hasMoved = settings.env !== null && this.#timeZone !== process.env.TZ;
    if (settings === before && threads === this.#threads && !hasMoved) return;
    this.#settings = settings;
    this.#threads = threads;
    this.#timeZone = process.env.TZ;
    const isSame = FIXED_AT_START.every((key) => isDeepStrictEqual(before[key], settings[key]));
    if (before.execArgv !== settings.execArgv || before.env !== settings.env)
      this.#preloads = new Preloads(settings);
    for (const worker of this.#open.slice(isSame && !hasMoved ? threads : 0))
      worker.retire('configure');
    for (const worker of this.#open) worker.followSettings();
  }

  /** Whether another worker may be retired while it has calls. Long calls could pile them up. */
  get mayRetire() {
    const retired = this.all.filter(({ state }) => state === 'draining' || state === 'quarantined');
    return retired.length < RETIRED_PER_THREAD * this.#threads;
  }

  /** Whether something waits for its workers to start or to stop. */
  get isAwaited() {
    return this.#observers.size > 0;
  }

  #add() {
    const { queue, definitions } = this.#dispatcher;
    const vacant = this.#bySlot.indexOf(undefined);
    const slot = vacant < 0 ? this.#bySlot.length : vacant;
    const cells = cellsOf(this.#cells, slot).fill(0);
    const [settings, preloads] = [this.#settings, this.#preloads];
    const { attempt } = preloads;
    const spawn = { slot, cells, queue: queue.shared.memory, settings, preloads, attempt };
    try {
      cells[Cell.ACTIVITY] = Activity.STARTING;
      const worker = rootContext.runInAsyncScope(() => new WorkerHandle(this.#dispatcher, spawn));
      this.#bySlot[slot] = worker;
      new Int32Array(this.#cells)[SLOTS_IN_USE] = this.#bySlot.length;
      this.all.push(worker);
      this.#open.push(worker);
      followProcess(this);
      for (const command of definitions.replay()) worker.send(command);
    } catch (cause) {
      cells[Cell.ACTIVITY] = Activity.VACANT;
      this.#startError = this.#dispatcher.cannotStart(cause);
    }
  }

  /**
   * Is called by a worker whose state has changed.
   * @param {WorkerHandle} worker
   * @param {State} from
   */
  changed(worker, from) {
    this.#open = this.all.filter(({ isOpen }) => isOpen);
    if (worker.state === 'exited') this.#remove(worker, from);
    else if (worker.state === 'serving') worker.spawn.preloads.succeeded(worker.spawn.attempt);
    else this.#patrolTimer ??= later(this.#patrol, PATROL_PERIOD);
    this.#dispatcher.refill();
    this.#notify();
  }

  /**
   * @param {WorkerHandle} worker
   * @param {State} from
   */
  #remove(worker, from) {
    const { cells, spawn, failure } = worker;
    Atomics.store(cells, Cell.ACTIVITY, Activity.VACANT);
    this.#bySlot[spawn.slot] = undefined;
    this.all.splice(this.all.indexOf(worker), 1);
    if (this.all.length === 0) unfollowProcess(this);
    if (from === 'stopping' || from === 'terminating') return;
    if (!cells[Cell.BOOTED] && spawn.preloads.failed(spawn.attempt, failure)) return;

    this.#deaths = worker.hasWorked ? 1 : this.#deaths + 1;
    // A worker that dies before any call would otherwise be replaced for ever while the calls wait.
    this.#failedStarts = worker.hasClaimed ? 0 : this.#failedStarts + 1;
    const resume = () => {
      this.#backoff = undefined;
      this.#dispatcher.refill();
      this.#notify();
    };
    clearTimeout(this.#backoff);
    this.#backoff = later(
      resume,
      Math.min(FIRST_BACKOFF * 2 ** (this.#deaths - 1), LONGEST_BACKOFF),
    );
    if (this.#failedStarts >= START_ATTEMPTS)
      this.#startError = this.#dispatcher.cannotStart(failure ?? new Error('It exited at once'));
  }

  /**
   * Keeps the process alive until a condition holds. It is tested after each change of a worker.
   * @param {() => boolean} condition
   * @returns {Promise<void>}
   */
  #until(condition) {
    return new Promise((resolve) => {
      const keepAlive = setTimeout(() => keepAlive.refresh(), LONGEST_BACKOFF);
      const observer = () => {
        if (!condition()) return;
        this.#observers.delete(observer);
        clearTimeout(keepAlive);
        resolve();
      };
      this.#observers.add(observer);
      observer();
    });
  }

  /** Starts as many workers as the pool may have, and gives them once they all take calls. */
  async startAll() {
    this.followSettings();
    this.#startError = undefined;
    await this.#until(() => {
      while (!this.#startError && !this.#backoff && this.#room() > 0) this.#add();
      const isUp = this.#room() === 0 && this.#open.every(({ state }) => state === 'serving');
      return isUp || Boolean(this.#startError);
    });
    if (this.#startError) throw this.#startError;
    return this.#open;
  }

  /** Ends all workers, and resolves when they have gone or `hurry` has given up on them. */
  async stop() {
    const workers = [...this.all];
    for (const worker of workers) worker.stop();
    await this.#until(() =>
      workers.every(({ state }) => ['terminating', 'exited'].includes(state)),
    );
    // Terminating takes a moment, but a thread that is stuck in a native call is not waited for.
    let isLate = false;
    const timer = setTimeout(() => {
      isLate = true;
      this.#notify();
    }, SHORT_GRACE / 2);
    await this.#until(() => isLate || workers.every(({ state }) => state === 'exited'));
    clearTimeout(timer);
    clearTimeout(this.#backoff);
    this.#backoff = undefined;
    this.#deaths = 0;
    this.#failedStarts = 0;
    if (this.#dispatcher.queue.size + this.#open.length > 0) return;
    this.#threads = 0;
    leaveQuota(this.#dispatcher.pool);
  }

  /**
   * Leaves the workers only a moment more for their orderly stop.
   * @param {unknown} reason
   */
  hurry(reason) {
    const workers = [...this.all];
    later(() => {
      for (const worker of workers) worker.kill();
    }, SHORT_GRACE);
    this.#startError = reason;
    this.#notify();
  }

  #notify() {
    for (const observer of [...this.#observers]) observer();
  }
}

module.exports = { WorkerSet };
