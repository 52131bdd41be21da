'use strict';

// Serves one worker's calls through handles, and keeps the targets of the handles that it holds.

const { parentScope } = require('../../calls/control.js');
const { settings } = require('../../config.js');
const { pack } = require('../delivery.js');
const { withStores } = require('../shared/arguments.js');
const { Reply, Report } = require('../shared/protocol.js');
const { decodeRequest } = require('./request.js');
const { anchorOf, callTarget, isLazy } = require('./targets.js');

/** @import { Anchor } from '../../values/handles.js' */
/** @import { Portable } from '../../values/tags.js' */
/** @import { Stores } from '../shared/arguments.js' */
/** @import { WorkerCall } from '../worker-call.js' */
/** @import { WorkerHandle } from '../worker-handle.js' */

/** The scope in which the main thread's function runs. It passes the task's signal on. */
class MainScope {
  /** @param {WorkerCall | undefined} call */
  constructor(call) {
    this.call = call;
  }

  get signal() {
    return this.call?.signal;
  }
}

class MainCallServer {
  /** @type {Map<Anchor['id'], { anchor: Anchor, count: number }>} */
  #retained = new Map();
  /** @type {Map<number, (isWanted: boolean) => void>} The lazy results that await the worker's word. */
  #unconfirmed = new Map();
  #worker;

  /** @param {WorkerHandle} worker */
  constructor(worker) {
    this.#worker = worker;
  }

  /** @param {Anchor['id']} id */
  retain(id) {
    const entry = this.#retained.get(id) ?? { anchor: anchorOf(id), count: 0 };
    entry.count++;
    this.#retained.set(id, entry);
  }

  /**
   * @param {number} kind One of the reports from `MAIN_CALL` on, which explain the figures.
   * @param {number} id
   * @param {Portable | undefined} parcel
   * @param {number} first
   * @param {number} second
   */
  receive(kind, id, parcel, first, second) {
    if (kind === Report.MAIN_CALL) {
      this.#serve(this.#worker.findCall(id), /** @type {Portable} */ (parcel), first, second);
    } else if (kind === Report.MAIN_CONFIRM) {
      this.#unconfirmed.get(first)?.(second === 1);
      this.#unconfirmed.delete(first);
    } else if (kind === Report.RETAIN) {
      this.retain(id);
    } else {
      const entry = this.#retained.get(id);
      if (entry && --entry.count === 0) this.#retained.delete(id);
    }
  }

  /**
   * @param {WorkerCall | undefined} call The task's call, unless it has ended.
   * @param {Portable} parcel
   * @param {number} request
   * @param {number} loaded
   */
  #serve(call, parcel, request, loaded) {
    const worker = this.#worker;
    /** @type {(kind: number, value: unknown) => void} */
    const reply = (kind, value) => {
      try {
        const name = kind === Reply.RETURNED ? 'result' : 'the thrown value';
        const closure = kind === Reply.UNSENDABLE ? undefined : call?.closure;
        const { delivery, transfer } = pack(value, name, worker, closure, loaded);
        worker.send({ type: 'reply', request, kind, delivery }, transfer);
      } catch (error) {
        const failure = error instanceof Error ? error : new Error('The result could not be read');
        reply(kind === Reply.RETURNED ? Reply.UNSENDABLE : Reply.THREW, failure);
      }
    };
    /** @param {unknown} result */
    const replyOnceSettled = (result) =>
      Promise.resolve(result).then(
        (value) => reply(Reply.RETURNED, value),
        (error) => reply(Reply.THREW, error),
      );

    try {
      const { id, path, args, stores } = decodeRequest(parcel, call?.closure.table ?? []);
      const inContext = contextOf(call, stores);
      const result = inContext(() => callTarget({ anchor: anchorOf(id), path }, args));
      if (isLazy(result)) {
        this.#unconfirmed.set(request, (isWanted) => {
          if (isWanted) inContext(() => replyOnceSettled(result));
          else reply(Reply.RETURNED, undefined);
        });
        reply(Reply.LAZY, undefined);
      } else if (typeof (/** @type {any} */ (result)?.then) === 'function') {
        replyOnceSettled(result);
      } else {
        reply(Reply.RETURNED, result);
      }
    } catch (error) {
      reply(Reply.THREW, error);
    }
  }
}

/**
 * Runs code in the async context of the task's caller, with the task's own stores on top.
 * @param {WorkerCall | undefined} call
 * @param {unknown[]} values The store of each storage in the `context` setting.
 * @returns {(action: () => unknown) => unknown}
 */
function contextOf(call, values) {
  /** @type {Stores} */
  const stores = [[/** @type {any} */ (parentScope), new MainScope(call)]];
  for (const [index, storage] of settings().context.entries())
    if (values[index] !== undefined) stores.push([storage, values[index]]);
  const context = call?.context;
  return (action) =>
    context
      ? context.runInAsyncScope(withStores, null, stores, action)
      : withStores(stores, action);
}

module.exports = { MainCallServer };
