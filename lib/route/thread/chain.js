'use strict';

// Calls a route's handlers in turn, as Express calls those of a route or of `app.use`.

const { FOLLOW } = require('../shared/followers.js');

/** @import { Follower } from '../shared/followers.js' */

/**
 * @typedef {object} Chain
 * @property {Function[]} handlers
 * @property {boolean} isRouted Whether `next('route')` leaves, as in a route. `app.use` ignores it.
 * @property {(value: unknown) => void} leave
 */

/**
 * @param {Chain} chain
 * @param {any} request
 * @param {any} response
 */
function runChain({ handlers, isRouted, leave }, request, response) {
  const follow = /** @type {Follower} */ (request[FOLLOW]);
  const { app } = request;
  let index = 0;
  /** @param {unknown} [value] */
  function next(value) {
    if (value === 'router' || (value === 'route' && isRouted)) return leave(value);
    const error = value === 'route' ? undefined : value;
    while (
      index < handlers.length &&
      (error ? handlers[index].length !== 4 : handlers[index].length > 3)
    )
      index++;
    if (index === handlers.length) return leave(value);
    const handler = handlers[index++];
    // An app that has let the request through has left its own prototypes on it.
    if (request.app !== app) {
      Object.setPrototypeOf(request, app.request);
      Object.setPrototypeOf(response, app.response);
    }
    try {
      follow(
        error ? handler(error, request, response, next) : handler(request, response, next),
        next,
      );
    } catch (thrown) {
      next(thrown);
    }
  }
  // In `app.use`, the router's `next` is the one that these handlers are given.
  if (!isRouted) request.next = next;
  next();
}

module.exports = { runChain };
