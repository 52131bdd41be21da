'use strict';

// Tells the fields that Express and middleware put on `req` and `res` from Node's own.

const { IncomingMessage, ServerResponse } = require('node:http');
const { trialFor } = require('./trial.js');

/** @import { Linker } from '../../values/encoder.js' */
/** @import { Bag } from './protocol.js' */

/**
 * @param {object} instance
 * @param {string[]} others
 * @returns {Set<PropertyKey>} Its own keys, its methods, and the others.
 */
function keysOf(instance, others) {
  const keys = new Set([...Reflect.ownKeys(instance), ...others]);
  // This leaves out a stream's operators. An app's own `req.filter` has nothing to do with those.
  for (const key in instance) keys.add(key);
  return keys;
}

const blank = new IncomingMessage(/** @type {any} */ (null));
Object.assign(blank, { httpVersionMajor: 1, httpVersionMinor: 1 });

/** Each thread has its own of these: Node's, and the caches of parseurl and on-finished. */
const REQUEST_KEYS = keysOf(blank, [
  'res',
  'next',
  '_parsedUrl',
  '_parsedOriginalUrl',
  '__onFinished',
]);
const RESPONSE_KEYS = keysOf(new ServerResponse(blank), [
  '_maxRequestsPerSocket',
  'writableNeedDrain',
  '__onFinished',
]);

/** Stands for a field whose getter throws, which has to fail only a handler that reads it. */
const UNREADABLE = Symbol('unreadable');

/** @type {WeakSet<object>} */
const summaries = new WeakSet();
/** @type {WeakMap<object, Bag>} */
const routeSummaries = new WeakMap();

/**
 * What loggers and metrics read of `req.route`. Its stack of handlers stays where it is.
 * @param {any} route
 */
function summarise(route) {
  if (!Array.isArray(route?.stack)) return route;
  let summary = routeSummaries.get(route);
  if (summary) return summary;
  summary = { path: route.path, methods: route.methods };
  routeSummaries.set(route, summary);
  summaries.add(summary);
  return summary;
}

/** @param {object} value */
function isSummary(value) {
  return summaries.has(value);
}

/**
 * @param {any} message
 * @param {Set<PropertyKey>} skipped
 * @param {Linker} linker It knows the symbols that mean the same on both threads.
 * @param {Bag} fields Gets them.
 */
function collect(message, skipped, linker, fields) {
  for (const key of Reflect.ownKeys(message)) {
    if (skipped.has(key)) continue;
    if (typeof key === 'symbol' && !trialFor(linker).isShared(key)) continue;
    try {
      fields[key] = message[key];
    } catch {
      fields[key] = UNREADABLE;
    }
  }
  return fields;
}

/**
 * @param {any} request
 * @param {Linker} linker
 */
function requestFields(request, linker) {
  const { method, url, headers } = request;
  const fields = collect(request, REQUEST_KEYS, linker, { method, url, headers });
  // This is an old name of the socket's, which apps often take for a client of their own.
  if (request.client !== request.socket) fields.client = request.client;
  if (fields.route) fields.route = summarise(fields.route);
  return fields;
}

/**
 * @param {object} response
 * @param {Linker} linker
 */
function responseFields(response, linker) {
  return collect(response, RESPONSE_KEYS, linker, {});
}

/**
 * Sets a field, even where the prototype has a getter of that name, as Express 5's has for `query`.
 * @param {any} object
 * @param {PropertyKey} key
 * @param {unknown} value
 */
function setField(object, key, value) {
  if (key !== '__proto__' && Reflect.set(object, key, value)) return;
  Object.defineProperty(object, key, {
    value,
    writable: true,
    enumerable: true,
    configurable: true,
  });
}

/**
 * The text of each member of one of Express's prototypes, by which a patched one is known.
 * @param {object} prototype
 */
function sourcesOf(prototype) {
  const descriptors = Object.entries(Object.getOwnPropertyDescriptors(prototype));
  const sourceOf = (/** @type {unknown} */ member) =>
    typeof member === 'function' ? Function.prototype.toString.call(member) : typeof member;
  return Object.fromEntries(
    descriptors.map(([key, { value, get }]) => [key, sourceOf(get ?? value)]),
  );
}

module.exports = {
  REQUEST_KEYS,
  RESPONSE_KEYS,
  UNREADABLE,
  isSummary,
  requestFields,
  responseFields,
  setField,
  sourcesOf,
};
