'use strict';

// Takes a trace context to a worker as plain data, and makes it the active one there.

const { AsyncLocalStorage } = require('node:async_hooks');
const { isMainThread } = require('node:worker_threads');
const { api } = require('./api.js');

/** @import { Context, ContextManager } from '@opentelemetry/api' */
/** @typedef {ReturnType<typeof pack>} Carrier */

/**
 * A worker has no context manager unless the app starts its SDK there too. This one gives the API
 * what it needs for that case, without making an SDK package a dependency.
 * @implements {ContextManager}
 */
class WorkerContextManager {
  /** @type {AsyncLocalStorage<Context>} */
  #storage = new AsyncLocalStorage();

  active() {
    return this.#storage.getStore() ?? api.ROOT_CONTEXT;
  }

  /** @type {ContextManager['with']} */
  with(context, fn, self, ...args) {
    return this.#storage.run(context, () => fn.apply(self, args));
  }

  /** @type {ContextManager['bind']} */
  bind(context, target) {
    if (typeof target !== 'function') return target;
    const storage = this.#storage;
    return new Proxy(target, {
      apply: (fn, self, args) => storage.run(context, () => Reflect.apply(fn, self, args)),
    });
  }

  enable() {
    return this;
  }

  disable() {
    this.#storage.disable();
    return this;
  }
}

/** @param {Context} context */
function pack(context) {
  const {
    traceId = '',
    spanId = '',
    traceFlags = 0,
    traceState,
  } = api.trace.getSpanContext(context) ?? {};
  const entries = api.propagation.getBaggage(context)?.getAllEntries();
  return {
    span: { traceId, spanId, traceFlags },
    traceState: traceState?.serialize(),
    baggage: entries?.map(([key, { value }]) => [key, { value }]),
  };
}

/** @param {Carrier} carrier */
function unpack({ span, traceState, baggage }) {
  const state = traceState === undefined ? undefined : api.createTraceState(traceState);
  const context = api.trace.setSpanContext(api.ROOT_CONTEXT, { ...span, traceState: state });
  if (!baggage) return context;
  return api.propagation.setBaggage(
    context,
    api.propagation.createBaggage(Object.fromEntries(baggage)),
  );
}

/**
 * It has the form of `AsyncLocalStorage#run`, and so stands among a call's stores.
 * @param {Carrier} carrier
 * @param {(...args: any[]) => unknown} fn
 * @param {...unknown} args
 */
function run(carrier, fn, ...args) {
  // A call that stays on its thread has the live span already.
  if (api.trace.getActiveSpan()?.spanContext().spanId === carrier.span.spanId) return fn(...args);
  const context = unpack(carrier);
  const hasManager = api.context.with(context, () => api.context.active() === context);
  if (!hasManager && !isMainThread) api.context.setGlobalContextManager(new WorkerContextManager());
  return api.context.with(context, fn, undefined, ...args);
}

module.exports = { pack, run };
