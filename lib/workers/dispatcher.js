'use strict';

// Joins a pool's calls to its workers: it queues each call, and passes the workers' reports on.

const { throwIfAborted } = require('../calls/control.js');
const { MovingMean } = require('../calls/durations.js');
const { Executor } = require('../calls/executor.js');
const { settings } = require('../config.js');
const { NexusError } = require('../errors.js');
const { MAX_DELAY, now, setTimeout } = require('../timers.js');
const { captureCaller } = require('./caller-stack.js');
const { Definitions } = require('./definitions.js');
const { rootContext } = require('./root-context.js');
const { RunQueue } = require('./run-queue.js');
const { encodeCall } = require('./shared/arguments.js');
const { Flag, Report } = require('./shared/protocol.js');
const { fitsInline } = require('./shared/queue.js');
const { takeOver } = require('./transfer.js');
const { WorkerCall } = require('./worker-call.js');
const { WorkerSet } = require('./worker-set.js');

/** @import { Control } from '../calls/control.js' */
/** @import { Load } from '../calls/executor.js' */
/** @import { Portable } from '../values/tags.js' */
/** @import { Pool } from './pool.js' */
/** @import { Request } from './work.js' */
/** @import { WorkerHandle } from './worker-handle.js' */

/** The milliseconds that a task is taken to need until one of its calls has ended. */
const UNKNOWN_TIME = 0.1;

class Dispatcher {
  /** @type {Set<WorkerCall>} Generators that nobody is waiting for. They let the process end. */
  #unawaited = new Set();
  /** The thread time of functions that are run only once, and so have no history of their own. */
  #oneOffTime = new MovingMean();
  #isRefillDue = false;
  /** The warm-up calls under way. They take no place of the queue's. */
  #warmUps = 0;
  /** @type {NodeJS.Timeout | undefined} Workers are never referenced. This keeps the process alive. */
  #keepAlive;

  /** @param {Pool} pool */
  constructor(pool) {
    this.pool = pool;
    /** @type {Executor<WorkerCall>} */
    this.executor = new Executor(pool.ledger, {
      capacity: () =>
        Math.max(pool.threads + this.workers.detached + this.#warmUps, this.workers.running),
      load: () => this.#load(),
      cancel: (call, reason) => call.cancel(reason),
      keepAlive: () => this.#updateKeepAlive(),
      stop: () => this.#stop(),
      hurry: (reason) => this.workers.hurry(reason),
    });
    this.queue = new RunQueue(this.executor.calls, (call, slot) => this.workers.at(slot).own(call));
    this.definitions = new Definitions((command) => this.workers.broadcast(command));
    /** @type {WorkerSet} */
    this.workers = new WorkerSet(this);
  }

  /**
   * @param {Request} request
   * @param {readonly unknown[]} args
   * @param {Control} control
   * @returns {Promise<unknown>}
   */
  submit(request, args, control) {
    return new Promise((resolve, reject) => {
      throwIfAborted(control);
      const call = this.#admit(request, args, control, resolve, reject);
      if (call.settled) return;
      call.begin();
      // This comes last, since by now a worker is on its way.
      if (!request.isRelayed) call.callerTrace = captureCaller(call.submittedAt);
    });
  }

  /**
   * Starts all the pool's workers, and gives each a call of its own.
   * @param {Request} request
   * @param {readonly unknown[] | undefined} args Without these, the task is only loaded.
   * @param {Control} control
   */
  async warm(request, args, control) {
    this.definitions.sendSetups(this.pool);
    const closure = request.work.closure();
    for (const storage of settings().context) closure.link(storage);
    this.definitions.publish(closure);
    /** @param {WorkerHandle} worker */
    const assign = (worker) =>
      new Promise((resolve, reject) => {
        this.#warmUps++;
        const call = this.#admit(request, args ?? [], control, resolve, reject);
        call.flags |= Flag.INDIRECT | (args ? 0 : Flag.WARM_UP);
        worker.assign(call);
      }).finally(() => this.#warmUps--);
    await this.pool.ledger.holdOpen(control, async () => {
      this.executor.enrol();
      await Promise.all((await this.workers.startAll()).map(assign));
    });
  }

  /**
   * @param {Request} request
   * @param {readonly unknown[]} args
   * @param {Control} control
   * @param {(value: unknown) => void} resolve
   * @param {(reason: unknown) => void} reject
   */
  #admit(request, args, control, resolve, reject) {
    const { work, moved } = request;
    this.definitions.sendSetups(this.pool);
    const closure = work.closure();
    const parcel = encodeCall(args, closure, moved);
    const task = this.definitions.idFor(closure);
    const parcels = task ? [parcel] : [...closure.parcels, parcel];
    const bytes = task ? parcel.size : parcels.reduce((sum, { size }) => sum + size, 0);
    const call = new WorkerCall(this, request, closure, control, bytes, resolve, reject);
    call.task = task;
    call.parcels = parcels;
    call.anchors = parcel.anchors;
    call.expectedTime = (task ? work.threadTime : this.#oneOffTime).value || UNKNOWN_TIME;
    call.flags =
      (call.timed ? Flag.TIMED : 0) |
      (request.isChunk ? Flag.CHUNK : 0) |
      (fitsInline(parcels) ? 0 : Flag.INDIRECT);
    try {
      // This comes after the admission, so that a refused call leaves the caller its buffers.
      if (moved) takeOver(parcel, moved);
    } catch (error) {
      call.settle(false, error);
    }
    return call;
  }

  /** @param {WorkerCall} call */
  enqueue(call) {
    // A worker that is still polling would take the call at once, so it has to be retired first.
    this.workers.followSettings();
    if (call.permit) call.queuedAt = now();
    this.queue.add(call);
    this.#updateKeepAlive();
    this.workers.attend(call);
  }

  /**
   * @param {WorkerCall} call
   * @returns {boolean} False if a worker has claimed it.
   */
  dequeue(call) {
    // No worker reports a cancelled call, so nothing else would hand its place on.
    if (!this.#isRefillDue) {
      this.#isRefillDue = true;
      Promise.resolve().then(() => {
        this.#isRefillDue = false;
        this.refill();
      });
    }
    return this.queue.remove(call);
  }

  /** Is called whenever the workers may have room for more. */
  refill() {
    this.#updateKeepAlive();
    this.queue.refill();
    this.workers.attend();
  }

  /**
   * The call that a worker's report is about, also if it has been aborted meanwhile.
   * @param {WorkerHandle} worker
   * @param {number} id
   */
  find(worker, id) {
    // Most calls end in the order in which they were claimed.
    if (worker.calls.first?.id === id) return worker.calls.first;
    const call = this.executor.calls.get(id);
    if (call && !call.worker) this.queue.sweep();
    return call ?? worker.abortedCall(id);
  }

  /**
   * @param {WorkerHandle} worker
   * @param {number} kind
   * @param {number} id
   * @param {Portable | undefined} parcel
   * @param {number} first
   * @param {number} second
   * @param {number} third
   */
  report(worker, kind, id, parcel, first, second, third) {
    const call = this.find(worker, id);
    if (!call) return;
    const isEnd = kind === Report.RETURNED || kind === Report.THREW;
    if (isEnd) worker.disown(call);
    if (isEnd && !call.isWarmUp) {
      call.request.work.threadTime.add(third);
      if (!call.task) this.#oneOffTime.add(third);
    }
    if (!call.settled) call.receive(kind, parcel, first, second);
  }

  /**
   * Rejects the waiting calls, since no worker can be started.
   * @param {unknown} cause
   */
  cannotStart(cause) {
    const message = `No worker could be started: ${/** @type {Error} */ (cause)?.message}`;
    const error = new NexusError('ERR_NEXUS_NO_RESOURCES', message, { cause });
    if (this.workers.size === 0) this.executor.abortAll(error);
    return error;
  }

  /**
   * @param {WorkerCall} call
   * @param {boolean} isAwaited
   */
  setAwaited(call, isAwaited) {
    if (isAwaited) this.#unawaited.delete(call);
    else this.#unawaited.add(call);
    this.#updateKeepAlive();
  }

  /** Only a call starts the timer. A worker may exit after a close, and a timer retains the pool. */
  #updateKeepAlive() {
    if (this.executor.calls.size <= this.#unawaited.size) {
      this.#keepAlive?.unref();
      return;
    }
    this.#keepAlive ??= rootContext.runInAsyncScope(() =>
      setTimeout(() => this.#keepAlive?.refresh(), MAX_DELAY),
    );
    this.#keepAlive.ref();
  }

  /** @returns {Load} */
  #load() {
    const { queue, workers } = this;
    queue.sweep();
    return {
      threads: workers.size,
      running: workers.running,
      queued: queue.size,
      longestWait: queue.longestWait,
      free: workers.free,
      queuedTime: queue.expectedTime,
    };
  }

  async #stop() {
    await this.workers.stop();
    if (this.executor.calls.size > 0) return;
    this.#keepAlive?.close();
    this.#keepAlive = undefined;
  }
}

module.exports = { Dispatcher };
