'use strict';

// A worker's connection to the main thread.

const { getEnvironmentData, receiveMessageOnPort, workerData } = require('node:worker_threads');
const { recycle } = require('../../values/bytes.js');
const { Outbox } = require('../shared/outbox.js');
const { COMMAND, Cell, Report, cellsOf } = require('../shared/protocol.js');
const { ReplySlot } = require('../shared/reply-slot.js');

/** @import { Parcel } from '../../values/tags.js' */
/** @import { Command, Setup } from '../shared/protocol.js' */

/** @type {Setup} */
const setup = workerData.nexusParallel;
/** Set under the `nexus` command. */
const command = /** @type {{ preload: string } | undefined} */ (getEnvironmentData(COMMAND));
const cells = cellsOf(setup.cells, setup.slot);
const outbox = new Outbox(setup.overflow, setup.outbox);
const replySlot = new ReplySlot(setup.replySlot);

/** @type {Map<Command['type'], (command: any) => void>} */
const handlers = new Map();
let mailRead = 0;

/**
 * @template {Command['type']} Type
 * @param {Type} type
 * @param {(command: Command & { type: Type }) => void} handler It may be called from inside a task,
 *   so it must not run the user's code, other than the listeners of a signal.
 */
function onCommand(type, handler) {
  handlers.set(type, handler);
}

/** @param {Command} command */
function obey(command) {
  // A reply in shared memory is older than any command on the port.
  collectReply();
  handlers.get(command.type)?.(command);
}

/** Starts to obey commands. Those that came earlier have been kept. */
function listen() {
  setup.commands.on('message', obey);
}

/** Lets a reply come through shared memory. `collectReply` has to follow before the worker sleeps. */
function expectReply() {
  replySlot.open(mailRead);
}

function collectReply() {
  const reply = replySlot.close();
  if (reply) handlers.get('reply')?.(reply);
}

/** Whether a command may have come since `readMail` last looked. */
function hasMail() {
  return replySlot.isFilled || Atomics.load(cells, Cell.MAIL) !== mailRead;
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

/** These reports can wait the millisecond for which a busy main thread dozes. */
/** @type {number[]} */
const PATIENT = [Report.RETURNED, Report.CHANNEL_OPEN, Report.MESSAGE];

/** Makes the main thread look at the outbox and the queue. */
function ring(isUrgent = true) {
  if (outbox.needsDoorbell(isUrgent)) setup.commands.postMessage(0);
}

/**
 * @param {number} report A `Report`, which also explains the figures.
 * @param {number} id
 * @param {Parcel} [parcel]
 */
function send(report, id, parcel, first = 0, second = 0, third = 0) {
  outbox.write(report, id, parcel, first, second, third);
  if (parcel) recycle(parcel);
  ring(!PATIENT.includes(report));
}

/** Makes sure that no report is left waiting for company. */
function flush() {
  if (outbox.hasUnannounced) ring();
}

module.exports = {
  cells,
  collectReply,
  command,
  expectReply,
  flush,
  hasMail,
  listen,
  onCommand,
  readMail,
  ring,
  send,
  setup,
};
