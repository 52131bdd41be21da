'use strict';

// A task's `concurrency`. Calls over the limit wait here, outside their pool's queue, so that they
// hold up no other task.

const { LinkedList } = require('./linked-list.js');
const { Aging, PriorityQueue } = require('./priority-queue.js');

/** @import { TaskCall } from './task-call.js' */

class Semaphore {
  /** It is below 0 while permits are on loan. */
  #free;
  /** @type {LinkedList<TaskCall>} */
  #byAge = new LinkedList();
  /** @type {PriorityQueue<TaskCall>} */
  #byUrgency = new PriorityQueue();
  #aging = new Aging();
  /**
   * The holders that have made a call, through `onMain`, which had to wait. That call could be waiting
   * for them in turn, so each lends its permit to such calls.
   * @type {Set<TaskCall>}
   */
  #lenders = new Set();

  /** @param {number} permits */
  constructor(permits) {
    this.#free = permits;
  }

  get isFull() {
    return this.#free <= 0;
  }

  /** @param {TaskCall} call */
  acquire(call) {
    this.#free--;
    call.permit = this;
  }

  /** @param {TaskCall} call It is dispatched when its turn comes. */
  wait(call) {
    this.#byAge.add(call);
    this.#byUrgency.add(call);
    call.heldBy = this;
    call.executor.held++;
    let caller = /** @type {TaskCall | undefined} */ (call.control.caller);
    for (; caller; caller = /** @type {TaskCall | undefined} */ (caller.control.caller)) {
      if (caller.permit) caller.permit.#lend(caller);
    }
    this.#admit();
  }

  /** @param {TaskCall} call One that waits here. */
  withdraw(call) {
    this.#byAge.remove(call);
    this.#byUrgency.remove(call);
    call.heldBy = undefined;
    call.executor.held--;
  }

  /** @param {TaskCall} holder */
  release(holder) {
    this.#lenders.delete(holder);
    this.#free++;
    this.#admit();
  }

  /** @param {TaskCall} holder */
  #lend(holder) {
    this.#lenders.add(holder);
    this.#admit();
  }

  /** Dispatches the calls that may go now. */
  #admit() {
    for (let next = this.#next(); next; next = this.#next()) {
      this.#aging.count(next === this.#byAge.first);
      this.withdraw(next);
      this.acquire(next);
      next.dispatch();
    }
  }

  #next() {
    const [oldest, mostUrgent] = [this.#byAge.first, this.#byUrgency.first];
    if (!oldest || !mostUrgent) return undefined;
    if (this.#free > 0) return this.#aging.isDue(oldest) ? oldest : mostUrgent;
    return mostUrgent.control.caller && this.#free + this.#lenders.size > 0
      ? mostUrgent
      : undefined;
  }
}

module.exports = { Semaphore };
