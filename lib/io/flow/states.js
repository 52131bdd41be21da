'use strict';

// The states of a flow, which the README beside this file explains.

/** @typedef {'resume' | 'pause' | 'rewind' | 'close' | 'end' | 'fail' | 'done'} FlowEvent */

const [rewind, fail] = ['rewindingPaused', 'failing'];

/** @type {Record<string, Partial<Record<FlowEvent, string>>>} */
const TRANSITIONS = {
  idle: { resume: 'flowing', rewind: 'rewinding' },
  flowing: { pause: 'paused', rewind, close: 'closing', end: 'ending', fail },
  paused: { resume: 'flowing', rewind, close: 'closing', fail },
  closing: { end: 'ending', fail },
  ending: { rewind, fail, done: 'ended' },
  ended: { rewind: 'rewinding' },
  failing: { done: 'failed' },
  failed: { resume: 'flowing', rewind: 'rewinding' },
  rewinding: { resume: 'rewindingResumed', rewind: 'rewinding', fail, done: 'idle' },
  rewindingPaused: { resume: 'rewindingResumed', rewind, fail, done: 'paused' },
  rewindingResumed: { pause: 'rewindingPaused', rewind, fail, done: 'flowing' },
};

/** In these states no flow has begun, or its outcome is known. */
const INACTIVE = new Set(['idle', 'ended', 'failing', 'failed', 'rewinding']);

module.exports = { INACTIVE, TRANSITIONS };
