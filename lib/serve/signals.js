'use strict';

// One set of listeners stands for every server of the process, so that it exits after the last.

/** @import { Supervisor } from './supervisor.js' */

/** @type {Set<Supervisor>} */
const supervisors = new Set();

function reloadAll() {
  for (const supervisor of supervisors) {
    supervisor.reload().catch((error) => {
      if (error?.code === 'ERR_NEXUS_CLOSED') return;
      console.error('nexus: the reload failed, and the old instances serve on:', error);
    });
  }
}

/** @param {NodeJS.Signals} signal */
async function closeAll(signal) {
  // A program that listens for the signal itself decides when to exit.
  const isOnlyListener = process.listenerCount(signal) === 1;
  await Promise.all([...supervisors].map((supervisor) => supervisor.close(undefined, signal)));
  if (isOnlyListener) process.exit();
}

const LISTENERS = Object.entries({ SIGHUP: reloadAll, SIGINT: closeAll, SIGTERM: closeAll });

/** @param {Supervisor} supervisor */
function handleSignals(supervisor) {
  if (supervisors.size === 0) {
    // First in line, so that the program's `once` listeners are still there to be counted.
    for (const [signal, listener] of LISTENERS) {
      process.prependListener(/** @type {NodeJS.Signals} */ (signal), listener);
    }
  }
  supervisors.add(supervisor);
  supervisor.closed.then(() => {
    supervisors.delete(supervisor);
    if (supervisors.size > 0) return;
    for (const [signal, listener] of LISTENERS) process.off(signal, listener);
  });
}

module.exports = { handleSignals };
