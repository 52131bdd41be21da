'use strict';

// Who has had this worker's thread. Tasks that wait overlap, so one may be ready to go on while
// another computes. That delay is our doing, and a task's timeout leaves it out.

const { createHook } = require('node:async_hooks');
const { parentScope } = require('../../calls/control.js');
const { now } = require('../../timers.js');
const { Cell, Report, tagOf } = require('../shared/protocol.js');
const { cells, send } = require('./parent.js');

/** @import { WorkerJob } from './worker-job.js' */

/** A delay is reported when it has grown by this many milliseconds. */
const RESOLUTION = 1;

const { nodeTiming } = require('node:perf_hooks').performance;

/** A clock that stands still while the event loop is idle. */
function busyClock() {
  return now() - nodeTiming.idleTime;
}

/** @type {Map<WorkerJob, { leftAt: number, delayed: number, reported: number }>} Timed jobs. */
const timed = new Map();
/** @type {WorkerJob | undefined} */
let running;
let isTracking = false;

/** The hook slows every promise down, so it is on only while a timed task has company. */
const hook = createHook({
  before: () => switchTo(/** @type {any} */ (parentScope.getStore())?.root),
});

/** @param {WorkerJob | undefined} job */
function switchTo(job) {
  if (job === running || !isTracking) return;
  const time = busyClock();
  const left = running && timed.get(running);
  if (left) left.leftAt = time;
  running = job;
  const record = job && timed.get(job);
  if (job && record) {
    record.delayed += time - record.leftAt;
    if (record.delayed - record.reported >= RESOLUTION) {
      record.reported = record.delayed;
      send(Report.DELAYED, job.entry.id, undefined, record.delayed);
    }
  }
  // The main thread reads the report once it sees this.
  Atomics.store(cells, Cell.CURRENT, job && !job.isFinished ? tagOf(job.entry.id) : 0);
}

/** @param {boolean} isOn */
function setTracking(isOn) {
  if (isOn === isTracking) return;
  isTracking = isOn;
  running = undefined;
  Atomics.store(cells, Cell.CURRENT, 0);
  Atomics.store(cells, Cell.TRACKING, Number(isOn));
  if (!isOn) return void hook.disable();
  const time = busyClock();
  for (const record of timed.values()) record.leftAt = time;
  hook.enable();
}

/** Is called when the worker claims a job while it has others, before any of the job's code runs. */
function noteCompany() {
  if (timed.size > 0) setTracking(true);
  switchTo(undefined);
}

/** Whether earlier tasks have left timers, sockets or requests behind, whose callbacks may compute. */
function hasLeftovers() {
  const isOurs = (/** @type {string} */ name) => name === 'MessagePort' || name === 'Immediate';
  return !process.getActiveResourcesInfo().every(isOurs);
}

/**
 * @param {WorkerJob} job One with a timeout, which is about to run.
 * @param {boolean} hasCompany
 */
function startTiming(job, hasCompany) {
  if (!isTracking && (hasCompany || hasLeftovers())) setTracking(true);
  timed.set(job, { leftAt: isTracking ? busyClock() : 0, delayed: 0, reported: 0 });
}

/** @param {WorkerJob} job */
function stopTiming(job) {
  if (timed.delete(job) && timed.size === 0) setTracking(false);
}

module.exports = { busyClock, noteCompany, startTiming, stopTiming, switchTo };
