'use strict';

// `Nexus.route`: middleware that runs its handlers on a worker. README.md says how.

const { traceHere } = require('../call-site.js');
const { readControl } = require('../calls/control.js');
const { checkModulePath, checkOptions } = require('../checks.js');
const { invalidArgument, misuse } = require('../errors.js');
const { addresses } = require('../values/handles.js');
const { CallChannel } = require('../workers/call-channel.js');
const { readPlacement, requests } = require('../workers/index.js');
const { defaultPool } = require('../workers/pool.js');
const { Work, start } = require('../workers/work.js');
const { describedApp } = require('./describe-app.js');
const { Exchange } = require('./exchange.js');
const { FOLLOW } = require('./shared/followers.js');
const { takeSnapshot } = require('./snapshot.js');
const { placeOf, sourceOf } = require('./source.js');

/** @import * as Public from '../../index.js' */
/** @import { Pool } from '../workers/pool.js' */
/** @import { Request } from '../workers/work.js' */
/** @import { Target } from './source.js' */

/**
 * @param {unknown} given
 * @returns {Target}
 */
function readTarget(given) {
  if (typeof given === 'string' || given instanceof URL)
    return { file: checkModulePath("The route's module", given) };
  const handler = /** @type {any[]} */ ([given]).flat(Infinity);
  if (handler.length === 0 || handler.some((each) => typeof each !== 'function')) {
    const expected = 'a function, an array of functions, or the path or URL of a module';
    throw invalidArgument(
      'handler',
      expected,
      handler.find((each) => typeof each !== 'function') ?? given,
    );
  }
  if (handler.some((each) => addresses.has(each) || requests.has(each)))
    throw misuse(
      'A route takes plain handlers, not a task, another route or a handle from Nexus.onMain',
    );
  if (handler.every((each) => each.length > 3))
    throw misuse('An error handler cannot be moved alone. Put it last in an array of handlers');
  return { handler };
}

/**
 * Express swaps the prototypes of `req` and `res`, after which V8 gives every one a hidden class of
 * its own, and no inline cache ever hits. Deleting a property makes the object a dictionary, and
 * those share a hidden class. That saves more of the main thread's time than the copy takes.
 * @param {any} message
 * @param {string} key One of Node's plain properties, which is put back.
 */
function settleShape(message, key) {
  const value = message[key];
  delete message[key];
  message[key] = value;
}

/** @param {any} request */
function checkMovable(request) {
  if (typeof request?.app?.handle !== 'function')
    throw misuse('Nexus.route is middleware for Express 4 and 5, and this request has no req.app');
  if (request.upgrade || /\bwebsocket\b/i.test(request.headers.upgrade ?? '')) {
    throw misuse(
      'A moved route cannot take a WebSocket upgrade: the connection stays on the main thread. ' +
        'Handle it without Nexus.route, and move its heavy work with Nexus.task',
    );
  }
}

/**
 * A route inside a moved Router or app is on its worker already, and runs its handlers in place.
 * @param {Target} target
 * @param {any} request
 * @param {any} response
 * @param {(value?: unknown) => void} leave
 */
function runInPlace({ handler, file }, request, response, leave) {
  const { loadHandlers, mountApps } = require('./thread/handlers.js');
  /** @param {Function[]} handlers */
  const run = (handlers) => {
    mountApps(handlers, request.app, request.baseUrl);
    const isRouted = request.route !== undefined;
    require('./thread/chain.js').runChain({ handlers, isRouted, leave }, request, response);
  };
  return handler ? run(handler) : loadHandlers(file).then(run);
}

/**
 * @param {Pool | undefined} pool
 * @param {unknown} handler
 * @param {Public.RouteOptions} [given]
 * @returns {any}
 */
function routeOn(pool, handler, given) {
  const { timeout, ...placement } = checkOptions(given, ['name', 'concurrency', 'timeout']);
  readControl({ signal: null, timeout });
  const target = readTarget(handler);
  const site = traceHere();
  const work = new Work(sourceOf(target, site));
  const name = target.handler?.at(-1)?.name || 'route';
  /** @type {Request} */
  const task = { work, options: { timeout }, name, ...readPlacement(pool, placement) };
  const place = () => placeOf(site);

  /**
   * @param {any} request
   * @param {any} response
   * @param {((value?: unknown) => void) | undefined} givenNext
   */
  function nexusRoute(request, response, givenNext) {
    // Another handler, such as a controller's method, may call this with `req` and `res` alone.
    const next = givenNext ?? request?.next;
    settleShape(request, 'aborted');
    settleShape(response, 'sendDate');
    if (request?.[FOLLOW]) return runInPlace(target, request, response, next);
    checkMovable(request);
    const linker = (pool ?? defaultPool).isLocal
      ? new (require('../workers/local-call.js').IdentityLinker)()
      : work.closure();
    const app = describedApp(request.app);
    const snapshot = takeSnapshot(request, response, app, { linker, site, place });
    const channel = new CallChannel((steps) => exchange.receive(steps));
    const exchange = new Exchange(request, response, next, channel, () =>
      app.describe(linker, site),
    );
    // An error's stack is of more use without the router's frames, and they are slow to take down.
    start({ ...task, channel, isRelayed: true }, snapshot).then(
      () => exchange.finish(),
      (/** @type {unknown} */ error) => exchange.fail(error),
    );
    exchange.listen();
  }
  requests.set(nexusRoute, task);
  return nexusRoute;
}

/**
 * @param {unknown} handler
 * @param {Public.RouteOptions} [options]
 */
function route(handler, options) {
  return routeOn(undefined, handler, options);
}

module.exports = { route, routeOn };
