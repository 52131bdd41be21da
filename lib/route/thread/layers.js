'use strict';

// Follows the promises of handlers inside a moved Router or app. Express 4 ignores them, so a
// rejection would end the worker and every request on it. And with either Express, a call has to
// last for as long as its handlers do. Requests that were not moved pass through untouched.

const { FOLLOW } = require('../shared/followers.js');

/** The methods of a router's `Layer` that call a handler, in Express 4 and in Express 5. */
const METHODS = ['handle_request', 'handle_error', 'handleRequest', 'handleError'];

/** @type {WeakSet<object>} */
const patched = new WeakSet();

/** @param {Function} original */
function following(original) {
  /**
   * @this {any}
   * @param {any[]} args They end with the request, the response and `next`.
   */
  return function followResult(...args) {
    const follow = args.at(-3)[FOLLOW];
    const { handle } = this;
    if (!follow || handle.length > 4) return original.apply(this, args);
    const layer = Object.create(this);
    // Express tells an error handler by the number of its parameters.
    /** @type {(...args: any[]) => void} */
    const followed =
      handle.length === 4
        ? (error, request, response, next) => follow(handle(error, request, response, next), next)
        : (request, response, next) => follow(handle(request, response, next), next);
    layer.handle = followed;
    return original.apply(layer, args);
  };
}

/** @param {any} express */
function followLayers(express) {
  const prototype = Object.getPrototypeOf(express.Router().use(() => {}).stack[0]);
  if (patched.has(prototype)) return;
  patched.add(prototype);
  for (const method of METHODS.filter((name) => name in prototype))
    prototype[method] = following(prototype[method]);
}

module.exports = { followLayers };
