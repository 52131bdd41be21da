'use strict';

const { REQUEST_KEYS } = require('./fields.js');

/**
 * Takes what a handler returned. If that is a promise, the call waits for it, and a rejection goes
 * to `next`.
 * @typedef {(result: any, next: (error: unknown) => void) => void} Follower
 */

/** The key of a request's `Follower`, which only a request that was moved to this thread has. */
const FOLLOW = Symbol('follow');
REQUEST_KEYS.add(FOLLOW);

module.exports = { FOLLOW };
