'use strict';

const { threadId } = require('node:worker_threads');
const { checkFunction } = require('../checks.js');
const { EventEmitter } = require('../emitter.js');
const { threadCount } = require('../native/threads.js');
const { setImmediate } = require('../timers.js');
const { requestFor } = require('../workers/index.js');
const { start } = require('../workers/work.js');
const { sources } = require('../capture/recipes.js');

/** @import * as Public from '../../index.js' */

/** @param {unknown} error */
function print(error) {
  console.error(error);
}

/** @type {(task: Task) => void} */
let enqueue;

class Task extends EventEmitter {
  /** @type {Public.Scheduler.TaskStatus} */
  #status = 'created';
  #controller = new AbortController();
  #fn;

  static {
    enqueue = (scheduled) => {
      if (
        scheduled.#status === 'pending' ||
        scheduled.#status === 'active' ||
        scheduled.#status === 'aborted'
      )
        return;
      scheduled.#status = 'pending';
      setImmediate(() => scheduled.#run().catch(print));
    };
  }

  /** @param {() => unknown} fn */
  constructor(fn) {
    super();
    this.#fn = checkFunction('fn', fn);
  }

  get status() {
    return this.#status;
  }

  abort() {
    const isStoppable =
      this.#status === 'active'
        ? sources.has(this.#fn)
        : this.#status === 'created' || this.#status === 'pending';
    if (!isStoppable) return false;
    this.#status = 'aborted';
    this.#controller.abort();
    this.emit('aborted').catch(print);
    return true;
  }

  async #run() {
    const { signal } = this.#controller;
    if (signal.aborted) return;
    this.#status = 'active';
    const fn = this.#fn;
    try {
      await (sources.has(fn)
        ? start(requestFor(fn), [], { signals: [signal], timeout: Infinity })
        : fn());
    } catch (error) {
      if (!signal.aborted) print(error);
    }
    if (signal.aborted) return;
    this.#status = 'finished';
    await this.emit('completed');
  }
}

const Scheduler = Object.freeze({
  Task,
  threadId: String(threadId),
  get concurrency() {
    return threadCount();
  },
  /** @param {Task | (() => unknown)} work */
  schedule(work) {
    enqueue(work instanceof Task ? work : new Task(work));
  },
});

module.exports = { Scheduler };
