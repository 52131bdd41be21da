'use strict';

// The thread that watches the event loop. While that is held, it interrupts the main thread through
// the inspector, which opens no port, to have it note its own stack.

const { writeSync } = require('node:fs');
const { Session } = require('node:inspector/promises');
const { workerData } = require('node:worker_threads');
const { clearTimeout, now, setTimeout } = require('../timers.js');
const {
  CONNECTED,
  HEARTBEAT,
  HELD_SINCE,
  STARTING,
  STOPPED,
  TURNED_AT,
  WATCHING,
} = require('./protocol.js');

/** @type {import('./protocol.js').WatchdogData} */
const { cells, state, entry, sampleAfter, interval, stuckAfter } = workerData;

/** The most milliseconds between two reports of one block. */
const MAX_REPORT_INTERVAL = 60_000;
/** A longer gap between two looks means that the whole process was suspended. */
const MAX_GAP = 1000;
/** How long a report waits for the main thread to describe itself. */
const ANSWER_TIME = 250;

let lookedAt = now();
/** Since when the loop has not turned. */
let stalledSince = lookedAt;
/** The length of the stall at which it is next reported. */
let reportAfter = stuckAfter;

/** Looks at the cells, and gives the milliseconds since the loop turned. */
function stallLength() {
  const time = now();
  const since = time - lookedAt > MAX_GAP ? time : cells[TURNED_AT];
  lookedAt = time;
  if (since > stalledSince) {
    stalledSince = since;
    reportAfter = stuckAfter;
  }
  return time - stalledSince;
}

/**
 * Writes to the descriptor, since a worker's `process.stderr` goes through the main thread.
 * @param {number} stall
 * @param {string} place
 */
function report(stall, place) {
  reportAfter = stall + Math.min(stall, MAX_REPORT_INTERVAL);
  const subject = `the event loop of process ${process.pid}`;
  try {
    writeSync(
      2,
      `nexus: ${subject} has been blocked for ${(stall / 1000).toFixed(1)} s ${place}\n`,
    );
  } catch {
    // Standard error is closed or full, and there is nowhere else to say it.
  }
}

/**
 * Has the main thread take a sample. A session is connected for this one question only: at its
 * exit, Node says that it is waiting for any that is left.
 * @param {number} stall
 */
async function interrupt(stall) {
  if (Atomics.compareExchange(state, 0, WATCHING, CONNECTED) !== WATCHING) return;
  const toReport = stall >= reportAfter ? stall : 0;
  const expression = `globalThis[Symbol.for('${entry}')]?.(${now()}, ${toReport})`;
  const timer = setTimeout(() => {
    const length = stallLength();
    if (length >= reportAfter + ANSWER_TIME) {
      report(length, 'in a native call that cannot be interrupted, such as execSync');
    }
    timer.refresh();
  }, ANSWER_TIME);
  const session = new Session();
  try {
    session.connectToMainThread();
    const { result } = await session.post('Runtime.evaluate', { expression, silent: true });
    if (typeof result.value === 'string') report(stall, result.value);
  } finally {
    session.disconnect();
    clearTimeout(timer);
    Atomics.store(state, 0, WATCHING);
    Atomics.notify(state, 0);
  }
}

async function watch() {
  Atomics.compareExchange(state, 0, STARTING, WATCHING);
  Atomics.notify(state, 0);
  while (Atomics.load(state, 0) !== STOPPED) {
    const stall = stallLength();
    const since = cells[HELD_SINCE];
    // Without an owner the loop is idle, unless even the heartbeat has stopped.
    const unowned = stall > 1.5 * HEARTBEAT ? stall : 0;
    const held = since > 0 ? lookedAt - since : unowned;
    const isDue = held >= sampleAfter || (unowned > 0 && stall >= reportAfter);
    if (isDue) await interrupt(stall);
    // The longer a hold lasts, the less each further sample adds.
    const pause = isDue ? Math.min(Math.max(interval, held / 8), 5 * interval) : sampleAfter - held;
    Atomics.wait(state, 0, WATCHING, Math.min(pause, HEARTBEAT));
  }
}

watch();
