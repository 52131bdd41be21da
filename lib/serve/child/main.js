'use strict';

// The entry file of an instance.

const { close } = require('../../calls/ledger.js');
const { JOIN_INSTANCES, read } = require('../../express/metrics.js');
const { setTimeout } = require('../../timers.js');
const { SETUP, packError } = require('../protocol.js');
const { NO_SAMPLES } = require('../readings.js');
const { App } = require('./app.js');
const { Traffic } = require('./traffic.js');
const { watchParent } = require('./watchdog.js');

/** @import { Socket } from 'node:net' */
/** @import { Setup, ToInstance, ToParent } from '../protocol.js' */
/** @import { Overview } from '../readings.js' */

/** The milliseconds for which the news of closed connections is gathered. */
const REPORT_AFTER = 20;

/** @type {Setup} */
const setup = JSON.parse(process.env[SETUP] ?? '');
delete process.env[SETUP];

const traffic = new Traffic(reportOpenSoon);
const app = new App(setup, leave);

let readTasks = () => read(NO_SAMPLES);
/** @type {Map<number, (overview: Overview) => void>} */
const scrapes = new Map();
let lastScrape = 0;
let isReportDue = false;
let isReady = false;
let wantsToLeave = false;
let hadSigterm = false;
let drainTimeout = Infinity;

/** @param {ToParent} message */
function send(message) {
  // Without a parent, this process is about to exit.
  if (process.connected) process.send?.(message, undefined, undefined, () => {});
}

function sendReading() {
  const { open: connections, requests } = traffic;
  send({ nexus: 'reading', reading: { ...readTasks(), connections, requests } });
}

function reportOpenSoon() {
  if (isReportDue) return;
  isReportDue = true;
  setTimeout(() => {
    isReportDue = false;
    send({ nexus: 'open', open: traffic.open });
  }, REPORT_AFTER).unref();
}

/** Only the parent knows which connections are on their way here, so it has to start the drain. */
function leave() {
  wantsToLeave = true;
  if (isReady) send({ nexus: 'leave' });
  return traffic.drained;
}

function onSigterm() {
  hadSigterm = true;
  leave();
}

/**
 * @param {number} id
 * @param {Socket} socket
 */
function accept(id, socket) {
  traffic.add(socket);
  send({ nexus: 'accepted', id, open: traffic.open });
  // As on the sockets that an `http.Server` accepts itself.
  socket.allowHalfOpen = true;
  app.server?.emit('connection', socket);
}

/** Lets tasks finish, and the app clean up as it would when it runs alone. */
async function finish() {
  // A task that outlives its request, such as an unread generator, must leave time for the cleanup.
  await close({ timeout: drainTimeout / 2 });
  process.off('SIGTERM', onSigterm);
  if (process.listenerCount('SIGTERM') === 0) process.exit();
  process.channel?.unref();
  if (!hadSigterm) process.emit('SIGTERM', 'SIGTERM');
}

/**
 * @param {ToInstance} message
 * @param {unknown} socket
 */
function obey(message, socket) {
  switch (message?.nexus) {
    case 'connection':
      return accept(message.id, /** @type {Socket} */ (socket));
    case 'check':
      return send({ nexus: 'checked', id: message.id });
    case 'read':
      return sendReading();
    case 'overview':
      scrapes.get(message.id)?.(message.overview);
      return void scrapes.delete(message.id);
    case 'drain':
      if (message.timeout !== null) setTimeout(() => process.exit(), message.timeout).unref();
      drainTimeout = message.timeout ?? Infinity;
      if (message.isFinal) traffic.closeIdle();
      return traffic.drain();
  }
}

/** @param {typeof readTasks} readWithDelay */
function joinInstances(readWithDelay) {
  readTasks = readWithDelay;
  return () =>
    new Promise((resolve) => {
      scrapes.set(++lastScrape, resolve);
      send({ nexus: 'gather', id: lastScrape });
    });
}

/**
 * The parent ends the process once it has the error.
 * @param {unknown} error
 */
function fail(error) {
  send({ nexus: 'failed', error: packError(error) });
}

/** @param {Error} error */
function failUnlessHandled(error) {
  if (process.listenerCount('uncaughtException') === 1) fail(error);
}

watchParent(setup.parent);
Object.defineProperty(process, JOIN_INSTANCES, { value: joinInstances });
process.on('message', obey);
process.on('exit', sendReading);
// A terminal sends these to the whole process group. What follows is for the parent to say.
for (const signal of ['SIGINT', 'SIGHUP']) process.on(signal, () => {});
process.on('SIGTERM', onSigterm);
// The usual way for a cluster worker to retire. The original would leave this one alive but deaf.
const worker = Reflect.get(require('node:cluster'), 'worker');
worker.disconnect = () => {
  leave();
  return worker;
};
traffic.drained.then(finish);

process.on('uncaughtException', failUnlessHandled);
app.load().then(() => {
  // One more turn of the loop, for the errors that the app's first callbacks throw.
  setTimeout(() => {
    process.off('uncaughtException', failUnlessHandled);
    isReady = true;
    send({ nexus: 'ready' });
    if (wantsToLeave) leave();
  }, 1);
}, fail);
