'use strict';

// The main thread's side of a call to a worker, from its arguments to its outcome.

const { Call } = require('../calls/call.js');
const { throwIfAborted } = require('../calls/control.js');
const { Pool } = require('../calls/pool.js');
const { settings } = require('../config.js');
const { NexusError } = require('../errors.js');
const { threadCount } = require('../native/threads.js');
const { MAX_DELAY, now, setTimeout } = require('../timers.js');
const { recycle } = require('../values/bytes.js');
const { decode } = require('../values/decoder.js');
const { NO_LINKS, encode } = require('../values/encoder.js');
const { Backlog } = require('./backlog.js');
const { captureCaller, joinStacks } = require('./caller-stack.js');
const { Crew } = require('./crew.js');
const { Definitions } = require('./definitions.js');
const { rootContext } = require('./root-context.js');
const { encodeCall } = require('./shared/arguments.js');
const { Flag, Report, portable, tagOf } = require('./shared/protocol.js');
const { Queue, fitsInline } = require('./shared/queue.js');
const { Stream } = require('./stream.js');
const { takeOver } = require('./transfer.js');

/** @import { Control } from '../calls/control.js' */
/** @import { Closure } from '../capture/closure.js' */
/** @import { Parcel } from '../values/tags.js' */
/** @import { Listener, Member } from './member.js' */
/** @import { Request } from './work.js' */

const IN_BACKLOG = -1;
const CLAIMED = -2;
/**
 * The milliseconds for which loading may block a worker before the timeout counts. It is generous:
 * a timeout ends the worker, so a module that always took longer would never be loaded.
 */
const LOADING_ALLOWANCE = 10_000;
/** @type {readonly Parcel[]} */
const NO_PARCELS = [];

class WorkerCall extends Call {
  /** `IN_BACKLOG`, `CLAIMED`, or its position in the queue. */
  position = IN_BACKLOG;
  /** The number of the worker that claimed it. */
  worker = -1;
  task = 0;
  flags = 0;
  /** Until they are sent. Its arguments are last. */
  parcels = NO_PARCELS;
  /** @type {WorkerCall | undefined} */
  previous;
  /** @type {WorkerCall | undefined} */
  next;
  /** @type {{ stack?: string } | undefined} */
  caller;
  /** @type {Stream | undefined} */
  stream;
  /** Whether its reader has left, and it need only wind up. */
  isStopping = false;
  submittedAt = now();

  /**
   * @param {Closure} closure
   * @param {Control} control
   * @param {number} bytes
   * @param {(value: unknown) => void} resolve
   * @param {(reason: unknown) => void} reject
   */
  constructor(closure, control, bytes, resolve, reject) {
    super(pool, control, bytes, resolve, reject);
    this.closure = closure;
    this.needs = closure.parcels.length;
  }
}

const queue = new Queue();
/** @type {Backlog<WorkerCall>} Calls for which the queue has no room yet. */
const backlog = new Backlog();
/** The calls that no worker is known to have claimed. */
let unclaimed = 0;
let isRefillDue = false;
/** @type {Set<WorkerCall>} Generators that nobody is waiting for. Like any other, they let the process end. */
const unawaited = new Set();
/** Workers and their ports are never referenced. This timer alone keeps the process alive. */
const keepAlive = rootContext.runInAsyncScope(() =>
  setTimeout(() => keepAlive.refresh(), MAX_DELAY).unref(),
);

/** @type {Pool<WorkerCall>} */
const pool = new Pool({
  capacity: () => Math.max(threadCount(), running()),
  load() {
    sweep();
    const oldest = pool.calls.get(queue.oldestId()) ?? backlog.first;
    const longestWait = oldest ? now() - oldest.submittedAt : 0;
    return { threads: crew.members.length, running: running(), queued: unclaimed, longestWait };
  },
  cancel,
  keepAlive: updateKeepAlive,
  stop: () => crew.dismissAll(),
});

const definitions = new Definitions((command) => {
  for (const member of crew.members) member.send(command);
});

/** @type {Crew} */
const crew = new Crew(
  queue,
  {
    listener: { report, drained: refill, isBusy: () => unclaimed > 0, liveTags, exited },
    joined(member) {
      for (const command of definitions.replay()) member.send(command);
    },
    demand: () => pool.calls.size,
    cannotStart(cause) {
      if (crew.members.length > 0) return;
      const message = `No worker could be started: ${/** @type {Error} */ (cause)?.message}`;
      pool.abortAll(new NexusError('ERR_NEXUS_NO_RESOURCES', message, { cause }));
    },
  },
  rootContext,
);

function running() {
  return crew.members.reduce((sum, member) => sum + member.active, 0);
}

function updateKeepAlive() {
  if (pool.calls.size > unawaited.size) keepAlive.ref();
  else keepAlive.unref();
}

/** @type {Parameters<Queue['sweep']>[0]} */
function markClaimed(id, worker) {
  const call = pool.calls.get(id);
  if (!call) return;
  unclaimed--;
  call.position = CLAIMED;
  call.worker = worker;
}

function sweep() {
  queue.sweep(markClaimed);
}

/** @param {WorkerCall} call */
function enqueue(call) {
  const isInline = !(call.flags & Flag.INDIRECT);
  call.position = queue.push(
    call.id,
    call.task,
    call.needs,
    call.flags,
    isInline ? call.parcels : NO_PARCELS,
  );
  if (call.position >= 0 && isInline) {
    recycle(call.parcels[call.parcels.length - 1]);
    call.parcels = NO_PARCELS;
  }
  return call.position >= 0;
}

/** No worker reports a cancelled call, so nothing else would hand its place on. */
function refillSoon() {
  if (isRefillDue) return;
  isRefillDue = true;
  Promise.resolve().then(() => {
    isRefillDue = false;
    refill();
  });
}

function refill() {
  updateKeepAlive();
  sweep();
  while (backlog.first && enqueue(backlog.first)) backlog.remove(backlog.first);
  crew.attend(false);
}

/**
 * @param {Request} request
 * @param {readonly unknown[]} args
 * @param {Control} control
 * @returns {Promise<unknown>}
 */
function submit({ work, moved, isChunk, isRelayed }, args, control) {
  return new Promise((resolve, reject) => {
    throwIfAborted(control);
    const closure = work.closure();
    const parcel = encodeCall(args, closure, moved);
    const task = definitions.idFor(closure);
    const parcels = task ? [parcel] : [...closure.parcels, parcel];
    const bytes = task ? parcel.size : parcels.reduce((sum, { size }) => sum + size, 0);

    // Before the call is queued, where a worker that is still polling would take it at once.
    crew.followSettings();
    const call = new WorkerCall(closure, control, bytes, resolve, reject);
    unclaimed++;
    backlog.add(call);
    call.task = task;
    call.parcels = parcels;
    call.flags =
      (call.timed ? Flag.TIMED : 0) |
      (isChunk ? Flag.CHUNK : 0) |
      (fitsInline(parcels) ? 0 : Flag.INDIRECT);
    try {
      // Only now, so that a refused call leaves the caller its buffers.
      if (moved) takeOver(parcel, moved);
    } catch (error) {
      return call.abort(error);
    }
    if (backlog.first === call && enqueue(call)) backlog.remove(call);
    else refill();
    updateKeepAlive();
    crew.attend(true);
    // Last, since by now a worker is on its way.
    if (!isRelayed) call.caller = captureCaller(call.submittedAt);
  });
}

/**
 * @param {WorkerCall} call
 * @param {unknown} reason
 */
function cancel(call, reason) {
  call.stream?.discard();
  refillSoon();
  if (call.position === IN_BACKLOG) {
    backlog.remove(call);
  } else if (call.position === CLAIMED || !queue.cancel(call.position)) {
    return interrupt(call, reason);
  }
  unclaimed--;
  call.position = CLAIMED;
}

/**
 * @param {WorkerCall} call One that a worker has claimed.
 * @param {unknown} reason
 */
function interrupt(call, reason) {
  sweep();
  let parcel;
  try {
    parcel = encode(reason, 'reason', NO_LINKS);
  } catch {
    parcel = encode(undefined, 'reason', NO_LINKS); // The task then sees a plain AbortError.
  }
  const member = crew.members.find(({ number }) => number === call.worker);
  member?.abort(call.id, portable(parcel), settings().killAfter);
}

/** @type {Listener['report']} */
function report(member, kind, id, parcel, startedAt, ran) {
  const call = pool.calls.get(id);
  if (!call) return;
  if (call.position !== CLAIMED) sweep();
  try {
    const value = parcel && decode(parcel, call.closure.table);
    if (kind === Report.RETURNED || kind === Report.THREW) {
      if (kind === Report.THREW) joinStacks(value, call.caller);
      call.finished(kind === Report.RETURNED, value, startedAt - call.submittedAt, ran);
    } else if (kind === Report.YIELDED) {
      call.stream?.push(value);
    } else if (kind === Report.STARTED) {
      call.started();
    } else if (kind === Report.STREAMING) {
      openStream(call, member);
    } else if (kind === Report.LOADING) {
      call.started(LOADING_ALLOWANCE);
    } else {
      const { parcels } = call;
      call.parcels = NO_PARCELS;
      member.send(
        { type: 'parcels', id, parcels: parcels.map(portable) },
        parcels.at(-1)?.transfer,
      );
    }
  } catch (error) {
    if (kind === Report.RETURNED || kind === Report.THREW) call.settle(false, error);
    else call.abort(error);
  }
}

/**
 * @param {WorkerCall} call
 * @param {Member} member
 */
function openStream(call, member) {
  const stream = new Stream({
    credit: (items) => member.send({ type: 'credit', id: call.id, items }),
    stop() {
      call.isStopping = true;
      interrupt(call, undefined);
    },
    setAwaited(isAwaited) {
      if (isAwaited) unawaited.delete(call);
      else unawaited.add(call);
      updateKeepAlive();
    },
  });
  /** @type {(succeeded: boolean) => (outcome: unknown) => void} */
  const end = (succeeded) => (outcome) => {
    unawaited.delete(call);
    updateKeepAlive();
    stream.end(succeeded, outcome);
  };
  call.stream = stream;
  call.resolveEarly(stream.iterator(), end(true), end(false));
}

/** @param {Member} member */
function callsOn(member) {
  sweep();
  return pool.calls.values().filter((call) => call.worker === member.number);
}

/** @type {Listener['liveTags']} */
function liveTags(member) {
  return callsOn(member).flatMap((call) => (call.isStopping ? [] : [tagOf(call.id)]));
}

/** @type {Listener['exited']} */
function exited(member, code) {
  const { failure: cause, isDismissed } = member;
  const why = isDismissed
    ? 'was ended because another task on it ignored its abort'
    : cause
      ? `crashed: ${/** @type {Error} */ (cause).message ?? cause}`
      : `exited with code ${code}`;
  const lost = callsOn(member);
  for (const call of lost) {
    const error = new NexusError(
      'ERR_NEXUS_WORKER_EXIT',
      `The task's worker ${why}`,
      cause ? { cause } : undefined,
    );
    call.settle(call.isStopping, call.isStopping ? undefined : error);
  }
  // Such as a timer that a finished task left behind. No promise is left to tell.
  if (cause && lost.length === 0) {
    process.emitWarning(`A nexus-parallel worker ${why}`, {
      code: 'ERR_NEXUS_WORKER_EXIT',
      detail: /** @type {Error} */ (cause).stack,
    });
  }
  refill();
}

module.exports = { submit };
