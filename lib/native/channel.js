'use strict';

// This environment's way to Rust's threads and back, which tasks, pipelines and sockets share.
// `native/binding/src/completion/README.md` has the protocol.

const { settings } = require('../config.js');
const { setImmediate } = require('../timers.js');
const { addon } = require('./addon.js');
const { leaveQuota, shareQuota, threadCount } = require('./threads.js');

/** @import { Settings } from '../config.js' */

/**
 * Takes an event, and tells whether the id was its own.
 * @typedef {(id: number, state: number, value: any, waited: number, ran: number) => boolean} Receiver
 */

/** The most results that one turn of the event loop takes in. */
const BATCH = 256;
/** An event is the numbers `id, state, waited, ran`. */
const ROW = 4;
const STARTED = 0;
const SUCCEEDED = 1;
const PROGRESSED = 3;

const rows = new Float64Array(BATCH * ROW);

// Made at load: its callbacks keep the async context in which it is made, and that must not be
// some request's.
const dispatcher = new addon.Dispatcher(drain);

/** @type {Receiver[]} */
const receivers = [];
/** @type {{ settings: Settings, threads: number } | undefined} */
let started;
let holds = 0;

function drain() {
  const values = dispatcher.drain(rows);
  if (values.length === 0) return;
  // No wake-up comes until a drain finds nothing. Coming back by `setImmediate` lets sockets and
  // timers run between batches, however fast results arrive.
  setImmediate(drain);
  for (let index = 0, row = 0; index < values.length; index++, row += ROW) {
    for (const receiver of receivers) {
      if (receiver(rows[row], rows[row + 1], values[index], rows[row + 2], rows[row + 3])) break;
    }
  }
}

/** @param {Receiver} receiver It must not throw. */
function receive(receiver) {
  receivers.push(receiver);
}

/**
 * The process stays alive until each `true` has had its `false`.
 * @param {boolean} alive
 */
function keepAlive(alive) {
  holds += alive ? 1 : -1;
  if (holds === (alive ? 1 : 0)) dispatcher.keepAlive(alive);
}

/** Starts the threads if need be, or changes them after `configure`. Gives any failure. */
function startThreads() {
  if (started?.settings === settings()) return null;
  if (!started) shareQuota(dispatcher, settings);
  const wanted = { settings: settings(), threads: threadCount() };
  const failure = dispatcher.start(wanted.threads, wanted.settings.priority);
  if (!failure) started = wanted;
  return failure;
}

function startedThreads() {
  return started?.threads ?? 0;
}

function stopThreads() {
  dispatcher.stop();
  leaveQuota(dispatcher);
  started = undefined;
}

module.exports = {
  PROGRESSED,
  STARTED,
  SUCCEEDED,
  dispatcher,
  keepAlive,
  receive,
  startThreads,
  startedThreads,
  stopThreads,
};
