'use strict';

// Calls that run on the thread that makes them. That is every call in `sameThread` mode, and a call
// that a task makes, which could deadlock if it waited for another worker.

const { AsyncResource } = require('node:async_hooks');
const { parentScope, throwIfAborted, timeoutError } = require('../calls/control.js');
const { Executor } = require('../calls/executor.js');
const { Ledger, unlimited } = require('../calls/ledger.js');
const { now } = require('../timers.js');
const { decode } = require('../values/decoder.js');
const { encode } = require('../values/encoder.js');
const { isPoolWorker } = require('./pool.js');
const { decodeCall, encodeCall } = require('./shared/arguments.js');
const { Job } = require('./shared/job.js');
const { loadFile } = require('./shared/load-file.js');
const { moduleExport } = require('./shared/module-export.js');
const { Report } = require('./shared/protocol.js');
const { TaskCall } = require('./task-call.js');
const { takeOver } = require('./transfer.js');

/** @import { Control } from '../calls/control.js' */
/** @import { Source } from '../capture/recipes.js' */
/** @import { Linker } from '../values/encoder.js' */
/** @import { Stores } from './shared/arguments.js' */
/** @import { TaskChannel } from './thread/channel.js' */
/** @import { Request } from './work.js' */

/**
 * Links classes and symbols to themselves, since a copy stays on this thread.
 * @implements {Linker}
 */
class IdentityLinker {
  /** @type {unknown[]} */
  table = [];

  /**
   * @param {unknown} value
   * @returns {[number]}
   */
  link(value) {
    return [this.table.push(value) - 1];
  }

  /** @type {typeof import('../capture/opaque.js').isOpaque} */
  isOpaque(type, instance) {
    return require('../capture/opaque.js').isOpaque(type, instance);
  }
}

/**
 * The copy that a value would be after crossing to another thread.
 * @param {unknown} value
 * @param {string} name What an error calls it.
 */
function copy(value, name) {
  const linker = new IdentityLinker();
  return decode(encode(value, name, linker), linker.table);
}

/**
 * @param {Source} source
 * @returns {Promise<Function>}
 */
async function functionOf(source) {
  if ('fn' in source) return source.fn;
  if (isPoolWorker) return require('./thread/modules.js').loadExport(source.file, source.name);
  return moduleExport((await loadFile(source.file)).exports, source.file, source.name);
}

class LocalJob extends Job {
  startedAt = 0;
  /** @type {((value: unknown) => void) | undefined} */
  onMessage;
  /** The job that was running when this one was called. It may know of an abort first. */
  #outer = parentScope.getStore();

  /** @param {LocalCall} call */
  constructor(call) {
    super();
    this.call = call;
  }

  /** @returns {unknown} The job that the worker claimed, on whose behalf this one runs. */
  get root() {
    return /** @type {any} */ (this.#outer)?.root;
  }

  poll() {
    if (this.#outer instanceof Job) this.#outer.poll();
    // No timer can fire while the task runs, since they share a thread.
    const { timeout } = this.call.control;
    if (timeout !== Infinity && this.startedAt > 0 && now() - this.startedAt > timeout)
      this.call.abort(timeoutError(timeout));
  }

  /** @type {Job['report']} */
  report(kind, value) {
    if (kind === Report.STREAMING) this.call.openStream();
    else this.call.stream?.push(this.#handOver(value, 'item'));
  }

  /** @type {Job['conclude']} */
  conclude(succeeded, outcome) {
    const { call } = this;
    const endedAt = now();
    const startedAt = this.startedAt || endedAt;
    const times = /** @type {const} */ ([startedAt - call.submittedAt, endedAt - startedAt]);
    call.releasePermit();
    this.poll();
    try {
      // An error stays itself, so that a debugger and a test's `instanceof` see the original.
      call.finished(succeeded, succeeded ? this.#handOver(outcome, 'result') : outcome, ...times);
    } catch (error) {
      call.finished(false, error, ...times);
    }
  }

  /**
   * The result of a nested call stays on its worker, and needs no copy.
   * @param {unknown} value
   * @param {string} name
   */
  #handOver(value, name) {
    return this.call.isNested ? value : copy(value, name);
  }

  /**
   * @param {(value: any) => void} onMessage
   * @returns {TaskChannel}
   */
  openChannel(onMessage) {
    const { call } = this;
    const resource = new AsyncResource('NexusMessage');
    this.expectNotices();
    this.onMessage = (value) => resource.runInAsyncScope(onMessage, undefined, value);
    call.request.channel?.open();
    return {
      send(value) {
        const message = copy(value, 'message');
        call.inCaller(() => call.request.channel?.onMessage(message));
      },
      detach() {},
      linker: new IdentityLinker(),
      findChange: () => undefined,
    };
  }
}

class LocalCall extends TaskCall {
  isNested = false;
  /** @type {{ args: any[], stores: Stores }} */
  input = { args: [], stores: [] };
  #job = new LocalJob(this);
  /** The call may be dispatched by the end of another, whose async context must not reach it. */
  #context = new AsyncResource('NexusCall');

  dispatch() {
    this.#context.runInAsyncScope(this.#run, this);
  }

  async #run() {
    const job = this.#job;
    try {
      // As on a worker, the task never starts before the call returns.
      const fn = await functionOf(this.request.work.source);
      if (job.isAborted || this.isWarmUp) return job.finish(!job.isAborted, undefined);
      job.startedAt = now();
      if (this.timed) this.started();
      job.invoke(fn, this.input, this.request.isChunk === true);
    } catch (error) {
      job.finish(false, error);
    }
  }

  /**
   * Runs a listener of the caller's soon, and aborts the call if it throws.
   * @param {() => void} listener
   */
  inCaller(listener) {
    Promise.resolve()
      .then(() => this.#context.runInAsyncScope(listener))
      .catch((error) => this.abort(error));
  }

  /** @param {unknown} reason */
  interrupt(reason) {
    this.#job.abort(reason);
  }

  /** @param {number} items */
  credit(items) {
    this.#job.addCredit(items);
  }

  /** @param {unknown} value */
  post(value) {
    const job = this.#job;
    Promise.resolve(copy(value, 'message'))
      .then((message) => job.onMessage?.(message))
      .catch((error) => job.finish(false, error));
  }

  /** @param {unknown} reason */
  notify(reason) {
    this.#job.notify(reason);
  }
}

/**
 * @param {Ledger} ledger
 * @returns {Executor<LocalCall>}
 */
function localExecutor(ledger) {
  /** @type {Executor<LocalCall>} */
  const executor = new Executor(ledger, {
    capacity: () => Number.MAX_SAFE_INTEGER,
    load() {
      const running = executor.calls.size - executor.held;
      return { threads: 0, running, queued: 0, longestWait: 0 };
    },
    cancel: (call, reason) => call.cancel(reason),
  });
  return executor;
}

/** No pool's limits or stats apply to a nested call. */
const nested = localExecutor(new Ledger(unlimited, undefined, null));
/** @type {WeakMap<Ledger, Executor<LocalCall>>} */
const executors = new WeakMap();

/**
 * @param {Ledger} ledger That of the call's pool.
 * @param {Request} request
 * @param {readonly unknown[]} args
 * @param {Control} control
 * @returns {Promise<unknown>}
 */
function submitHere(ledger, request, args, control) {
  return new Promise((resolve, reject) => {
    throwIfAborted(control);
    const isNested = isPoolWorker || control.caller instanceof LocalCall;
    if (!isNested && !executors.has(ledger)) executors.set(ledger, localExecutor(ledger));
    const executor = (!isNested && executors.get(ledger)) || nested;
    const linker = new IdentityLinker();
    const parcel = encodeCall(args, linker, request.moved);
    const own = isNested ? { ...request, semaphore: undefined } : request;
    const call = new LocalCall(executor, own, control, parcel.size, resolve, reject);
    try {
      if (request.moved) takeOver(parcel, request.moved);
      call.input = decodeCall(parcel, linker.table);
    } catch (error) {
      return call.settle(false, error);
    }
    call.isNested = isNested;
    call.begin();
  });
}

module.exports = { IdentityLinker, LocalJob, copy, submitHere };
