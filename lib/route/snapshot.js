'use strict';

// Takes down a request and its response as earlier middleware left them.

const { hasCounterpart, idOf } = require('./app-values.js');
const { isSummary, requestFields, responseFields } = require('./shared/fields.js');
const { readHead } = require('./shared/head.js');
const { Packer } = require('./shared/packer.js');
const { ANSWERS, SERVER_FIELDS, SOCKET_FIELDS } = require('./shared/protocol.js');
const { warnOnce } = require('./shared/warnings.js');
const { HEAVY } = require('./shared/weigh.js');

/** @import { Trace } from '../call-site.js' */
/** @import { Linker } from '../values/encoder.js' */
/** @import { DescribedApp } from './describe-app.js' */
/** @import { Packed } from './shared/packer.js' */
/** @import { Bag, Fields, Outline } from './shared/protocol.js' */

/** Longer text, such as a body, is quicker to copy than to escape. */
const SHORT = 2000;
const WRAPPABLE = [...ANSWERS, 'flush'];

/** @type {WeakMap<object, unknown[]>} A connection's addresses take system calls to find. */
const socketFields = new WeakMap();

/** @param {any} socket */
function describeSocket(socket) {
  const known = socketFields.get(socket) ?? [
    ...SOCKET_FIELDS.map((key) => socket[key]),
    ...SERVER_FIELDS.map((key) => socket.server?.[key]),
  ];
  socketFields.set(socket, known);
  return known;
}

/**
 * @param {Record<string, unknown>} headers
 * @param {boolean} isRead
 * @returns {Outline['body']}
 */
function bodyState(headers, isRead) {
  if (isRead) return 'read';
  const length = headers['content-length'];
  return headers['transfer-encoding'] || (length && length !== '0') ? 'unread' : 'none';
}

/** @param {any} headers Middleware may have put anything there. */
function hasOnlyText(headers) {
  for (const name in headers) if (typeof headers[name] !== 'string') return false;
  return true;
}

/**
 * Parts the fields that JSON keeps as they are from the rest.
 * @param {Bag} fields
 */
function splitTexts(fields) {
  /** @type {{ texts: Bag, rest: Bag }} */
  const { texts, rest } = { texts: {}, rest: {} };
  for (const key of Reflect.ownKeys(fields)) {
    const value = fields[key];
    const isText =
      typeof value === 'string'
        ? typeof key === 'string' && value.length < SHORT
        : key === 'headers'
          ? hasOnlyText(value)
          : key === 'route' && typeof value?.path === 'string' && isSummary(value);
    (isText ? texts : rest)[key] = value;
  }
  return { texts, rest };
}

/**
 * @param {string} name
 * @param {string} place Where the route was made.
 */
function warnOfCopy(name, place) {
  const message =
    name === 'req.body'
      ? `The route at ${place} got a large body that was parsed on the main thread, and copying it takes ` +
        'as long again. Put the route before the app-wide parser, and the parser in the route: ' +
        'Nexus.route([express.json({ limit }), handler])'
      : `The route at ${place} gets a copy of ${name} with each request, and that is large. Load it in ` +
        'the handler, or make it with Nexus.setup(() => …)';
  warnOnce(name === 'req.body' ? 'NEXUS_ROUTE_PARSED_BODY' : 'NEXUS_ROUTE_LARGE_FIELD', message);
}

/**
 * @param {any} request
 * @param {any} response
 * @param {DescribedApp} app
 * @param {{ linker: Linker, site: Trace, place: () => string }} route
 * @returns {[outline: string, fields: Packed<Fields>]}
 */
function takeSnapshot(request, response, app, { linker, site, place }) {
  const live = app.read();
  // Each property is read once, since Express's requests all differ in shape, which makes that slow.
  const carried = requestFields(request, linker);
  const own = responseFields(response, linker);
  const body = bodyState(carried.headers, request.readableEnded);
  const isRouted = carried.route !== undefined;
  const { texts, rest } = splitTexts(carried);
  const signal = own.locals?.signal;
  const packer = new Packer(linker, (value, name) => {
    if (value === request) return 'req';
    if (value === response) return 'res';
    if (value === app.original) return 'app';
    if (value === signal && signal instanceof AbortSignal) return 'signal';
    const isHelper = typeof value === 'function' && app.hasViews && name.startsWith('app.locals');
    return isHelper || hasCounterpart(value) ? idOf(value, site) : undefined;
  });

  const wrapped = WRAPPABLE.filter((key) => typeof own[key] === 'function');
  for (const key of wrapped) delete own[key];
  /** @type {Fields} */
  const fields = {
    req: packer.fields(rest, 'req'),
    res: packer.fields(own, 'res'),
  };
  if (live) {
    fields.app = {
      settings: packer.fields(live.settings, 'app.settings'),
      locals: packer.fields(live.locals, 'app.locals'),
      own: packer.fields(live.own, 'app'),
    };
  }
  if (packer.heaviest[1] >= HEAVY) warnOfCopy(packer.heaviest[0], place());

  /** @type {Outline} */
  const outline = {
    app: app.id,
    texts,
    version: request.httpVersion,
    rawHeaders: request.rawHeaders,
    socket: describeSocket(request.socket),
    body,
    head: readHead(response, []),
    isHeadSent: response.headersSent,
    isRouted,
    wrapped,
  };
  return [JSON.stringify(outline), [fields, packer.gaps]];
}

module.exports = { takeSnapshot };
