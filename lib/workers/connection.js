'use strict';

// The main thread's end of the way to one worker: commands go down a port, and reports come up
// through the outbox.

const { MessageChannel } = require('node:worker_threads');
const { clearTimeout, setImmediate, setTimeout } = require('../timers.js');
const { Outbox, Reader } = require('./shared/outbox.js');
const { Cell } = require('./shared/protocol.js');
const { ReplySlot } = require('./shared/reply-slot.js');
const { spawnWorker } = require('./spawn.js');

/** @import { Command } from './shared/protocol.js' */
/** @import { Spawn } from './spawn.js' */
/** @typedef {Parameters<Outbox['drain']>[1]} Receiver */

/**
 * @typedef {object} Listener
 * @property {Receiver} receive
 * @property {() => void} drained It is called after each batch of reports.
 * @property {() => boolean} isBusy Whether calls wait for a worker.
 * @property {() => boolean} hasWorked Whether the worker has ended a call. Until then, its reports
 *   are no sign of a caller who may soon follow with another.
 * @property {(code: number, failure: unknown) => void} exited It is called after the last report.
 */

/** The most reports that one turn of the event loop takes in. */
const BATCH = 256;
/** The longest that a result waits for company, in milliseconds. */
const DOZE = 1;
/**
 * For this many turns of the event loop after a report, the main thread looks for the next one unasked.
 * A caller often follows a short call with another, and these looks together cost about one doorbell.
 */
const LOOKS = 6;

class Connection {
  #isDraining = false;
  #looksLeft = 0;
  #cells;
  #commands;
  #listener;
  #outbox;
  #replySlot = new ReplySlot();
  #worker;

  /**
   * Starts the worker, or throws.
   * @param {Spawn} spawn
   * @param {Listener} listener
   */
  constructor(spawn, listener) {
    const [commands, overflow] = [new MessageChannel(), new MessageChannel()];
    this.#cells = spawn.cells;
    this.#listener = listener;
    this.#commands = commands.port1;
    this.#outbox = new Outbox(overflow.port1);
    const ends = {
      outbox: this.#outbox.memory,
      replySlot: this.#replySlot.memory,
      commands: commands.port2,
      overflow: overflow.port2,
    };
    this.#worker = spawnWorker(spawn, ends);
    this.threadId = this.#worker.threadId;

    /** @type {unknown} */
    let failure;
    this.#worker.on('error', (error) => {
      failure = error;
    });
    this.#worker.once('exit', (code) => {
      this.#outbox.drain(Infinity, listener.receive);
      clearTimeout(this.#dozeTimer);
      commands.port1.close();
      overflow.port1.close();
      listener.exited(code, failure);
    });
    this.#commands.on('message', this.#drain);
    this.#commands.unref();
    this.#worker.unref();
  }

  /**
   * @param {Command} command
   * @param {any[]} [transfer]
   */
  send(command, transfer) {
    if (command.type === 'reply' && this.#replySlot.offer(command, this.#cells[Cell.MAIL])) return;
    this.#commands.postMessage(command, transfer);
    Atomics.add(this.#cells, Cell.MAIL, 1);
  }

  terminate() {
    this.#worker.terminate();
    this.#worker.unref();
  }

  /** Reads every report now. */
  catchUp() {
    if (this.#outbox.drain(Infinity, this.#listener.receive) > 0) this.#listener.drained();
  }

  #drain = () => {
    if (this.#isDraining) return;
    this.#outbox.announce(Reader.DRAINING);
    const count = this.#outbox.drain(BATCH, this.#listener.receive);
    this.#listener.drained();
    // While results flow and more calls wait, gathering them for a moment saves most doorbells.
    const dozes = count > 0 && this.#listener.isBusy();
    if (dozes) this.#dozeTimer.refresh();
    const expectsMore = count > 0 && !dozes && this.#listener.hasWorked();
    this.#looksLeft = expectsMore ? LOOKS : this.#looksLeft - 1;
    const mayRest = count < BATCH && this.#looksLeft <= 0;
    if (mayRest && this.#outbox.announce(dozes ? Reader.DOZING : Reader.WAITING)) return;
    // Coming back by `setImmediate` lets sockets and timers run between batches.
    this.#isDraining = true;
    setImmediate(() => {
      this.#isDraining = false;
      this.#drain();
    });
  };

  #dozeTimer = setTimeout(this.#drain, DOZE).unref();
}

module.exports = { Connection };
