'use strict';

// The module that a worker process offloads. Values are unpacked and packed here, on the pool's
// thread: an error keeps its classes, and the event loop stays free to renew BullMQ's locks.

const { NexusError } = require('../errors.js');
const { isGenerator } = require('../workers/result.js');
const { loadExport, loadOffloaded } = require('../workers/thread/modules.js');
const { unpackArguments, writeReply } = require('./format.js');

/** @type {Map<string, Function>} */
const loaded = new Map();

/**
 * Loads a module, to see that it can be.
 * @param {string} file
 */
async function check(file) {
  await loadOffloaded(file);
}

/** @param {unknown} error */
const replyWithError = (error) => writeReply(false, error);

/**
 * @param {string} name The export's.
 * @param {unknown} result
 */
function replyWithResult(name, result) {
  if (!isGenerator(result)) return writeReply(true, result);
  const message = `${name} gives a generator, which cannot cross between machines. Return an array`;
  return replyWithError(new NexusError('ERR_NEXUS_UNCLONEABLE', message));
}

/**
 * Calls an export. It makes no promise unless it has to, because a promise costs the thread a turn
 * of its event loop, which is several times the cost of a short task.
 * @param {string} file
 * @param {string} name
 * @param {string} args
 * @returns {Buffer | Promise<Buffer>} The reply.
 */
function run(file, name, args) {
  const key = `${file}\n${name}`;
  const fn = loaded.get(key);
  if (!fn) {
    return loadExport(file, name).then((found) => {
      loaded.set(key, found);
      return run(file, name, args);
    }, replyWithError);
  }
  try {
    const result = fn(...unpackArguments(args));
    if (typeof result?.then !== 'function') return replyWithResult(name, result);
    return Promise.resolve(result).then((value) => replyWithResult(name, value), replyWithError);
  } catch (error) {
    return replyWithError(error);
  }
}

module.exports = { check, run };
