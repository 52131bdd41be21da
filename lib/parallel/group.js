'use strict';

// Tasks that are started together and cancelled together.

const { readControl, throwIfAborted } = require('../calls/control.js');
const { unwatch, watch } = require('../calls/signals.js');
const { start } = require('../workers/work.js');

/** @import { CallOptions } from '../../index.js' */
/** @import { Request } from '../workers/work.js' */
/** @typedef {(request: Request, args: unknown[], timeout?: number) => Promise<any>} Launch */

/**
 * Settles as `body` does, or as soon as the caller's signal fires. Either way, it then aborts the
 * tasks that `body` launched and that are still going.
 * @template T
 * @param {CallOptions} options
 * @param {(launch: Launch, timeout: number) => Promise<T>} body
 * @returns {Promise<T>}
 */
async function inGroup(options, body) {
  const control = readControl(options);
  throwIfAborted(control);
  const controller = new AbortController();
  let unsettled = 0;
  const settled = () => unsettled--;

  /** @type {Launch} */
  const launch = (request, args, timeout = control.timeout) => {
    const result = start(request, args, { signals: [controller.signal], timeout });
    unsettled++;
    result.then(settled, settled);
    return result;
  };

  const watcher = { abort: (/** @type {unknown} */ _reason) => {} };
  try {
    return await new Promise((resolve, reject) => {
      watcher.abort = (reason) => {
        reject(reason);
        controller.abort(reason);
      };
      for (const signal of control.signals) watch(signal, watcher);
      body(launch, control.timeout).then(resolve, reject);
    });
  } finally {
    for (const signal of control.signals) unwatch(signal, watcher);
    if (unsettled > 0) controller.abort();
  }
}

module.exports = { inGroup };
