'use strict';

// Makes a worker's `req` and `res` from the main thread's snapshot.

const { current } = require('../../workers/index.js');
const { UNREADABLE, setField } = require('../shared/fields.js');
const { stayedOnMain } = require('../shared/stand-ins.js');
const { unpack } = require('../shared/unpack.js');
const { SocketStandIn } = require('./socket.js');

/** @import { Bag, Snapshot } from '../shared/protocol.js' */
/** @import { WorkerApp } from './app.js' */
/** @import { CapturedValues } from './captured.js' */

/**
 * @param {WorkerApp} app
 * @param {Snapshot} snapshot
 * @param {(step: unknown[]) => void} take
 */
function makeMessages(app, snapshot, take) {
  const { version, rawHeaders, texts, fields } = snapshot;
  const socket = new SocketStandIn(snapshot.socket, take);
  const request = new app.Request(socket);
  request.httpVersion = version;
  request.httpVersionMajor = Number(version[0]);
  request.httpVersionMinor = Number(version[2]);
  request.upgrade = false;
  request.method = texts.method;
  // This serves `rawHeaders` and `headersDistinct`. Middleware may have changed `headers` itself.
  request._addHeaderLines(rawHeaders, rawHeaders.length);
  request.headers = texts.headers ?? fields[0].req.headers;
  const response = new app.Response(request);
  response.assignSocket(socket);
  request.res = response;
  return { request, response, socket };
}

/**
 * @param {Bag} fields One that throws when it is read becomes `UNREADABLE`, as `fields.js` finds it.
 * @param {object} message
 */
function copyFields(fields, message) {
  for (const key of Reflect.ownKeys(fields)) {
    const descriptor = /** @type {PropertyDescriptor} */ (
      Object.getOwnPropertyDescriptor(fields, key)
    );
    if (descriptor.get) {
      Object.defineProperty(message, key, descriptor);
      Object.defineProperty(fields, key, { value: UNREADABLE, enumerable: true });
    } else {
      setField(message, key, descriptor.value);
    }
  }
}

/**
 * Puts on `req`, `res` and the app what earlier middleware had put on the real ones.
 * @param {Snapshot} snapshot
 * @param {object} request
 * @param {object} response
 * @param {WorkerApp} app
 * @param {CapturedValues} captured
 * @param {readonly unknown[] | undefined} table That of the route's task.
 */
function restoreFields({ texts, fields: packed }, request, response, app, captured, table) {
  /** @type {Map<unknown, unknown>} What the main thread calls each object that it has its own of. */
  const counterparts = new Map([
    [request, 'req'],
    [response, 'res'],
    [app.app, 'app'],
  ]);
  const fields = unpack(
    packed,
    stayedOnMain,
    (reference, name) => {
      /** @type {Bag} */
      const named = { req: request, res: response, app: app.app };
      const value =
        typeof reference === 'number'
          ? captured.get(reference, name)
          : (named[reference] ?? current.signal);
      counterparts.set(value, reference);
      return value;
    },
    table,
  );
  copyFields(texts, request);
  copyFields(fields.req, request);
  fields.req = Object.assign(texts, fields.req);
  copyFields(fields.res, response);
  app.lend(fields.app);
  return { fields, counterparts };
}

module.exports = { makeMessages, restoreFields };
