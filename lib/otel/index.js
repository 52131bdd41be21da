'use strict';

// `nexus-parallel/otel`: an OpenTelemetry span for each call.

const { channels, tracing } = require('../calls/telemetry.js');
const { api } = require('./api.js');
const { pack } = require('./carrier.js');

/** @import { Span } from '@opentelemetry/api' */
/** @import { CallEndEvent, CallEvent } from '../../index.js' */
/** @import { Names } from '../calls/telemetry.js' */

const { version } = require('../../package.json');

const CARRIER = require.resolve('./carrier.js');

/** @type {Map<number, Span>} By the id of the call. */
const spans = new Map();
/** @type {Span | undefined} That of the call being submitted, until the call is admitted. */
let submitting;
/** How many calls of `instrument` have not been undone. */
let users = 0;

/** @param {Names} names */
function startSpan({ pool, task }) {
  // The provider may have been registered, or replaced, since the last call.
  const tracer = api.trace.getTracer('nexus-parallel', version);
  return tracer.startSpan(`nexus ${task}`, {
    attributes: { 'nexus.pool': pool, 'nexus.task': task },
  });
}

/**
 * @param {Span} span
 * @param {any} error
 */
function recordFailure(span, error) {
  const isError = typeof error?.message === 'string';
  if (isError) span.recordException(error);
  span.setAttribute(
    'error.type',
    String((isError && (typeof error.code === 'string' ? error.code : error.name)) || '_OTHER'),
  );
  span.setStatus({ code: api.SpanStatusCode.ERROR, message: isError ? error.message : undefined });
}

/** @type {NonNullable<typeof tracing.around>} */
function around(names, submit) {
  const span = startSpan(names);
  const context = api.trace.setSpan(api.context.active(), span);
  // Encoding an argument may run a getter that makes a call of its own.
  const outer = { span: submitting, carrier: tracing.carrier };
  submitting = span;
  tracing.carrier = { file: CARRIER, value: pack(context) };
  try {
    const result = api.context.with(context, submit);
    if (!submitting) return result;
    // It was never admitted, so no event will end its span.
    return result.catch((error) => {
      recordFailure(span, error);
      span.end();
      throw error;
    });
  } finally {
    submitting = outer.span;
    tracing.carrier = outer.carrier;
  }
}

/** @param {unknown} message */
function onStart(message) {
  const event = /** @type {CallEvent} */ (message);
  spans.set(event.id, submitting ?? startSpan(event));
  submitting = undefined;
}

/** @param {unknown} message */
function onRefuse(message) {
  if (submitting) return;
  const { error, ...names } = /** @type {Names & { error: unknown }} */ (message);
  const span = startSpan(names);
  recordFailure(span, error);
  span.end();
}

/** @param {unknown} message */
function onEnd(message) {
  const { id, succeeded, error, wait, run } = /** @type {CallEndEvent} */ (message);
  const span = spans.get(id);
  if (!span) return;
  spans.delete(id);
  span.setAttributes({ 'nexus.queue_ms': wait, 'nexus.run_ms': run });
  if (!succeeded) recordFailure(span, error);
  span.end();
  if (users + spans.size === 0) channels.end.unsubscribe(onEnd);
}

/** @type {typeof import('../../types/otel.js').instrument} */
function instrument() {
  if (users + spans.size === 0) channels.end.subscribe(onEnd);
  if (users++ === 0) {
    channels.start.subscribe(onStart);
    channels.refuse.subscribe(onRefuse);
    tracing.around = around;
  }
  let isUndone = false;
  return function undo() {
    if (isUndone) return;
    isUndone = true;
    if (--users > 0) return;
    channels.start.unsubscribe(onStart);
    channels.refuse.unsubscribe(onRefuse);
    tracing.around = undefined;
    // The calls under way still end their spans.
    if (spans.size === 0) channels.end.unsubscribe(onEnd);
  };
}

module.exports = { instrument };
