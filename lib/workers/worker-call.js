'use strict';

// The main thread's side of a call to a worker, from the queue to its outcome.

const { AsyncResource } = require('node:async_hooks');
const { now } = require('../timers.js');
const { decode } = require('../values/decoder.js');
const { NO_LINKS, encode } = require('../values/encoder.js');
const { joinStacks } = require('./caller-stack.js');
const { pack } = require('./delivery.js');
const { hasTargets } = require('./on-main/targets.js');
const { NOT_SHARED } = require('./run-queue.js');
const { NO_PARCELS, Report, portable } = require('./shared/protocol.js');
const { TaskCall } = require('./task-call.js');

/** @import { Control } from '../calls/control.js' */
/** @import { Closure } from '../capture/closure.js' */
/** @import { Anchor } from '../values/handles.js' */
/** @import { Portable } from '../values/tags.js' */
/** @import { Dispatcher } from './dispatcher.js' */
/** @import { Request } from './work.js' */
/** @import { WorkerHandle } from './worker-handle.js' */

/**
 * The milliseconds for which loading, or another task, may block a worker before a timeout counts
 * them. It is generous: a timeout ends the worker, so a slower module would never be loaded.
 */
const BLOCKING_ALLOWANCE = 10_000;
/** How often a call whose time is up looks whether its worker has caught up, in milliseconds. */
const RECHECK = 2;

/** @param {unknown} reason */
function encodeReason(reason) {
  try {
    return portable(encode(reason, 'reason', NO_LINKS));
  } catch {
    return portable(encode(undefined, 'reason', NO_LINKS)); // The task then sees a plain AbortError.
  }
}

class WorkerCall extends TaskCall {
  /** Its place in the shared queue. */
  position = NOT_SHARED;
  /** @type {WorkerHandle | undefined} The worker that claimed it. */
  worker;
  task = 0;
  flags = 0;
  queuedAt = this.submittedAt;
  expectedTime = 0;
  /** @type {readonly (Portable & { transfer?: any[] })[]} Until they are sent. The arguments are last. */
  parcels = NO_PARCELS;
  /** @type {Anchor[] | undefined} This keeps the handles among its arguments valid. */
  anchors;
  /** @type {{ stack?: string } | undefined} */
  callerTrace;
  /** The caller's async context, in which the task's calls back to this thread run. */
  context = hasTargets() ? new AsyncResource('NexusCall') : undefined;
  /** @type {AbortController | undefined} */
  #controller;
  /** @type {{ reason: unknown } | undefined} */
  #abort;
  /** When its timeout began to count. */
  #startedAt = 0;
  /** @type {{ ping: number, since: number } | undefined} */
  #lastChance;
  #dispatcher;

  /**
   * @param {Dispatcher} dispatcher
   * @param {Request} request
   * @param {Closure} closure
   * @param {Control} control
   * @param {number} bytes
   * @param {(value: unknown) => void} resolve
   * @param {(reason: unknown) => void} reject
   */
  constructor(dispatcher, request, closure, control, bytes, resolve, reject) {
    super(dispatcher.executor, request, control, bytes, resolve, reject);
    this.#dispatcher = dispatcher;
    this.closure = closure;
    /** How many of the closure's parcels its worker has to have. */
    this.needs = closure.parcels.length;
  }

  /** Whether anyone still wants what the task does. */
  get isAwaited() {
    return !this.settled && !this.isStopping;
  }

  /** The signal for what the task runs on this thread. */
  get signal() {
    this.#controller ??= new AbortController();
    if (this.#abort) this.#controller.abort(this.#abort.reason);
    return this.#controller.signal;
  }

  /** @param {unknown} reason */
  fireSignal(reason) {
    this.#abort ??= { reason };
    this.#controller?.abort(reason);
  }

  dispatch() {
    this.#dispatcher.enqueue(this);
  }

  /** @param {unknown} reason */
  interrupt(reason) {
    if (!this.worker && this.#dispatcher.dequeue(this)) return this.releasePermit();
    this.worker?.abort(this, encodeReason(reason));
    // The listeners are the user's, and must find this call settled.
    if (this.#controller) Promise.resolve().then(() => this.fireSignal(reason));
    else this.fireSignal(reason);
  }

  /** @param {number} items */
  credit(items) {
    this.worker?.send({ type: 'credit', id: this.id, items });
  }

  /** @type {TaskCall['post']} */
  post(value, moved) {
    const { worker, closure } = this;
    if (!worker) return;
    const { delivery, transfer } = pack(value, 'message', worker, closure, this.needs, moved);
    this.needs = closure.parcels.length;
    worker.send({ type: 'message', id: this.id, delivery }, transfer);
  }

  /** @param {unknown} reason */
  notify(reason) {
    this.worker?.send({ type: 'notify', id: this.id, reason: encodeReason(reason) });
  }

  /** @param {boolean} isAwaited */
  setAwaited(isAwaited) {
    this.#dispatcher.setAwaited(this, isAwaited);
  }

  started(allowance = 0) {
    this.#startedAt = now() + allowance;
    super.started(allowance);
  }

  /** The timeout stands unless other tasks on the worker have kept this one from running. */
  expire() {
    const worker = /** @type {WorkerHandle} */ (this.worker);
    // The worker reports a delay before it changes what this reads, so the order matters.
    const mayBeDelayed = worker.mayBeDelaying(this);
    worker.catchUp();
    if (this.settled) return;
    const left = this.#startedAt + this.control.timeout + this.delayed - now();
    if (left > 0) {
      this.#lastChance = undefined;
      return this.expireIn(left);
    }
    if (!mayBeDelayed) return super.expire();
    // If the task is ready to go on, it does so before the worker answers, and reports its delay.
    this.#lastChance ??= { ping: worker.ping(), since: now() };
    const { ping, since } = this.#lastChance;
    if (worker.hasAnswered(ping) || now() - since > BLOCKING_ALLOWANCE) {
      const { delayed } = this;
      worker.catchUp();
      if (this.delayed === delayed && !this.settled) return super.expire();
    }
    if (!this.settled) this.expireIn(RECHECK);
  }

  /**
   * Takes in a report of its worker's. `Report` explains the figures.
   * @param {number} kind
   * @param {Portable | undefined} parcel
   * @param {number} first
   * @param {number} second
   */
  receive(kind, parcel, first, second) {
    const isEnd = kind === Report.RETURNED || kind === Report.THREW;
    try {
      const value = parcel && decode(parcel, this.closure.table);
      if (!isEnd) return this.#progress(kind, value, first);
      if (kind === Report.THREW) joinStacks(value, this.callerTrace);
      this.finished(kind === Report.RETURNED, value, first - this.submittedAt, second);
    } catch (error) {
      if (isEnd) this.settle(false, error);
      else this.abort(error);
    }
  }

  /**
   * @param {number} kind
   * @param {unknown} value
   * @param {number} figure
   */
  #progress(kind, value, figure) {
    switch (kind) {
      case Report.STARTED:
        return this.started();
      case Report.LOADING:
        return this.started(BLOCKING_ALLOWANCE);
      case Report.DELAYED:
        this.delayed = figure;
        return;
      case Report.STREAMING:
        return this.openStream();
      case Report.YIELDED:
        return this.stream?.push(value);
      case Report.CHANNEL_OPEN:
        return this.request.channel?.open();
      case Report.MESSAGE:
        return this.request.channel?.onMessage(value);
      case Report.NEEDS_PARCELS: {
        const { id, parcels } = this;
        this.parcels = NO_PARCELS;
        const transfer = parcels.at(-1)?.transfer;
        return this.worker?.send({ type: 'parcels', id, parcels: parcels.map(portable) }, transfer);
      }
    }
  }
}

module.exports = { WorkerCall };
