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

/**
 * Calls an export.
 * @param {string} file
 * @param {string} name
 * @param {string} args
 * @returns {Promise<Buffer>} The reply.
 */
async function run(file, name, args) {
  try {
    const key = `${file}\n${name}`;
    const fn = loaded.get(key) ?? (await loadExport(file, name));
    loaded.set(key, fn);
    const result = await fn(...unpackArguments(args));
    if (!isGenerator(result)) return writeReply(true, result);
    const message = `${name} gives a generator, which cannot cross between machines. Return an array`;
    throw new NexusError('ERR_NEXUS_UNCLONEABLE', message);
  } catch (error) {
    return writeReply(false, error);
  }
}

module.exports = { check, run };
