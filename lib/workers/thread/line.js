'use strict';

// A worker's connection to the main thread.

const { getEnvironmentData, receiveMessageOnPort, workerData } = require('node:worker_threads');
const { recycle } = require('../../values/bytes.js');
const { Outbox } = require('../shared/outbox.js');
const { COMMAND, Cell, Report } = require('../shared/protocol.js');

/** @import { Parcel } from '../../values/tags.js' */
/** @import { Command, Setup } from '../shared/protocol.js' */

/** @type {Setup} */
const setup = workerData.nexusParallel;
/** Set under the `nexus` command. */
const command = /** @type {{ preload: string } | undefined} */ (getEnvironmentData(COMMAND));
const cells = new Int32Array(setup.cells, setup.number * Cell.COUNT * 4, Cell.COUNT);
const outbox = new Outbox(setup.overflow, setup.outbox);

/** @type {(command: Command) => void} */
let obey = () => {};
let mailRead = 0;

/** @param {typeof obey} handler It may be called from inside a task, so it must not start one. */
function listen(handler) {
  obey = handler;
  setup.commands.on('message', handler);
}

/** Obeys the commands that have come, without waiting for the event loop. */
function readMail() {
  const sent = Atomics.load(cells, Cell.MAIL);
  if (sent === mailRead) return;
  mailRead = sent;
  for (
    let mail = receiveMessageOnPort(setup.commands);
    mail;
    mail = receiveMessageOnPort(setup.commands)
  ) {
    obey(mail.message);
  }
}

/** Makes the main thread look at the outbox and the queue. */
function ring(isUrgent = true) {
  if (outbox.needsDoorbell(isUrgent)) setup.commands.postMessage(0);
}

/**
 * @param {number} report
 * @param {number} id
 * @param {Parcel} [parcel]
 */
function send(report, id, parcel, startedAt = 0, ran = 0) {
  outbox.write(report, id, parcel, startedAt, ran);
  if (parcel) recycle(parcel);
  ring(report !== Report.RETURNED);
}

/** Makes sure that no report is left waiting for company. */
function flush() {
  if (outbox.hasUnannounced) ring();
}

module.exports = { cells, command, flush, listen, readMail, ring, send, setup };
