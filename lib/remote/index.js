'use strict';

// `nexus-parallel/bullmq`: the calls of the main entry, run by `nexus worker` on other machines.

const { readCloseTimeout } = require('../calls/closing.js');
const { checkInteger, checkOptions } = require('../checks.js');
const { invalidArgument, misuse } = require('../errors.js');
const { MAX_DELAY } = require('../timers.js');
const { BUILT_INS } = require('./built-ins.js');
const { Client } = require('./client.js');
const { checkModuleName, isExportName } = require('./names.js');
const { UNREACHABLE_AFTER, checkQueue, endpointFrom } = require('./endpoint.js');

/** @import * as Public from '../../types/bullmq.js' */
/** @import { CallOptions } from '../../index.js' */

/**
 * @param {Client} client
 * @param {{ module: string, task: string }} target
 * @param {CallOptions} options
 */
function taskOf(client, target, options) {
  /** @param {unknown[]} args */
  const task = (...args) => client.call(target, args, options);
  /** @param {CallOptions} given */
  task.with = (given) =>
    taskOf(client, target, { ...options, ...checkOptions(given, ['signal', 'timeout']) });
  return Object.defineProperty(task, 'name', { value: target.task });
}

/**
 * @param {Client} client
 * @param {string} module
 * @returns {any}
 */
function moduleOf(client, module) {
  /** @type {Map<string, Function>} */
  const tasks = new Map();
  return new Proxy(/** @type {any} */ ({}), {
    get(target, task) {
      if (!isExportName(task)) return target[task];
      if (!tasks.has(task)) tasks.set(task, taskOf(client, { module, task }, {}));
      return tasks.get(task);
    },
  });
}

/**
 * @param {Client} client
 * @param {keyof BUILT_INS} task
 * @returns {any}
 */
function builtIn(client, task) {
  const count = BUILT_INS[task];
  return async (/** @type {any[]} */ ...args) => {
    if (typeof args[count + 1] === 'function') {
      throw invalidArgument('The last argument', 'options, not a callback', args[count + 1]);
    }
    const { signal, timeout, ...options } = checkOptions(args[count]);
    const leading = Array.from({ length: count }, (_, index) => args[index]);
    return client.call({ task }, [...leading, options], { signal, timeout });
  };
}

/** @type {typeof Public.connect} */
function connect(options) {
  if (typeof options === 'string') {
    // It is likely a URL, which the usual message would show with its password.
    const message = 'connect takes an object, such as { connection: url, queue }';
    throw misuse(message);
  }
  const given = checkOptions(options, ['connection', 'queue', 'unreachableAfter']);
  const queue = checkQueue('queue', given.queue);
  const unreachableAfter = given.unreachableAfter ?? UNREACHABLE_AFTER;
  checkInteger('unreachableAfter', unreachableAfter, 500, MAX_DELAY);
  const client = new Client(endpointFrom('connection', given.connection), queue, unreachableAfter);
  return {
    offload: (name) => moduleOf(client, checkModuleName(name)),
    hash: builtIn(client, 'hash'),
    transcode: builtIn(client, 'transcode'),
    image: {
      metadata: builtIn(client, 'image.metadata'),
      resize: builtIn(client, 'image.resize'),
    },
    qrcode: {
      toBuffer: builtIn(client, 'qrcode.toBuffer'),
      toDataURL: builtIn(client, 'qrcode.toDataURL'),
      toString: builtIn(client, 'qrcode.toString'),
    },
    async close(closeOptions) {
      await client.close(readCloseTimeout(closeOptions));
    },
  };
}

module.exports = { connect };
