'use strict';

// Asks a blocked worker whose code it is running, and can stop that code alone, so that the worker's
// other tasks go on. Only the inspector can do either: V8 serves its messages in the midst of a loop
// or a regular expression. `thread/interrupt.js` is the other side.

const { clearTimeout, setTimeout } = require('../timers.js');
const { Cell, ON_INTERRUPT, Verdict } = require('./shared/protocol.js');

/** @import { WorkerHandle } from './worker-handle.js' */

/** How often the answer is looked for, in milliseconds. */
const POLL = 5;
/** How often to ask again for a safe moment, and to look for the acknowledgement of a stop. */
const MOST_LOOKS = 100;

/**
 * Opens a session with a worker's inspector. It uses no port.
 * @param {number} threadId
 * @returns {{ post(method: string, params?: object): void, close(): void } | undefined} Nothing
 *   where Node has no inspector or forbids it, or where this thread is itself a worker.
 */
function attach(threadId) {
  /** @type {import('node:inspector').Session | undefined} */
  let session;
  /** @type {string | undefined} */
  let sessionId;
  /** @type {string[]} */
  const others = [];
  try {
    session = new (require('node:inspector').Session)();
    session.connect();
    session.on('NodeWorker.attachedToWorker', ({ params }) => {
      if (params.workerInfo.title.startsWith(`[worker ${threadId}]`)) sessionId = params.sessionId;
      else others.push(params.sessionId);
    });
    session.post('NodeWorker.enable', { waitForDebuggerOnStart: false });
    for (const other of others) session.post('NodeWorker.detach', { sessionId: other });
  } catch {
    sessionId = undefined;
  }
  const close = () => session?.disconnect();
  if (sessionId === undefined) return void close();
  let id = 0;
  return {
    post(method, params) {
      const message = JSON.stringify({ id: ++id, method, params });
      session?.post('NodeWorker.sendMessageToWorker', { sessionId, message });
    },
    close,
  };
}

/**
 * A worker that is in a native call answers only when that returns.
 * @param {WorkerHandle} worker
 * @param {boolean} wantsStop Whether to stop the code if nobody awaits it.
 * @param {(verdict: number) => void} onVerdict It is called once, with `NONE` for no answer.
 */
function interrupt(worker, wantsStop, onVerdict) {
  const { cells } = worker;
  const { HOLDING, NONE, STOPPING, STOP_SENT } = Verdict;
  const session = attach(worker.threadId);
  const question = wantsStop ? Verdict.ASKED_TO_STOP : Verdict.ASKED;
  const timer = setTimeout(look, POLL).unref();
  let isStopSent = false;
  let looks = 0;
  let isOpen = true;

  /** Gives the verdict as it stands. The question is withdrawn if it has not been answered. */
  function end() {
    if (!isOpen) return;
    isOpen = false;
    clearTimeout(timer);
    process.off('exit', end);
    const verdict = Atomics.compareExchange(cells, Cell.VERDICT, question, NONE);
    session?.close();
    onVerdict(isStopSent ? STOP_SENT : session && verdict !== question ? verdict : NONE);
  }

  function look() {
    if (session && Atomics.compareExchange(cells, Cell.VERDICT, HOLDING, STOPPING) === HOLDING) {
      // V8 stops the code at its next call or loop. Optimised code could first enter an async context
      // through an inlined call, and Node would abort over that. Coverage discards such code.
      session.post('Profiler.enable');
      session.post('Profiler.startPreciseCoverage', { callCount: true });
      session.post('Runtime.terminateExecution');
      Atomics.store(cells, Cell.VERDICT, STOP_SENT);
      isStopSent = true;
      looks = 0;
      worker.ping();
    }
    // The session has to outlast the stop, which the worker acknowledges when it reads that ping.
    const verdict = Atomics.load(cells, Cell.VERDICT);
    const isInBetween = verdict === Verdict.ASK_AGAIN || verdict === Verdict.UNKNOWN;
    const goesOn = (verdict === STOP_SENT || (isInBetween && wantsStop)) && ++looks < MOST_LOOKS;
    if (!session || !(goesOn || verdict === question || verdict === HOLDING)) return end();
    if (isInBetween) ask();
    timer.refresh();
  }

  function ask() {
    Atomics.store(cells, Cell.VERDICT, question);
    const expression = `process[Symbol.for('${ON_INTERRUPT}')]([${worker.abortedIds}])`;
    session?.post('Runtime.evaluate', { expression, silent: true });
  }

  if (session) {
    // Node would tell the user that it waits for a debugger to disconnect.
    process.prependListener('exit', end);
    ask();
  }
  return { end };
}

module.exports = { interrupt };
