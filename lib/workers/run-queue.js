'use strict';

// The calls that wait for a worker. The next ones are in the queue in shared memory, where workers
// claim them. The rest wait here, and a more urgent call takes the shared ones back to pass them.

const { now } = require('../timers.js');
const { recycle } = require('../values/bytes.js');
const { LinkedList } = require('./linked-list.js');
const { Aging, PriorityQueue } = require('./priority-queue.js');
const { Flag, NO_PARCELS } = require('./shared/protocol.js');
const { Queue, SLOTS } = require('./shared/queue.js');

/** @import { IdTable } from '../id-table.js' */
/** @import { WorkerCall } from './worker-call.js' */

/** How many calls are shared right after a recall, which keeps the next recall cheap. */
const SHALLOW = 16;
const NOT_SHARED = -1;

class RunQueue {
  shared = new Queue();
  /** The thread time that the waiting calls are likely to need, in milliseconds. */
  expectedTime = 0;
  /** @type {LinkedList<WorkerCall>} Every waiting call, shared or not. */
  #byAge = new LinkedList();
  /** @type {PriorityQueue<WorkerCall>} */
  #unshared = new PriorityQueue();
  #aging = new Aging();
  /** The urgency of the call that was shared last, which is the lowest there. */
  #lowestShared = 0;
  #depth = SLOTS;
  #calls;
  #onClaim;

  /**
   * @param {IdTable<WorkerCall>} calls
   * @param {(call: WorkerCall, worker: number) => void} onClaim
   */
  constructor(calls, onClaim) {
    this.#calls = calls;
    this.#onClaim = onClaim;
  }

  /** The calls that no worker is known to have claimed. */
  get size() {
    return this.#byAge.size;
  }

  get longestWait() {
    const oldest = this.#byAge.first;
    return oldest ? now() - oldest.queuedAt : 0;
  }

  /** @param {WorkerCall} call */
  add(call) {
    this.#byAge.add(call);
    this.expectedTime += call.expectedTime;
    if (call.urgency > this.#lowestShared) this.#recall();
    if (!this.#unshared.first && this.#share(call)) return;
    this.#unshared.add(call);
    this.#fill();
  }

  /**
   * @param {WorkerCall} call
   * @returns {boolean} False if a worker has claimed it. It has then been passed to `onClaim`.
   */
  remove(call) {
    if (call.position === NOT_SHARED) {
      this.#unshared.remove(call);
    } else if (!this.shared.cancel(call.position)) {
      this.sweep();
      return false;
    }
    this.#forget(call);
    return true;
  }

  /** Learns which calls the workers have claimed. */
  sweep() {
    this.shared.sweep(this.#claimed);
  }

  /** Shares as many calls as there is room for. */
  refill() {
    this.sweep();
    this.#depth = Math.min(this.#depth * 2, SLOTS);
    const oldest = this.#byAge.first;
    if (oldest && this.#aging.isDue(oldest)) this.#promote(oldest);
    this.#fill();
  }

  #fill() {
    this.sweep();
    const unshared = this.#unshared;
    while (unshared.first && this.#share(unshared.first)) unshared.remove(unshared.first);
  }

  /** @type {Parameters<Queue['sweep']>[0]} */
  #claimed = (id, worker) => {
    const call = /** @type {WorkerCall} */ (this.#calls.get(id));
    this.#aging.count(call === this.#byAge.first);
    this.#forget(call);
    this.#onClaim(call, worker);
  };

  /** @param {WorkerCall} call */
  #forget(call) {
    this.#byAge.remove(call);
    // Starting again from 0 keeps rounding errors from adding up.
    this.expectedTime = this.size === 0 ? 0 : this.expectedTime - call.expectedTime;
  }

  /** @param {WorkerCall} call */
  #share(call) {
    if (this.shared.occupied >= this.#depth) return false;
    const isInline = !(call.flags & Flag.INDIRECT);
    const parcels = isInline ? call.parcels : NO_PARCELS;
    call.position = this.shared.push(call.id, call.task, call.needs, call.flags, parcels);
    if (call.position === NOT_SHARED) return false;
    this.#lowestShared = call.urgency;
    if (isInline) {
      recycle(parcels[parcels.length - 1]);
      call.parcels = NO_PARCELS;
    }
    return true;
  }

  /** Takes back every shared call that no worker has claimed. */
  #recall() {
    this.shared.recall((id, parcels) => {
      const call = /** @type {WorkerCall} */ (this.#calls.get(id));
      if (!(call.flags & Flag.INDIRECT)) call.parcels = parcels;
      call.position = NOT_SHARED;
      this.#unshared.add(call);
      this.#depth = SHALLOW;
    });
    this.sweep();
  }

  /** @param {WorkerCall} call */
  #promote(call) {
    if (call.urgency === Infinity) return;
    this.#recall();
    if (call.worker) return;
    this.#unshared.remove(call);
    call.urgency = Infinity;
    this.#unshared.add(call);
  }
}

module.exports = { NOT_SHARED, RunQueue };
