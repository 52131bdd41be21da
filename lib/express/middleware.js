'use strict';

const { parentScope } = require('../calls/control.js');
const { expectedWait } = require('../calls/stats.js');
const { checkBoolean, checkDuration, checkOptions } = require('../checks.js');
const { invalidArgument } = require('../errors.js');
const { defaultPool, pools } = require('../workers/pool.js');
const { checkCalled } = require('./check-called.js');

/** @import { ServerResponse } from 'node:http' */
/** @import { Ledger } from '../calls/ledger.js' */

const DEFAULT_MAX_WAIT = 1000;

/**
 * Answers here, since `next(error)` would log a stack trace for each refusal when the process can
 * least afford it.
 * @param {ServerResponse} response
 * @param {Ledger} ledger
 * @param {number} wait
 */
function refuse(response, ledger, wait) {
  const { code, message, status } = ledger.refusal('ERR_NEXUS_OVERLOADED', 'The server is busy');
  response.statusCode = status;
  response.setHeader('Retry-After', String(Math.ceil(wait / 1000)));
  response.setHeader('Content-Type', 'application/json; charset=utf-8');
  response.end(JSON.stringify({ error: message, code }));
}

/**
 * The request's `close` event will not do: it fires once the body is read.
 * @param {ServerResponse} response
 */
function disconnectSignal(response) {
  const controller = new AbortController();
  const abortIfUnfinished = () => {
    if (!response.writableFinished) controller.abort();
  };
  if (response.destroyed) abortIfUnfinished();
  else response.on('close', abortIfUnfinished);
  return controller.signal;
}

/** @type {typeof import('../../index.js').middleware} */
function middleware(given) {
  checkCalled('middleware', given);
  const options = checkOptions(given, ['maxWait', 'cancelOnDisconnect', 'pool']);
  const pool = options.pool === undefined ? defaultPool : pools.get(options.pool);
  if (!pool) throw invalidArgument('pool', 'a pool from Nexus.pool()', options.pool);
  const { ledger } = pool;
  const maxWait = checkDuration('maxWait', options.maxWait ?? DEFAULT_MAX_WAIT);
  const cancel = checkBoolean('cancelOnDisconnect', options.cancelOnDisconnect ?? false);

  return function nexus(_request, response, next) {
    const wait = expectedWait(ledger);
    if (wait > maxWait) return refuse(response, ledger, wait);
    const signal = disconnectSignal(response);
    response.locals ??= {};
    response.locals.signal = signal;
    if (cancel) parentScope.run({ signal }, next);
    else next();
  };
}

module.exports = { middleware };
