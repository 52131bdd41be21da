'use strict';

// The order in which waiting calls go: the most urgent first, and the oldest among equals.

const { now } = require('../timers.js');

/** @typedef {{ id: number, urgency: number, submittedAt: number, heapIndex: number }} Waiting */

/** A call that has waited this many milliseconds is next, once `PASSES` others have gone. */
const LONGEST_DELAY = 1000;
const PASSES = 4;

/**
 * @param {Waiting} a
 * @param {Waiting} b
 */
const goesFirst = (a, b) => a.urgency > b.urgency || (a.urgency === b.urgency && a.id < b.id);

/**
 * A binary heap from which any call can be removed.
 * @template {Waiting} T
 */
class PriorityQueue {
  /** @type {T[]} */
  #heap = [];

  /** @returns {T | undefined} */
  get first() {
    return this.#heap[0];
  }

  /** @param {T} call */
  add(call) {
    this.#place(call, this.#heap.push(call) - 1);
  }

  /** @param {T} call One that is in the queue. */
  remove(call) {
    const last = /** @type {T} */ (this.#heap.pop());
    if (last !== call) this.#place(last, call.heapIndex);
    call.heapIndex = -1;
  }

  /**
   * Moves a call up or down from a gap in the heap until the order holds.
   * @param {T} call
   * @param {number} gap
   */
  #place(call, gap) {
    const heap = this.#heap;
    let index = gap;
    for (;;) {
      let other = (index - 1) >> 1;
      if (index === 0 || !goesFirst(call, heap[other])) {
        other = index * 2 + 1;
        if (other + 1 < heap.length && goesFirst(heap[other + 1], heap[other])) other++;
        if (other >= heap.length || !goesFirst(heap[other], call)) break;
      }
      heap[index] = heap[other];
      heap[index].heapIndex = index;
      index = other;
    }
    heap[index] = call;
    call.heapIndex = index;
  }
}

/** Keeps urgent calls from starving the others, by giving the oldest call every fifth turn. */
class Aging {
  #passes = 0;

  /**
   * Notes that a call has had its turn.
   * @param {boolean} wasOldest
   */
  count(wasOldest) {
    this.#passes = wasOldest ? 0 : this.#passes + 1;
  }

  /** @param {Waiting} oldest */
  isDue(oldest) {
    return this.#passes >= PASSES && now() - oldest.submittedAt >= LONGEST_DELAY;
  }
}

module.exports = { Aging, PriorityQueue };
