'use strict';

const { close } = require('../../calls/ledger.js');
const { stats } = require('../../calls/stats.js');
const { now, setTimeout } = require('../../timers.js');

/** @import { Drain } from '../protocol.js' */
/** @import { Connections } from './connections.js' */
/** @import { Parent } from './parent.js' */

/** The most milliseconds for which tasks hold back the listeners of an app with open streams. */
const TASK_WAIT = 2000;
/** The milliseconds that listeners get if requests used up the timeout. The parent kills at 500. */
const LAST_CHANCE = 250;

/** @type {NodeJS.Signals[]} */
const STOP_SIGNALS = ['SIGTERM', 'SIGINT'];

/**
 * Many packages depend on signal-exit. Its listeners only stand in for the default action, and do
 * nothing while ours are there. Versions 3 and 4 publish their count in these places.
 */
function signalExitListeners() {
  const emitters = [
    Reflect.get(process, '__signal_exit_emitter__'),
    Reflect.get(globalThis, Symbol.for('signal-exit emitter')),
  ];
  return emitters.reduce((sum, emitter) => sum + (emitter?.count ?? 0), 0);
}

/** @param {number} timeout */
async function waitForTasks(timeout) {
  for (const deadline = now() + timeout; now() < deadline; ) {
    const { running, queued } = stats();
    if (running + queued === 0) return;
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

/** Ends an instance: first its requests, then its tasks, then the app's own signal listeners. */
class Shutdown {
  #parent;
  #connections;
  /** @type {Drain} */
  #drain = { timeout: null, isFinal: false };
  #wantsToRetire = false;
  /** Whether a signal from outside has reached the app's listeners. */
  #appHadSignal = false;
  #isAppInCharge = false;

  /**
   * @param {Parent} parent
   * @param {Connections} connections
   */
  constructor(parent, connections) {
    this.#parent = parent;
    this.#connections = connections;
    // A terminal sends its signals to the whole process group. What follows is the parent's choice.
    process.on('SIGHUP', () => {});
    // Ours come first, so that the app's `once` listeners are still there to be counted.
    for (const signal of STOP_SIGNALS) process.prependListener(signal, this.#onSignal);
    parent.on('drain', (drain) => this.#begin(drain));
    connections.requestsEnded.then(() => this.#finish());
  }

  /**
   * Asks for a drain. Only the parent knows which connections are on their way here, so it has to
   * start it.
   * @returns {Promise<void>} Resolves once the ordinary requests have ended.
   */
  retire() {
    if (!this.#wantsToRetire) this.#parent.send({ nexus: 'retire' });
    this.#wantsToRetire = true;
    return this.#connections.requestsEnded;
  }

  /** @param {NodeJS.Signals} signal */
  #onSignal = (signal) => {
    // An app that has cleaned up may remove its listener and raise the signal again, to exit.
    this.#appHadSignal = this.#appListensFor(signal);
    if (signal === 'SIGTERM') this.retire();
  };

  /** @param {NodeJS.Signals} signal */
  #appListensFor(signal) {
    const others = process.listeners(signal).filter((listener) => listener !== this.#onSignal);
    return others.length > signalExitListeners();
  }

  /** Whether the app is stopping already, so that a second signal would repeat its cleanup. */
  #isAppStopping() {
    return this.#appHadSignal && (this.#wantsToRetire || this.#drain.isFinal);
  }

  /** The signal that the app has yet to get, if it listens for one. */
  #signalForApp() {
    if (this.#isAppStopping()) return undefined;
    /** @type {NodeJS.Signals[]} */
    const choices = [this.#drain.signal ?? 'SIGTERM', 'SIGTERM'];
    return choices.find((signal) => this.#appListensFor(signal));
  }

  /** @param {Drain} drain */
  #begin(drain) {
    this.#drain = drain;
    const connections = this.#connections;
    if (drain.isFinal) connections.closeIdle();
    if (drain.timeout !== null) {
      // A long keep-alive timeout must not use up the time that the app needs to clean up.
      setTimeout(() => connections.closeIdle(), drain.timeout / 2).unref();
      setTimeout(() => this.#onDeadline(), drain.timeout).unref();
    }
    connections.drain();
  }

  async #finish() {
    const connections = this.#connections;
    const timeout = this.#drain.timeout ?? Infinity;
    // If the app has no listener that could close its streams, they get their time to end.
    if (!this.#signalForApp() && !this.#isAppStopping()) await connections.allClosed;
    // A task that outlives its request, such as an unread generator, must leave time for the cleanup.
    if (connections.open === 0) await close({ timeout: timeout / 2 });
    // A task may be feeding a stream, so it is neither waited for in full nor aborted.
    else await waitForTasks(Math.min(timeout / 4, TASK_WAIT));
    this.#leaveToApp();
  }

  /** Exits, unless the app has a listener. Then it is left to exit as it does under plain Node. */
  #leaveToApp() {
    if (this.#isAppInCharge) return;
    this.#isAppInCharge = true;
    const signal = this.#signalForApp();
    if (!signal && !this.#isAppStopping()) process.exit();
    for (const each of STOP_SIGNALS) process.off(each, this.#onSignal);
    process.channel?.unref();
    this.#connections.closeIdle();
    // What a listener throws is an uncaught exception, as it is after a real signal.
    if (signal) process.nextTick(() => process.emit(signal, signal));
  }

  #onDeadline() {
    if (this.#isAppInCharge || !this.#signalForApp()) process.exit();
    setTimeout(() => process.exit(), LAST_CHANCE).unref();
    this.#leaveToApp();
  }
}

module.exports = { Shutdown };
