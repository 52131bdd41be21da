'use strict';

// Times every callback of the event loop, and charges it to the request on whose behalf it runs.
// The hooks here run a dozen times for each request, so their usual path allocates nothing.

const { createHook, executionAsyncResource } = require('node:async_hooks');
const { subscribe, unsubscribe } = require('node:diagnostics_channel');
const { performance } = require('node:perf_hooks');
const { now } = require('../timers.js');
const { Owner } = require('./owner.js');
const { HELD_SINCE, TURNED_AT } = require('./protocol.js');

/**
 * The time for which one owner held the event loop between two of its polls for I/O.
 * @typedef {{ owner: Owner, start: number, end: number, duration: number }} Hold
 */

const { nodeTiming } = performance;

/** The milliseconds between looks at libuv's counters, which cost more to read than the clock. */
const CHECK_INTERVAL = 0.5;
/** A pause between callbacks of fewer milliseconds is Node dispatching the next one. */
const DISPATCH_TIME = 0.02;

/**
 * A connection or a thread that one request opens goes on to serve others, as in a database pool.
 * @param {string} type Of an async resource.
 */
function isShared(type) {
  return type === 'TCPWRAP' || type === 'TLSWRAP' || type === 'MESSAGEPORT' || type === 'WORKER';
}

/** @returns {number | undefined} How often libuv has polled, where Node tells. */
function loopCount() {
  return /** @type {any} */ (nodeTiming).uvMetricsInfo?.loopCount;
}

class Tracker {
  /** Owns all that runs on behalf of no request. */
  #outside = new Owner();
  /** @type {Owner | undefined} Undefined between callbacks. */
  #current = this.#outside;
  /** @type {(Owner | undefined)[]} The owners of the callbacks that the current one is nested in. */
  #enclosing = [];
  /** When the time that is not yet charged began. */
  #since = now();
  #checkedAt = this.#since;
  #idleTime = nodeTiming.idleTime;
  #loopCount = loopCount();
  /** Counts the iterations of the loop that were seen. An owner's time adds up within one. */
  #turn = 0;
  /** @type {Set<Owner>} Those that have held the loop for `shortest` in this turn. */
  #holders = new Set();
  /** @type {Hold[]} */
  #holds = [];
  /** The property under which an async resource, or a request, has its owner. */
  #key = Symbol('nexus-parallel.owner');
  /** It owns every resource from the id `#latestFrom` on. Most callbacks are of those. */
  #latestOwner = this.#outside;
  #latestFrom = Infinity;
  #shortest;
  #onHold;
  #cells;
  #hook;

  /**
   * Starts tracking.
   * @param {number} shortest The milliseconds from which a hold is kept.
   * @param {Float64Array} cells Shared with the watchdog.
   * @param {() => void} onHold Called, inside a hook, when there will be a hold to take.
   */
  constructor(shortest, cells, onHold) {
    this.#shortest = shortest;
    this.#onHold = onHold;
    this.#cells = cells;
    cells.fill(this.#since);
    this.#hook = createHook({
      init: (id, type, _trigger, resource) => this.#adopt(id, type, resource),
      before: (id) => {
        this.#enclosing.push(this.#current);
        this.#switchTo(id >= this.#latestFrom ? this.#latestOwner : this.#ownerOfResource());
      },
      after: () => this.#switchTo(this.#enclosing.pop()),
    }).enable();
    subscribe('http.server.request.start', this.#onRequest);
    subscribe('http.server.response.finish', this.#onResponse);
    // A main script has no `after`. This callback's stands in for it.
    process.nextTick(() => this.#enclosing.fill(undefined));
  }

  /** On whose behalf the thread is running. */
  get owner() {
    return this.#current ?? this.#outside;
  }

  /** The hold that is under way. It changes nothing, so it is safe in an interrupt. */
  peek() {
    const { owner } = this;
    const end = now();
    const isContinued = owner.turn === this.#turn && this.#loopCount === loopCount();
    const duration = end - this.#since + (isContinued ? owner.held : 0);
    return { owner, start: isContinued ? owner.start : this.#since, end, duration };
  }

  /** Ends the turn, and gives the holds since the last call. */
  takeHolds() {
    this.#check(now());
    this.#endTurn();
    // The monitor's timer is nested in nothing, and what its listeners start is no request's.
    this.#enclosing.length = 0;
    this.#current = this.#outside;
    return this.#holds.splice(0);
  }

  /** Charges nobody for the time since `takeHolds`, which the monitor itself has used. */
  skip() {
    this.#since = now();
    this.#cells.fill(this.#since);
  }

  stop() {
    this.#hook.disable();
    unsubscribe('http.server.request.start', this.#onRequest);
    unsubscribe('http.server.response.finish', this.#onResponse);
  }

  /**
   * @param {number} id
   * @param {string} type
   * @param {any} resource
   */
  #adopt(id, type, resource) {
    const current = this.#current ?? this.#outside;
    // A timer that is set after the response is a background job, as in a chain of timeouts.
    const owner =
      isShared(type) || (current.isOver && type === 'Timeout') ? this.#outside : current;
    if (owner !== this.#outside) resource[this.#key] = owner;
    if (type === 'Timeout' && resource._repeat) {
      this.#latestFrom = Infinity;
    } else if (owner !== this.#latestOwner || this.#latestFrom === Infinity) {
      this.#latestOwner = owner;
      this.#latestFrom = id;
    }
  }

  #ownerOfResource() {
    const resource = /** @type {any} */ (executionAsyncResource());
    /** @type {Owner | undefined} */
    const owner = resource[this.#key];
    // An interval that outlives the request that set it is a background job.
    return owner === undefined || (owner.isOver && resource._repeat) ? this.#outside : owner;
  }

  /** @param {any} message */
  #onRequest = ({ request }) => {
    const owner = new Owner(request);
    request[this.#key] = owner;
    // The connection's parser is the resource here, and later delivers the request's body.
    /** @type {any} */ (executionAsyncResource())[this.#key] = owner;
    this.#latestFrom = Infinity;
    this.#switchTo(owner);
  };

  /** @param {any} message */
  #onResponse = ({ request }) => request[this.#key]?.release();

  /** @param {Owner | undefined} next */
  #switchTo(next) {
    const current = this.#current;
    if (next === current) return;
    const time = now();
    if (time - this.#checkedAt > CHECK_INTERVAL) this.#check(time);
    else if (current) this.#charge(current, time, time - this.#since);
    else if (time - this.#since > DISPATCH_TIME) this.#since = time;
    this.#current = next;
    this.#cells[HELD_SINCE] = next ? time - (next.turn === this.#turn ? next.held : 0) : 0;
  }

  /**
   * @param {Owner} owner
   * @param {number} end
   * @param {number} duration
   */
  #charge(owner, end, duration) {
    if (owner.turn !== this.#turn) {
      owner.turn = this.#turn;
      owner.start = this.#since;
      owner.held = 0;
    }
    owner.held += duration;
    owner.end = end;
    this.#since = end;
    if (owner.held < this.#shortest || this.#holders.has(owner)) return;
    this.#holders.add(owner);
    this.#onHold();
  }

  /**
   * Charges the time up to now, having asked libuv whether the loop has polled or slept.
   * @param {number} time
   */
  #check(time) {
    const current = this.#current;
    const { idleTime } = nodeTiming;
    const count = loopCount();
    // A signal makes libuv forget idle time, so that can show a poll, but never measure a pause.
    const hasPolled = count !== this.#loopCount || idleTime !== this.#idleTime;
    if (!current) {
      // Some work has no hooks: garbage collection, and what awaits a promise older than the monitor.
      if (!hasPolled) this.#charge(this.#outside, time, time - this.#since);
      this.#since = time;
    }
    if (hasPolled) this.#endTurn();
    if (current) this.#charge(current, time, time - this.#since);
    this.#checkedAt = time;
    this.#idleTime = idleTime;
    this.#loopCount = count;
  }

  #endTurn() {
    this.#turn++;
    this.#cells[TURNED_AT] = this.#since;
    if (this.#holders.size === 0) return;
    for (const owner of this.#holders) {
      this.#holds.push({ owner, start: owner.start, end: owner.end, duration: owner.held });
    }
    this.#holders.clear();
  }
}

module.exports = { Tracker, loopCount };
