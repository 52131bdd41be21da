'use strict';

// Takes calls from the queue and runs them.

const { clearTimeout, now, setImmediate, setTimeout } = require('../../timers.js');
const { decode } = require('../../values/decoder.js');
const { rootContext } = require('../root-context.js');
const { CLAIMING, Cell, Flag, POLLING, State, portable } = require('../shared/protocol.js');
const { Queue, unpack } = require('../shared/queue.js');
const { Instance } = require('./instance.js');
const { Job } = require('./job.js');
const { cells, flush, listen, readMail, ring, setup } = require('./line.js');
const { isOverShare } = require('./share.js');

/** @import { Command, Portable } from '../shared/protocol.js' */
/** @import { Entry } from '../shared/queue.js' */

/** Milliseconds of synchronous tasks after which the event loop gets a turn. */
const SLICE = 2;
/** Milliseconds to poll an empty queue. Sleeping and being woken take about as long. */
const SPIN = 0.05;
/** Milliseconds after which loading counts as running, for its timeout and for other tasks' sake. */
const PATIENCE = 1000;
/** The most waiting tasks that overlap on a worker. Generators do not count: their readers may be tasks. */
const MAX_OVERLAP = 256;

const queue = new Queue(setup.queue);
/** @type {Map<number, Job>} Those that outlasted their first synchronous stretch. */
const jobs = new Map();
/** @type {Job | undefined} The one that is in that stretch. */
let starting;
/** @type {Map<number, { parcels: Portable[], instance?: Instance }>} */
const definitions = new Map();

let isScheduled = false;
/** While a task's code or arguments are on their way, later tasks are left to other workers. */
let isPreparing = false;
let isForced = false;
/** When the latest task ended. Reading the clock is a good part of a short task's cost. */
let lastEnd = 0;

function schedule() {
  if (isScheduled) return;
  isScheduled = true;
  rootContext.runInAsyncScope(setImmediate, undefined, work);
}

function work() {
  const sliceEnd = now() + SLICE;
  while (!isPreparing) {
    if (cells[Cell.STATE] !== State.AWAKE) Atomics.store(cells, Cell.STATE, State.AWAKE);
    readMail();
    if (jobs.size - cells[Cell.STREAMING] >= MAX_OVERLAP) break;
    const mayClaim = jobs.size === 0 || isForced || !isOverShare(queue.length);
    const entry = mayClaim ? claim() : undefined;
    if (!entry) {
      flush();
      if (mayClaim && spin()) continue;
      if (sleep(mayClaim)) break;
    } else if (!start(entry) || lastEnd > sliceEnd) {
      // An async task may have more to do at once, and must not take the next one hostage.
      isScheduled = false;
      return schedule();
    }
  }
  isScheduled = false;
}

function claim() {
  Atomics.store(cells, Cell.CURRENT, CLAIMING);
  // In this order, a worker that sees a call also sees that it was retired before that came.
  const isWanted = queue.length > 0 && !Atomics.load(cells, Cell.RETIRED);
  const entry = isWanted ? queue.claim(setup.number) : undefined;
  if (entry) Atomics.add(cells, Cell.ACTIVE, 1);
  Atomics.store(cells, Cell.CURRENT, 0);
  return entry;
}

/** Whether a task came while polling. */
function spin() {
  if (!setup.maySpin || jobs.size > 0 || cells[Cell.RETIRED]) return false;
  cells[Cell.CURRENT] = POLLING;
  for (const end = now() + SPIN; now() < end; ) {
    if (queue.length > 0) return true;
  }
  cells[Cell.CURRENT] = 0;
  return false;
}

/**
 * @param {boolean} isWilling Whether it would take a task.
 * @returns {boolean} False if one came just now, too early for the main thread to send a wake-up.
 */
function sleep(isWilling) {
  isForced = false;
  Atomics.store(cells, Cell.STATE, State.ASLEEP);
  if (isWilling && queue.length > 0 && !cells[Cell.RETIRED]) return false;
  // Without a result to report, the main thread would not know that the queue has moved.
  if (jobs.size > 0) ring();
  return true;
}

/** @type {ConstructorParameters<typeof Job>[1]} */
function onFinish(job, isSpoilt) {
  lastEnd = job.endedAt;
  if (job !== starting) jobs.delete(job.entry.id);
  Atomics.sub(cells, Cell.ACTIVE, 1);
  const definition = isSpoilt ? definitions.get(job.entry.task) : undefined;
  if (definition) definition.instance = undefined;
  schedule();
}

/**
 * @param {Entry} entry
 * @returns {boolean} Whether it is already finished.
 */
function start(entry) {
  const job = new Job(entry, onFinish);
  starting = job;
  const instance = definitions.get(entry.task)?.instance;
  if (instance && instance.loaded >= entry.needs && !(entry.flags & Flag.INDIRECT)) {
    job.run(instance, unpack(entry)[0]);
  } else {
    holdFor(job, prepare(job));
  }
  starting = undefined;
  if (!job.isFinished) jobs.set(entry.id, job);
  return job.isFinished;
}

/**
 * Claims nothing while a job is being prepared, unless its module keeps waiting for something.
 * @param {Job} job
 * @param {Promise<void>} preparation
 */
function holdFor(job, preparation) {
  let isHeld = true;
  const release = () => {
    if (isHeld) isPreparing = false;
    isHeld = false;
    clearTimeout(timer);
    schedule();
  };
  const timer = setTimeout(() => {
    job.announceStart();
    release();
  }, PATIENCE);
  isPreparing = true;
  preparation.then(release);
}

/** @param {Job} job */
async function prepare(job) {
  const { task, flags } = job.entry;
  // Its definition was sent before it was queued.
  readMail();
  const kept = definitions.get(task);
  try {
    const parcels =
      flags & Flag.INDIRECT && !job.isAborted
        ? await job.fetchParcels()
        : unpack(job.entry).map(portable);
    const parcel = parcels?.pop();
    if (!parcels || !parcel || job.isAborted) return job.finish(false, undefined);
    const instance = kept?.instance ?? new Instance();
    // Until it has loaded whole, it is not fit to keep.
    if (kept) kept.instance = undefined;
    if (instance.loaded < job.entry.needs) job.announceLoading();
    await instance.load(kept?.parcels ?? parcels);
    if (kept) kept.instance = instance;
    job.poll();
    if (job.isAborted) job.finish(false, undefined);
    else job.run(instance, parcel);
  } catch (error) {
    job.finish(false, error);
  }
}

/** @param {number} id */
function findJob(id) {
  return starting?.entry.id === id ? starting : jobs.get(id);
}

/** @param {Command} command */
function obey(command) {
  switch (command.type) {
    case 'wake':
      isForced ||= command.force;
      return schedule();
    case 'ping':
      return setImmediate(() => Atomics.add(cells, Cell.PONGS, 1));
    case 'define': {
      const definition = definitions.get(command.id) ?? { parcels: [] };
      definition.parcels.push(...command.parcels);
      return definitions.set(command.id, definition);
    }
    case 'forget':
      return definitions.delete(command.id);
    case 'parcels':
      return findJob(command.id)?.hear(command.parcels);
    case 'credit':
      return findJob(command.id)?.addCredit(command.items);
    case 'abort':
      return findJob(command.id)?.abort(decode(command.reason, []));
  }
}

function startRunning() {
  listen(obey);
  schedule();
}

module.exports = { startRunning };
