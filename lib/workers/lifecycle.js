'use strict';

// The states of a worker, and the events that move it between them. The README shows this table,
// and `worker-handle.js` is its only user. An event that a state does not list changes nothing.

/** @typedef {'starting' | 'serving' | 'draining' | 'quarantined' | 'stopping' | 'terminating' | 'exited'} State */
/** @typedef {'online' | 'retire' | 'overrun' | 'stop' | 'kill' | 'exit'} Event */

/** @type {Record<State, Partial<Record<Event, State>>>} */
const TRANSITIONS = {
  starting: { online: 'serving', retire: 'draining', stop: 'terminating', exit: 'exited' },
  serving: { retire: 'draining', overrun: 'quarantined', stop: 'stopping', exit: 'exited' },
  draining: { overrun: 'quarantined', stop: 'stopping', exit: 'exited' },
  quarantined: { stop: 'stopping', kill: 'terminating', exit: 'exited' },
  stopping: { kill: 'terminating', exit: 'exited' },
  terminating: { exit: 'exited' },
  exited: {},
};

module.exports = { TRANSITIONS };
