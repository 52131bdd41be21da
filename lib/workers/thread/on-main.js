'use strict';

// A worker's side of `Nexus.onMain`: it sends a handle's calls to the main thread, and tells that
// thread which handles it holds.

const { parentScope } = require('../../calls/control.js');
const { now, setTimeout } = require('../../timers.js');
const { decode } = require('../../values/decoder.js');
const { NO_LINKS } = require('../../values/encoder.js');
const { setHandleReviver } = require('../../values/handles.js');
const { makeHandle } = require('../on-main/handle.js');
const { PendingCall } = require('../on-main/pending-call.js');
const { encodeRequest } = require('../on-main/request.js');
const { rootContext } = require('../root-context.js');
const { contextHere } = require('../shared/arguments.js');
const { Cell, Reply, Report } = require('../shared/protocol.js');
const { unpack } = require('./delivery.js');
const { cells, onCommand, send } = require('./parent.js');
const { countAwaitedReplies } = require('./runner.js');

/** @import { Address, Anchor } from '../../values/handles.js' */
/** @import { WorkerJob } from './worker-job.js' */

/** The milliseconds from getting a new handle to each garbage collection that may free it. */
const COLLECTION_DELAYS = [250, 1000, 4000, 16_000, 64_000];
/** Those collections take at most this share of the worker's time. */
const COLLECTION_SHARE = 0.02;

/** @type {Map<number, { call: PendingCall, job: WorkerJob | undefined }>} */
const pending = new Map();
let nextRequest = 1;

/** @type {Map<number, WeakRef<Anchor>>} */
const anchors = new Map();
const dropped = new FinalizationRegistry((/** @type {number} */ id) => {
  if (!anchors.get(id)?.deref()) anchors.delete(id);
  send(Report.RELEASE, id);
});
let collections = 0;
let collectionCost = 0;
/** @type {NodeJS.Timeout | undefined} */
let collectionTimer;

/**
 * @param {Address} address
 * @param {unknown[]} args
 */
function invoke(address, args) {
  const call = new PendingCall(address.path);
  /** @type {WorkerJob | undefined} */
  const current = /** @type {any} */ (parentScope.getStore())?.root;
  const job = current?.isFinished ? undefined : current;
  const request = nextRequest++;
  try {
    const parcel = encodeRequest(address, args, contextHere, job?.instance ?? NO_LINKS);
    send(Report.MAIN_CALL, job?.entry.id ?? 0, parcel, request, job?.instance?.loaded);
  } catch (error) {
    call.settle(Reply.THREW, error);
    return call.promise;
  }
  pending.set(request, { call, job });
  countAwaitedReplies(1);
  // A task that cleans up after its abort still gets its answers.
  if (job && !job.isAborted) {
    job.dependants ??= new Set();
    job.dependants.add(call);
  }
  return call.promise;
}

onCommand('reply', ({ request, kind, delivery }) => {
  const { call, job } = /** @type {NonNullable<ReturnType<typeof pending.get>>} */ (
    pending.get(request)
  );
  if (kind === Reply.LAZY) {
    // The command may be read in the midst of the task, before it has used the call's result.
    const confirm = () => send(Report.MAIN_CONFIRM, 0, undefined, request, Number(!call.isChained));
    return unpack(delivery, undefined, confirm, confirm);
  }
  pending.delete(request);
  countAwaitedReplies(-1);
  job?.dependants?.delete(call);
  if (cells[Cell.ACTIVE] === 1 && !delivery.additions && !delivery.retained) {
    // With no other task to protect, the reply need not wait for a turn of its own.
    try {
      return call.settle(kind, decode(delivery.parcel, job?.instance?.table ?? []));
    } catch (error) {
      return call.settle(Reply.THREW, error);
    }
  }
  unpack(
    delivery,
    job?.instance,
    (value) => call.settle(kind, value),
    (error) => call.settle(Reply.THREW, error),
  );
});

/**
 * A handle may keep much memory on the main thread and little here, so this thread's own needs would
 * bring no collection for a long time, or never once it is idle.
 */
function collectSoon() {
  const delay = Math.max(COLLECTION_DELAYS[collections], collectionCost / COLLECTION_SHARE);
  collectionTimer = rootContext.runInAsyncScope(() => setTimeout(collect, delay).unref());
}

async function collect() {
  const started = now();
  collections++;
  try {
    const session = new (require('node:inspector/promises').Session)();
    session.connect();
    await session.post('HeapProfiler.collectGarbage').finally(() => session.disconnect());
  } catch {
    return; // Without an inspector, V8 chooses when to collect.
  }
  collectionCost = now() - started;
  collectionTimer = undefined;
  if (anchors.size > 0 && collections < COLLECTION_DELAYS.length) collectSoon();
}

/** @param {Anchor['id']} id */
function anchorFor(id) {
  // A handle that a module made at its top level lives as long as that module.
  if (typeof id === 'string') return { id };
  let anchor = anchors.get(id)?.deref();
  if (anchor) return anchor;
  anchor = { id };
  anchors.set(id, new WeakRef(anchor));
  dropped.register(anchor, id);
  send(Report.RETAIN, id);
  if (collections > 1) collectionTimer = void collectionTimer?.close();
  collections = 0;
  if (!collectionTimer) collectSoon();
  return anchor;
}

/** @type {Parameters<typeof setHandleReviver>[0]} */
function revive(id, path) {
  return makeHandle({ anchor: anchorFor(id), path }, invoke);
}

setHandleReviver(revive);
