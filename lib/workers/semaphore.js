'use strict';

// A task's `concurrency`. Calls over the limit wait here, outside their pool's queue, so that they
// hold up no other task.

const { LinkedList } = require('./linked-list.js');
const { Aging, PriorityQueue } = require('./priority-queue.js');

/** @import { TaskCall } from './task-call.js' */

/**
 * The semaphores that a call and the calls that wait for it hold.
 * @param {any} caller
 * @returns {Semaphore[]}
 */
function heldBy(caller) {
  const held = [];
  for (let call = caller; call && !call.settled; call = call.control.caller) {
    if (call.permit) held.push(call.permit);
  }
  return held;
}

class Semaphore {
  #free;
  /** @type {LinkedList<TaskCall>} */
  #byAge = new LinkedList();
  /** @type {PriorityQueue<TaskCall>} */
  #byUrgency = new PriorityQueue();
  #aging = new Aging();
  /** @type {Map<TaskCall, Semaphore[]>} What the callers of each waiting call hold meanwhile. */
  #blocked = new Map();
  /** How many calls, in any semaphore, a holder of this one is waiting for. */
  #awaited = 0;

  /** @param {number} permits */
  constructor(permits) {
    this.#free = permits;
  }

  /**
   * Whether a new call has to wait. A call that a task makes through `onMain` passes the limit if
   * waiting could deadlock: that task holds this semaphore, or the two might wait for each other.
   * @param {unknown} caller
   */
  isFullFor(caller) {
    if (this.#free > 0) return false;
    const held = heldBy(caller);
    return !held.includes(this) && !(held.length > 0 && this.#awaited > 0);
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
    const held = heldBy(call.control.caller);
    if (held.length > 0) this.#blocked.set(call, held);
    for (const semaphore of held) semaphore.#awaited++;
  }

  /** @param {TaskCall} call One that waits here. */
  withdraw(call) {
    this.#byAge.remove(call);
    this.#byUrgency.remove(call);
    call.heldBy = undefined;
    call.executor.held--;
    for (const semaphore of this.#blocked.get(call) ?? []) semaphore.#awaited--;
    this.#blocked.delete(call);
  }

  release() {
    const oldest = this.#byAge.first;
    if (++this.#free <= 0 || !oldest) return;
    const next = this.#aging.isDue(oldest) ? oldest : (this.#byUrgency.first ?? oldest);
    this.#aging.count(next === oldest);
    this.withdraw(next);
    this.acquire(next);
    next.dispatch();
  }
}

module.exports = { Semaphore };
