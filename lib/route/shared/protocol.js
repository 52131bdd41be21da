'use strict';

// What the two threads tell each other about one request. Each step and notice is an array that
// starts with its number.

/** @import { Head } from './head.js' */
/** @import { Packed } from './packer.js' */

/**
 * The request as earlier middleware left it. Most of that is text, which JSON carries much faster than
 * the value encoding. So a route's task gets the `Outline` as JSON, and then the other fields.
 * @typedef {Outline & { fields: Packed<Fields> }} Snapshot
 */

/**
 * @typedef {object} Outline
 * @property {number} app The id of its app's description.
 * @property {Bag} texts The fields of `req` that are text, or Node's and Express's records of text.
 * @property {string} version Of HTTP.
 * @property {string[]} rawHeaders
 * @property {unknown[]} socket The values of `SOCKET_FIELDS`, and then of `SERVER_FIELDS`.
 * @property {'none' | 'unread' | 'read'} body
 * @property {Head} head
 * @property {boolean} isHeadSent
 * @property {boolean} isRouted Whether the handlers stand in a route, and not in `app.use`.
 * @property {string[]} wrapped The methods of `res` that have to be called on the main thread.
 */

/**
 * @typedef {Record<PropertyKey, any>} Bag
 * @typedef {{ req: Bag, res: Bag, app?: LiveApp }} Fields
 * @typedef {{ settings: Bag, locals: Bag, own: Bag }} LiveApp What may differ with each request.
 */

/** What the worker asks of the main thread. Steps travel in batches. */
const Step = Object.freeze({
  /** `changes`: apply these to `req` and `res`. */
  CHANGE: 0,
  /** `head`: set the status and the headers that differ. */
  SET_HEAD: 1,
  /** `method, ...args`: call this method of `res`. */
  CALL: 2,
  /** `method, ...args`: call this method of the socket. */
  CALL_SOCKET: 3,
  /** `bytes`: answer `DRAINED` when the response has room again. */
  CONFIRM: 4,
  /** Answer `FINISHED` when the response is complete. */
  WATCH: 5,
  /** `value, isRouters`: call `next`, or else `req.next`. */
  NEXT: 6,
  /** `bytes`: send this much more of the request's body. */
  PULL: 7,
  /** Send no more of the body, and answer `RECALLED`. */
  RECALL: 8,
  /** `unread`: the worker is done with the body, and gives back these bytes. */
  RETURN_BODY: 9,
  /** Answer `SUPPLIED` with the app's description. */
  NEED_APP: 10,
  /** `ids`: answer `SUPPLIED` with the parcels of these captured values. */
  NEED_CAPTURED: 11,
  /** `code, message`: emit this process warning, once for all workers. */
  WARN: 12,
});

/** What the main thread tells the worker. */
const Notice = Object.freeze({
  /** `chunks, rawTrailers`: the trailers come with the last chunks only. */
  BODY: 0,
  RECALLED: 1,
  /** `bytes` */
  DRAINED: 2,
  /** `head`: that of the real response. */
  FINISHED: 3,
  /** The connection closed early. */
  CLOSED: 4,
  /** The socket has been idle for its timeout. */
  TIMEOUT: 5,
  /** `value` */
  SUPPLIED: 6,
});

const SOCKET_FIELDS = [
  'remoteAddress',
  'remotePort',
  'remoteFamily',
  'localAddress',
  'localPort',
  'localFamily',
  'encrypted',
  'authorized',
  'servername',
];

/** Newer Nodes read these of the server, to know how strictly to check a header. */
const SERVER_FIELDS = ['httpValidation', 'insecureHTTPParser'];

/** Express's methods that answer a request. Middleware likes to wrap them. */
const ANSWERS = [
  'send',
  'json',
  'jsonp',
  'render',
  'redirect',
  'sendStatus',
  'sendFile',
  'download',
];

module.exports = { ANSWERS, Notice, SERVER_FIELDS, SOCKET_FIELDS, Step };
