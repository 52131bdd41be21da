'use strict';

// The worker's side of `../interrupt.js`, and its answer to a ping. `onInterrupt` runs on top of
// whatever code is blocking the thread, so it must not use anything that this code could be inside
// of: `Atomics.wait` within `Atomics.wait`, for one, crashes Node 20.

const { parentScope } = require('../../calls/control.js');
const { now, setImmediate } = require('../../timers.js');
const { rootContext } = require('../root-context.js');
const { Cell, ON_INTERRUPT, Verdict } = require('../shared/protocol.js');
const repair = require('./event-loop-repair.js');
const { cells, onCommand } = require('./parent.js');

/** @import { WorkerJob } from './worker-job.js' */

/** How long to hold still for the main thread, in milliseconds. */
const HOLD = 1000;

/** @type {WorkerJob | undefined} The job whose code was stopped, until that has been tidied up. */
let stopped;
/** @type {number | undefined} The unwanted call whose code was last found running. */
let suspect;

/**
 * Waits until the main thread has sent the stop, which V8 then serves before any other code.
 * @returns {boolean} False if the main thread did not answer in time.
 */
function holdStill() {
  const { ASK_AGAIN, HOLDING, STOP_SENT } = Verdict;
  for (const end = now() + HOLD; Atomics.load(cells, Cell.VERDICT) !== STOP_SENT; ) {
    if (now() > end && Atomics.compareExchange(cells, Cell.VERDICT, HOLDING, ASK_AGAIN) === HOLDING)
      return false;
  }
  return true;
}

/** @param {number[]} abortedIds A task that never yields has not read of its own abort. */
function onInterrupt(abortedIds) {
  const question = Atomics.load(cells, Cell.VERDICT);
  if (question !== Verdict.ASKED && question !== Verdict.ASKED_TO_STOP) return;
  /** @param {number} verdict */
  const answer = (verdict) =>
    Atomics.compareExchange(cells, Cell.VERDICT, question, verdict) === question;
  if (repair.isSwitchingContext(onInterrupt)) return answer(Verdict.ASK_AGAIN);
  /** @type {WorkerJob | undefined} */
  const job = /** @type {any} */ (parentScope.getStore())?.root;
  if (!job) return answer(Verdict.UNKNOWN);
  if (!job.isReported && !abortedIds.includes(job.entry.id)) return answer(Verdict.AWAITED);
  if (question === Verdict.ASKED || !repair.canTerminate()) return answer(Verdict.UNWANTED);
  // On a worker that is merely slow, one look may catch code that was about to end by itself.
  if (suspect !== job.entry.id) {
    suspect = job.entry.id;
    return answer(Verdict.ASK_AGAIN);
  }
  if (!answer(Verdict.HOLDING) || !holdStill()) return;
  stopped = job;
  // Ending this worker is better than the abort of the process that would follow.
  if (!repair.beforeTermination()) process.exit(1);
}

function recover() {
  const job = /** @type {WorkerJob} */ (stopped);
  stopped = undefined;
  Atomics.store(cells, Cell.CURRENT, 0);
  Atomics.compareExchange(cells, Cell.VERDICT, Verdict.STOP_SENT, Verdict.NONE);
  job.abort(undefined);
  job.finish(false, undefined);
  repair.afterTermination();
}

Object.defineProperty(process, Symbol.for(ON_INTERRUPT), { value: onInterrupt });

onCommand('ping', ({ number }) => {
  if (stopped) recover();
  // The second turn comes after every timer and every read that was due when the ping came.
  const answer = () => setImmediate(() => Atomics.store(cells, Cell.PONG, number));
  rootContext.runInAsyncScope(setImmediate, undefined, answer);
});
