'use strict';

// The waiting end of a call to a JavaScript task, wherever the task runs: its place in the order,
// its task's `concurrency`, and the reader of its generator.

const { Call } = require('../calls/call.js');
const { now } = require('../timers.js');
const { defaultPool, namesOf } = require('./pool.js');
const { Stream } = require('./stream.js');

/** @import { Control } from '../calls/control.js' */
/** @import { Executor } from '../calls/executor.js' */
/** @import { Semaphore } from './semaphore.js' */
/** @import { Request } from './work.js' */

/**
 * Reading a function's name is slow enough to show in the cost of an empty task.
 * @param {Request} request
 */
function usualKind(request) {
  const { work, name, pool = defaultPool } = request;
  const { named } = work;
  if (named && named.name === name && named.kind.pool === pool.settings().name) return named.kind;
  work.named = { name, kind: namesOf(request) };
  return work.named.kind;
}

class TaskCall extends Call {
  submittedAt = now();
  /** @type {Semaphore | undefined} The semaphore in which it waits. */
  heldBy;
  /** @type {Semaphore | undefined} The semaphore whose permit it has. */
  permit;
  /** @type {Stream | undefined} */
  stream;
  /** Whether the reader of its generator has left, so that it need only wind up. */
  isStopping = false;
  /** @type {any} See `LinkedList`. */
  previous;
  /** @type {any} */
  next;
  /** See `PriorityQueue`. */
  heapIndex = -1;
  #mustWait;

  /**
   * @param {Executor<any>} executor
   * @param {Request} request
   * @param {Control} control
   * @param {number} bytes
   * @param {(value: unknown) => void} resolve
   * @param {(reason: unknown) => void} reject
   */
  constructor(executor, request, control, bytes, resolve, reject) {
    const mustWait = request.semaphore?.isFull === true;
    const usual = usualKind(request);
    const kind = mustWait
      ? { ...usual, isHeld: true }
      : request.isWarmUp
        ? { ...usual, isWarmUp: true }
        : usual;
    super(executor, control, bytes, resolve, reject, kind);
    this.request = request;
    // A task that is under way waits for this call, so the sooner it goes the better.
    this.urgency = control.caller ? Infinity : (request.urgency ?? 0);
    this.#mustWait = mustWait;
  }

  /** Sends the call on its way, as soon as its task's `concurrency` allows. */
  begin() {
    const { semaphore, channel } = this.request;
    channel?.attach(this);
    if (this.#mustWait) return semaphore?.wait(this);
    semaphore?.acquire(this);
    this.dispatch();
  }

  /** Lets the task's next call go. An aborted task keeps its permit for as long as it runs. */
  releasePermit() {
    const { permit } = this;
    this.permit = undefined;
    permit?.release(this);
  }

  /**
   * Drops or stops the work, because the call is aborted.
   * @param {unknown} reason
   */
  cancel(reason) {
    this.stream?.discard();
    if (this.heldBy) this.heldBy.withdraw(this);
    else this.interrupt(reason);
  }

  /** Resolves the promise with a reader, to which the generator's items and its end then go. */
  openStream() {
    const stream = new Stream({
      credit: (items) => this.credit(items),
      stop: () => {
        this.isStopping = true;
        this.interrupt(undefined);
      },
      setAwaited: (isAwaited) => this.setAwaited(isAwaited),
    });
    /** @type {(succeeded: boolean) => (outcome: unknown) => void} */
    const end = (succeeded) => (outcome) => {
      this.setAwaited(true);
      stream.end(succeeded, outcome);
    };
    this.stream = stream;
    this.resolveEarly(stream.iterator(), end(true), end(false));
  }

  /**
   * Hands the call to whatever runs it.
   * @abstract
   */
  dispatch() {}

  /**
   * Takes a dispatched call back, or fires the signal of its running task.
   * @abstract
   * @param {unknown} _reason
   */
  interrupt(_reason) {}

  /**
   * Lets the task's generator make more items.
   * @abstract
   * @param {number} _items
   */
  credit(_items) {}

  /**
   * Sends a value through the call's channel.
   * @abstract
   * @param {unknown} _value
   * @param {readonly unknown[]} [_moved]
   */
  post(_value, _moved) {}

  /**
   * Fires the signal that the task sees, and cancels nothing.
   * @abstract
   * @param {unknown} _reason
   */
  notify(_reason) {}

  /** @param {boolean} _isAwaited Whether a reader waits for the task's generator. */
  setAwaited(_isAwaited) {}
}

module.exports = { TaskCall };
