'use strict';

// One worker, as the main thread sees it. It alone changes the worker's state, by the table in
// `lifecycle.js`, and it owns the calls that the worker has claimed.

const { NexusError } = require('../errors.js');
const { clearTimeout, now, setTimeout } = require('../timers.js');
const { decode } = require('../values/decoder.js');
const { Connection } = require('./connection.js');
const { TRANSITIONS } = require('./lifecycle.js');
const { LinkedList } = require('./linked-list.js');
const { MainCallServer } = require('./on-main/server.js');
const { rootContext } = require('./root-context.js');
const { Activity, CLAIMING, Cell, Report, tagOf } = require('./shared/protocol.js');
const { Watchdog } = require('./watchdog.js');
const { describeDeath, publish, warnOfDeath } = require('./worker-events.js');

/** @import { PoolSettings } from '../config.js' */
/** @import { Receiver } from './connection.js' */
/** @import { Dispatcher } from './dispatcher.js' */
/** @import { Event, State } from './lifecycle.js' */
/** @import { Command, Portable } from './shared/protocol.js' */
/** @import { Spawn } from './spawn.js' */
/** @import { WorkerCall } from './worker-call.js' */

/** The milliseconds that a worker gets to flush and dispose, and those that a suspect one gets. */
const STOP_GRACE = 5000;
const SHORT_GRACE = 200;

class WorkerHandle {
  /** @type {State} */
  state = 'starting';
  /** @type {unknown} The error that it died of. */
  failure;
  /** Whether it got as far as taking calls. */
  wasOnline = false;
  /** Whether it has ever had a call. */
  hasClaimed = false;
  /** Whether it has finished a call. */
  hasWorked = false;
  /** @type {LinkedList<WorkerCall>} The calls that it has claimed and not ended, aborted or not. */
  calls = new LinkedList();
  mainCalls = new MainCallServer(this);
  watchdog = new Watchdog(this);
  /** @type {Map<number, { call: WorkerCall, timer: NodeJS.Timeout | undefined }>} */
  #aborted = new Map();
  /** @type {NodeJS.Timeout | undefined} The timer for `idleTimeout`, and later for its stop. */
  #timer;
  #idleSince = now();
  #pings = 0;
  /** @type {string | undefined} Why we are ending it, if we are. */
  #retiredFor;
  #connection;
  #dispatcher;

  /**
   * @param {Dispatcher} dispatcher
   * @param {Spawn} spawn
   */
  constructor(dispatcher, spawn) {
    this.#dispatcher = dispatcher;
    this.spawn = spawn;
    this.cells = spawn.cells;
    this.#connection = new Connection(spawn, {
      receive: this.#receive,
      drained: () => this.#drained(),
      isBusy: () => dispatcher.queue.size > 0,
      hasWorked: () => this.hasWorked,
      exited: (code, failure) => this.#exited(code, failure),
    });
    this.threadId = this.#connection.threadId;
    publish('start', this);
  }

  /** @returns {PoolSettings} */
  get settings() {
    return this.#dispatcher.pool.settings();
  }

  /** Whether it may claim calls, now or once it is up. */
  get isOpen() {
    return this.state === 'serving' || this.state === 'starting';
  }

  /** Whether we have ordered its end, as opposed to its dying. */
  get isDismissed() {
    return this.state === 'stopping' || this.state === 'terminating';
  }

  /** Whether it holds a thread that it may not give back soon, as one in a native call does. */
  get isStuck() {
    if (this.state === 'quarantined') return this.watchdog.isStalled;
    return this.state === 'terminating' || (this.state === 'stopping' && this.hasAborted);
  }

  get activity() {
    return Atomics.load(this.cells, Cell.ACTIVITY);
  }

  /** How many tasks it has under way. */
  get active() {
    return Atomics.load(this.cells, Cell.ACTIVE);
  }

  get abortedIds() {
    return [...this.#aborted.keys()];
  }

  get hasAborted() {
    return this.#aborted.size > 0;
  }

  /**
   * @param {Command} command
   * @param {any[]} [transfer]
   */
  send(command, transfer) {
    this.#connection.send(command, transfer);
  }

  /** @param {boolean} force Makes it take tasks even beyond its share. */
  wake(force) {
    const was = Atomics.compareExchange(this.cells, Cell.ACTIVITY, Activity.ASLEEP, Activity.AWAKE);
    if (was === Activity.ASLEEP) this.send({ type: 'wake', force });
  }

  /** @returns {number} The ping's number. It is answered after a whole turn of the event loop. */
  ping() {
    this.#pings = (this.#pings + 1) | 0;
    this.send({ type: 'ping', number: this.#pings });
    return this.#pings;
  }

  /** @param {number} ping */
  hasAnswered(ping) {
    return ((Atomics.load(this.cells, Cell.PONG) - ping) | 0) >= 0;
  }

  /** Reads all its reports now. One may be waiting behind a busy event loop. */
  catchUp() {
    this.#connection.catchUp();
  }

  /** @param {WorkerCall} call One that it has claimed. */
  own(call) {
    call.worker = this;
    this.hasClaimed = true;
    this.calls.add(call);
  }

  /** @param {WorkerCall} call One that is for this worker alone, and so passes the queue by. */
  assign(call) {
    this.own(call);
    const { id, task, needs, flags } = call;
    this.send({ type: 'assign', id, task, needs, flags });
  }

  /** @param {WorkerCall} call One that no longer runs here. */
  disown(call) {
    this.calls.remove(call);
    if (this.hasAborted) {
      clearTimeout(this.#aborted.get(call.id)?.timer);
      this.#aborted.delete(call.id);
    }
    if (call.permit) call.releasePermit();
  }

  /** @param {number} id */
  abortedCall(id) {
    return this.#aborted.get(id)?.call;
  }

  /** @param {number} id */
  findCall(id) {
    return this.#dispatcher.find(this, id);
  }

  /** The calls on it that someone still waits for. */
  awaitedCalls() {
    this.#dispatcher.queue.sweep();
    return this.calls.toArray().filter((call) => call.isAwaited);
  }

  /** Whether the code that it runs just now is known to be that of an awaited call. */
  isRunningAwaitedCall() {
    const current = Atomics.load(this.cells, Cell.CURRENT);
    return current > 0 && this.awaitedCalls().some(({ id }) => tagOf(id) === current);
  }

  /** @param {WorkerCall} call Whether other tasks may be keeping this one from running. */
  mayBeDelaying(call) {
    const isTracking = Atomics.load(this.cells, Cell.TRACKING) === 1;
    return isTracking && Atomics.load(this.cells, Cell.CURRENT) !== tagOf(call.id);
  }

  /**
   * Tells a running call to stop, and quarantines the worker if it does not.
   * @param {WorkerCall} call
   * @param {Portable} reason
   */
  abort(call, reason) {
    const { id } = call;
    if (this.#aborted.has(id)) return;
    this.send({ type: 'abort', id, reason });
    const { killAfter } = this.settings;
    const giveUp = () => {
      this.catchUp();
      const record = this.#aborted.get(id);
      if (!record) return;
      // A task that only lingers is left where it is while too many workers are finishing calls.
      if (this.#dispatcher.workers.mayRetire || this.watchdog.isStalled || !this.isOpen)
        this.overrun('a task ignored its abort');
      else record.timer = setTimeout(giveUp, SHORT_GRACE).unref();
    };
    const timer = killAfter === Infinity ? undefined : setTimeout(giveUp, killAfter).unref();
    this.#aborted.set(id, { call, timer });
  }

  /**
   * Gives it no more calls, and ends it once it has finished those that it has.
   * @param {string} reason
   */
  retire(reason) {
    this.#transition('retire', reason);
  }

  /**
   * Retires it because it runs code that nobody awaits and that does not end.
   * @param {string} reason
   */
  overrun(reason) {
    // An aborted call may never have been seen to start, on a worker that is still loading.
    if (this.state === 'starting') this.retire(reason);
    this.#transition('overrun', reason);
  }

  /** Has it flush what it wrote and exit, whatever calls it has. */
  stop() {
    this.#transition('stop', 'close');
  }

  /** Ends it at once. */
  kill() {
    this.stop();
    this.#transition('kill', 'close');
  }

  /**
   * Stops a retired worker if that harms no call.
   * @returns {boolean} Whether it is still waiting for calls.
   */
  stopIfDrained() {
    if (this.state !== 'draining' && this.state !== 'quarantined') return false;
    // The worker sets CLAIMING before it reads RETIRED, so one of us sees the other's mark.
    if (Atomics.load(this.cells, Cell.CURRENT) === CLAIMING) return true;
    const isWanted = this.awaitedCalls().length > 0;
    if (isWanted || (this.state === 'draining' && this.hasAborted)) return true;
    this.stop();
    return false;
  }

  /**
   * @param {Event} event
   * @param {string} [reason]
   */
  #transition(event, reason) {
    const from = this.state;
    const to = TRANSITIONS[from][event];
    if (!to) return;
    const wasOpen = this.isOpen;
    this.state = to;
    if (to === 'serving') this.#armIdleTimer();
    else if (to !== 'exited') this.#leaveService(from, wasOpen, reason);
    this.#dispatcher.workers.changed(this, from);
    this.stopIfDrained();
  }

  /**
   * @param {State} from
   * @param {boolean} wasOpen
   * @param {string} [reason]
   */
  #leaveService(from, wasOpen, reason) {
    Atomics.store(this.cells, Cell.RETIRED, 1);
    clearTimeout(this.#timer);
    if (wasOpen || this.state === 'quarantined') this.#retiredFor = reason;
    if (wasOpen) publish('retire', this, { reason });
    if (this.state === 'stopping') {
      const isSuspect = from === 'quarantined' || this.hasAborted;
      this.send({ type: 'stop', waitsForTimers: !isSuspect });
      this.#setTimer(() => this.kill(), isSuspect ? SHORT_GRACE : STOP_GRACE);
    } else if (this.state === 'terminating') {
      this.#connection.terminate();
      // A thread in a native call exits only when that returns, which no caller should wait for.
      this.catchUp();
      this.#failCalls(`was ended because ${this.#retiredFor}`);
    }
  }

  /**
   * @param {() => void} action
   * @param {number} delay
   */
  #setTimer(action, delay) {
    clearTimeout(this.#timer);
    this.#timer = rootContext.runInAsyncScope(() => setTimeout(action, delay).unref());
  }

  /** Starts the wait for `idleTimeout` anew, as after a change of the settings. */
  followSettings() {
    if (this.state === 'serving') this.#armIdleTimer();
  }

  #armIdleTimer() {
    const { idleTimeout } = this.settings;
    clearTimeout(this.#timer);
    if (idleTimeout === Infinity) return;
    const { queue, workers } = this.#dispatcher;
    const isBusy = () => this.active + this.calls.size + queue.size > 0 || workers.isAwaited;
    const review = () => {
      if (isBusy()) this.#idleSince = now();
      else if (now() - this.#idleSince >= idleTimeout) return this.retire('idleTimeout');
      this.#setTimer(review, Math.max(this.#idleSince + idleTimeout - now(), 10));
    };
    this.#idleSince = now();
    this.#setTimer(review, Math.max(idleTimeout, 10));
  }

  /** @type {Receiver} */
  #receive = (kind, id, parcel, first, second, third) => {
    if (kind < Report.ONLINE) {
      if (kind === Report.RETURNED || kind === Report.THREW) {
        this.hasWorked = true;
        this.#idleSince = first + second;
      }
      return this.#dispatcher.report(this, kind, id, parcel, first, second, third);
    }
    if (kind >= Report.MAIN_CALL) return this.mainCalls.receive(kind, id, parcel, first, second);
    const value = parcel && decode(parcel, []);
    if (kind === Report.STDOUT) process.stdout.write(value);
    else if (kind === Report.STDERR) process.stderr.write(value);
    else if (kind === Report.WATCH) process.send?.(value);
    else if (kind === Report.PRELOAD_FAILED) this.spawn.preloads.warn(value);
    else if (kind === Report.SPENT) this.#recycle();
    else this.#cameOnline();
  };

  #recycle() {
    if (this.#dispatcher.workers.mayRetire) this.retire('recycleAfter');
    else this.send({ type: 'renew' });
  }

  #cameOnline() {
    this.wasOnline = true;
    publish('online', this);
    this.#transition('online');
  }

  #drained() {
    this.#dispatcher.refill();
    if (this.state !== 'serving' && this.calls.size === 0) this.stopIfDrained();
  }

  /**
   * @param {number} code
   * @param {any} failure
   */
  #exited(code, failure) {
    this.failure = failure;
    clearTimeout(this.#timer);
    this.watchdog.stop();
    const why = describeDeath(code, failure);
    const lost = this.#failCalls(why);
    // No promise is left to tell of this. The cause may be a timer that a finished task left behind.
    if (failure && lost === 0 && this.wasOnline) warnOfDeath(why, failure);
    publish('exit', this, { code, error: failure });
    this.#transition('exit');
  }

  /**
   * @param {string} why
   * @returns {number} How many calls were still awaited.
   */
  #failCalls(why) {
    const { length } = this.awaitedCalls();
    const options = this.failure ? { cause: this.failure } : undefined;
    for (const call of this.calls.toArray()) {
      const error = new NexusError('ERR_NEXUS_WORKER_EXIT', `The task's worker ${why}`, options);
      this.disown(call);
      call.settle(call.isStopping, call.isStopping ? undefined : error);
      call.fireSignal(error);
    }
    return length;
  }
}

module.exports = { SHORT_GRACE, WorkerHandle };
