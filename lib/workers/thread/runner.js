'use strict';

// Takes calls from the queue and runs them.

const { now, setImmediate, setTimeout } = require('../../timers.js');
const { decode } = require('../../values/decoder.js');
const { rootContext } = require('../root-context.js');
const { Activity, CLAIMING, Cell, Report } = require('../shared/protocol.js');
const { Queue, unpack } = require('../shared/queue.js');
const { discardInstance, prepareAndRun, readyInstance } = require('./definitions.js');
const {
  cells,
  collectReply,
  expectReply,
  flush,
  hasMail,
  listen,
  onCommand,
  readMail,
  ring,
  send,
  setup,
} = require('./parent.js');
const { startPatience, stopPatience } = require('./patience.js');
const { followTimeZone } = require('./process.js');
const { isAnotherPolling, isOverShare } = require('./share.js');
const { busyClock, noteCompany } = require('./thread-time.js');
const { WorkerJob } = require('./worker-job.js');

/** @import { Entry } from '../shared/queue.js' */
/** @import { OnFinish } from './worker-job.js' */

/** Milliseconds of synchronous tasks after which the event loop gets a turn. */
const SLICE = 2;
/** Milliseconds to poll an empty queue. Sleeping and being woken take about as long. */
const SPIN = 0.05;
/** The most waiting tasks that overlap on a worker. Generators do not count: their readers may be tasks. */
const MAX_OVERLAP = 256;
/** Milliseconds for which a full worker may wait for the main thread before it takes more tasks. */
const GRIDLOCK = 50;

const queue = new Queue(setup.queue);
/** @type {Map<number, WorkerJob>} Those that outlasted their first synchronous stretch. */
const jobs = new Map();
/** @type {WorkerJob | undefined} The one that is in that stretch. */
let starting;
/** @type {Entry[]} Calls that are for this worker alone. */
const assigned = [];

let isScheduled = false;
/** While the preload or a task's code or arguments are on their way, tasks are left to others. */
let isPreparing = true;
let isForced = false;
/** When the latest task ended. Reading the clock is a good part of a short task's cost. */
let lastEnd = 0;
/** The reading of `busyClock` up to which the thread's time has been put down to finished jobs. */
let accounted = 0;
let claimsLeft = setup.recycleAfter;
let overlapLimit = MAX_OVERLAP;
/** @type {NodeJS.Timeout | undefined} */
let gridlockTimer;
let awaitedReplies = 0;
/** Whether it has claimed a call that has given the main thread no reason to look since. */
let hasUnreportedClaim = false;

function schedule() {
  if (isScheduled) return;
  isScheduled = true;
  rootContext.runInAsyncScope(setImmediate, undefined, work);
}

function work() {
  const sliceEnd = now() + SLICE;
  let hasMore = false;
  while (!isPreparing && !hasMore) {
    if (cells[Cell.ACTIVITY] !== Activity.AWAKE)
      Atomics.store(cells, Cell.ACTIVITY, Activity.AWAKE);
    readMail();
    if (isFull()) break;
    const isWilling = jobs.size === 0 || isForced || !isOverShare(queue.length);
    const entry = assigned.length > 0 ? takeAssigned() : isWilling ? claim() : undefined;
    if (entry) {
      // An async task may have more to do at once, and must not take the next one hostage.
      hasMore = !start(entry) || lastEnd > sliceEnd;
      continue;
    }
    flush();
    if (isWilling && spin()) continue;
    if (sleep(isWilling)) break;
  }
  isScheduled = false;
  collectReply();
  if (hasMore) schedule();
}

function isFull() {
  const overlapping = jobs.size - cells[Cell.DETACHED];
  if (overlapping < MAX_OVERLAP) overlapLimit = MAX_OVERLAP;
  if (overlapping < overlapLimit) return false;
  // The main thread may in turn be waiting for a task that is still in the queue.
  if (awaitedReplies > 0 && !gridlockTimer) {
    const since = lastEnd;
    const review = () => {
      gridlockTimer = undefined;
      if (lastEnd === since) overlapLimit += MAX_OVERLAP;
      schedule();
    };
    gridlockTimer = setTimeout(review, GRIDLOCK).unref();
  }
  return true;
}

function mayClaim() {
  return claimsLeft > 0 && !Atomics.load(cells, Cell.RETIRED);
}

function claim() {
  Atomics.store(cells, Cell.CURRENT, CLAIMING);
  // In this order, a worker that sees a call also sees that it was retired before that came.
  const entry = queue.length > 0 && mayClaim() ? queue.claim(setup.slot) : undefined;
  if (entry) Atomics.add(cells, Cell.ACTIVE, 1);
  Atomics.store(cells, Cell.CURRENT, 0);
  if (!entry) return undefined;
  if (--claimsLeft === 0) send(Report.SPENT, 0);
  // Reading the environment costs a good part of a short task.
  if (queue.isClaimNew()) followTimeZone();
  return entry;
}

function takeAssigned() {
  Atomics.add(cells, Cell.ACTIVE, 1);
  return assigned.shift();
}

/** Whether a task or a reply came while polling. */
function spin() {
  if (!setup.maySpin || (jobs.size > 0 && awaitedReplies === 0) || !mayClaim()) return false;
  if (awaitedReplies > 0) expectReply();
  else if (isAnotherPolling()) return false;
  let hasNews = false;
  for (const end = now() + SPIN; !hasNews && now() < end; )
    hasNews = queue.length > 0 || (awaitedReplies > 0 && hasMail());
  if (awaitedReplies > 0) collectReply();
  return hasNews;
}

/**
 * @param {boolean} isWilling Whether it would take a task.
 * @returns {boolean} False if one came just now, too early for the main thread to send a wake-up.
 */
function sleep(isWilling) {
  isForced = false;
  Atomics.store(cells, Cell.ACTIVITY, Activity.ASLEEP);
  if (isWilling && queue.length > 0 && mayClaim()) return false;
  // Without a result to report, the main thread would not know that the queue has moved.
  if (jobs.size > 0 && (hasUnreportedClaim || queue.length > 0)) ring();
  hasUnreportedClaim = false;
  return true;
}

/** @type {OnFinish} */
function onFinish(job, isSpoilt) {
  const ran = job.endedAt - job.startedAt;
  let threadTime = ran;
  lastEnd = job.endedAt;
  if (job === starting) {
    accounted += ran;
  } else {
    jobs.delete(job.entry.id);
    // Tasks that overlap share the thread, so each gets the time since the one before it ended.
    const time = busyClock();
    threadTime = Math.max(Math.min(time - accounted, ran), 0);
    accounted = time;
  }
  Atomics.sub(cells, Cell.ACTIVE, 1);
  if (isSpoilt) discardInstance(job.entry);
  schedule();
  return threadTime;
}

/**
 * @param {Entry} entry
 * @returns {boolean} Whether it is already finished.
 */
function start(entry) {
  const job = new WorkerJob(entry, onFinish);
  const isAlone = jobs.size === 0;
  // This comes before any command is read, since one may be the abort of this very job.
  starting = job;
  const instance = readyInstance(entry);
  if (!isAlone) noteCompany();
  if (!instance) holdFor(job, prepareAndRun(job));
  else if (isAlone) job.run(instance, unpack(entry)[0]);
  // Stopping a runaway here would drop the other tasks' immediates. In a promise callback it does not.
  else Promise.resolve().then(() => job.run(instance, unpack(entry)[0]));
  starting = undefined;
  if (job.isFinished) return true;
  if (isAlone) accounted = busyClock() - (job.startedAt ? now() - job.startedAt : 0);
  jobs.set(entry.id, job);
  hasUnreportedClaim = true;
  return false;
}

/**
 * Claims nothing while a job is being prepared, unless its module keeps waiting for something.
 * @param {WorkerJob} job
 * @param {Promise<void>} preparation
 */
function holdFor(job, preparation) {
  let isHeld = true;
  const release = () => {
    if (isHeld) {
      isPreparing = false;
      stopPatience();
    }
    isHeld = false;
    schedule();
  };
  startPatience(() => {
    job.announceStart();
    release();
  });
  isPreparing = true;
  preparation.then(release);
}

/** @param {number} id */
function findJob(id) {
  return starting?.entry.id === id ? starting : jobs.get(id);
}

/**
 * Counts the calls to the main thread that are under way. The worker polls briefly for their replies.
 * @param {1 | -1} change
 */
function countAwaitedReplies(change) {
  awaitedReplies += change;
  if (change < 0) return;
  expectReply();
  schedule();
}

onCommand('wake', ({ force }) => {
  isForced ||= force;
  schedule();
});
onCommand('renew', () => {
  claimsLeft = setup.recycleAfter;
  schedule();
});
onCommand('assign', (command) => {
  assigned.push({ ...command, bytes: Buffer.alloc(0), length: 0 });
  schedule();
});
onCommand('parcels', ({ id, parcels }) => findJob(id)?.receiveParcels(parcels));
onCommand('credit', ({ id, items }) => findJob(id)?.addCredit(items));
onCommand('message', ({ id, delivery }) => findJob(id)?.receiveMessage(delivery));
onCommand('notify', ({ id, reason }) => findJob(id)?.notify(decode(reason, [])));
onCommand('abort', ({ id, reason }) => findJob(id)?.abort(decode(reason, [])));

// A preload may call the main thread, so commands are obeyed before any call is claimed.
listen();

function startRunning() {
  isPreparing = false;
  schedule();
}

module.exports = { countAwaitedReplies, startRunning };
