'use strict';

// One worker, as the main thread sees it: starting it, hearing from it, and ending it.

const { pathToFileURL } = require('node:url');
const { MessageChannel, SHARE_ENV, Worker } = require('node:worker_threads');
const { entryFiles } = require('../capture/files.js');
const { addon } = require('../native/addon.js');
const { clearTimeout, setImmediate, setTimeout } = require('../timers.js');
const { Outbox, Reader } = require('./shared/outbox.js');
const { CLAIMING, Cell, Report, State } = require('./shared/protocol.js');
const { decode } = require('../values/decoder.js');

/** @import { Command, Portable, Setup } from './shared/protocol.js' */

/**
 * @typedef {object} Listener
 * @property {(member: Member, report: number, id: number, parcel: Portable | undefined, startedAt: number, ran: number) => void} report
 * @property {() => void} drained
 * @property {() => boolean} isBusy Whether calls wait for a worker.
 * @property {(member: Member) => number[]} liveTags The tags of its calls that someone still awaits.
 * @property {(member: Member, code: number) => void} exited
 */

const ENTRY = require.resolve('./thread/main.js');
/** The most reports that one turn of the event loop takes in. */
const BATCH = 256;
/** The longest that a result waits for company, in milliseconds. */
const DOZE = 1;
/** How often a retired worker is looked at, in milliseconds. */
const REVIEW_PERIOD = 100;
/** The unanswered pings that make it stuck. At its low priority, a sound one may miss several. */
const MISSED_PINGS = 20;

class Member {
  /** @type {unknown} What it died of. */
  failure;
  /** Whether its end is our doing. */
  isDismissed = false;
  /** Whether it has reported a task's end. */
  hasWorked = false;
  /** @type {Map<number, NodeJS.Timeout | undefined>} Aborted calls that it still runs. */
  #strays = new Map();
  /** Whether one of them has outlived `killAfter`. */
  #isOverdue = false;
  /** @type {NodeJS.Timeout | undefined} */
  #reviewTimer;
  #isDraining = false;
  #listener;
  #worker;
  #commands;
  #overflow;
  #outbox;

  /**
   * @param {Pick<Setup, 'number' | 'threads' | 'niceness' | 'cells' | 'queue'>} place
   * @param {Listener} listener
   */
  constructor(place, listener) {
    const [commands, overflow] = [new MessageChannel(), new MessageChannel()];
    this.number = place.number;
    this.niceness = place.niceness;
    this.cells = new Int32Array(place.cells, place.number * Cell.COUNT * 4, Cell.COUNT).fill(0);
    this.#listener = listener;
    this.#commands = commands.port1;
    this.#overflow = overflow.port1;
    this.#outbox = new Outbox(overflow.port1);

    /** @type {Setup} */
    const setup = {
      ...place,
      maySpin: addon.availableCores() > 1,
      entryFiles: entryFiles(),
      outbox: this.#outbox.memory,
      commands: commands.port2,
      overflow: overflow.port2,
    };
    // Workers inherit Node's flags, and with this one they refuse to start from a file.
    const isEval = process.execArgv.some((flag) => flag.startsWith('--input-type'));
    this.cells[Cell.STATE] = State.STARTING;
    try {
      this.#worker = new Worker(
        isEval ? `import(${JSON.stringify(pathToFileURL(ENTRY))})` : ENTRY,
        {
          eval: isEval,
          name: 'nexus-parallel',
          argv: process.argv.slice(2),
          env: SHARE_ENV,
          workerData: { nexusParallel: setup },
          transferList: [commands.port2, overflow.port2],
        },
      );
    } catch (error) {
      this.cells[Cell.STATE] = State.VACANT;
      throw error;
    }
    /** @type {Promise<void>} */
    this.exited = new Promise((resolve) =>
      this.#worker.once('exit', (code) => resolve(this.#onExit(code))),
    );
    this.#worker.on('error', (error) => {
      this.failure = error;
    });
    this.#commands.on('message', this.#drain);
    this.#commands.unref();
    this.#worker.unref();
  }

  get state() {
    return Atomics.load(this.cells, Cell.STATE);
  }

  get active() {
    return Atomics.load(this.cells, Cell.ACTIVE);
  }

  get isRetired() {
    return this.cells[Cell.RETIRED] === 1;
  }

  /**
   * @param {Command} command
   * @param {any[]} [transfer]
   */
  send(command, transfer) {
    this.#commands.postMessage(command, transfer);
    Atomics.add(this.cells, Cell.MAIL, 1);
  }

  /** @param {boolean} force Makes it take tasks even beyond its share. */
  wake(force) {
    const was = Atomics.compareExchange(this.cells, Cell.STATE, State.ASLEEP, State.AWAKE);
    if (was === State.ASLEEP) this.send({ type: 'wake', force });
  }

  /**
   * Tells a running call to stop, and retires the worker if it does not.
   * @param {number} id
   * @param {Portable} reason
   * @param {number} killAfter
   */
  abort(id, reason, killAfter) {
    if (this.#strays.has(id)) return;
    this.send({ type: 'abort', id, reason });
    const giveUp = () => {
      // Its end may be waiting in the outbox, behind a busy event loop.
      this.#outbox.drain(Infinity, this.#receive);
      if (!this.#strays.has(id)) return this.#drain();
      this.#isOverdue = true;
      this.retire();
    };
    this.#strays.set(
      id,
      killAfter === Infinity ? undefined : setTimeout(giveUp, killAfter).unref(),
    );
  }

  /** Gives it no more tasks, and ends it once that harms no task that someone awaits. */
  retire() {
    Atomics.store(this.cells, Cell.RETIRED, 1);
    if (!this.#reviewTimer) this.#review(-1, 0);
    this.#listener.drained();
  }

  /**
   * @param {number} pongsBefore
   * @param {number} missedBefore
   */
  #review(pongsBefore, missedBefore) {
    // The worker sets CLAIMING before it reads RETIRED, so one of us sees the other's mark.
    const current = Atomics.load(this.cells, Cell.CURRENT);
    const live = this.#listener.liveTags(this);
    const pongs = Atomics.load(this.cells, Cell.PONGS);
    const missed = pongs === pongsBefore && !live.includes(current) ? missedBefore + 1 : 0;
    const isUnwanted = live.length === 0 && (this.#isOverdue || this.#strays.size === 0);
    // Tasks that share a worker with a runaway can never finish.
    const isStuck = this.#isOverdue && this.#strays.size > 0 && missed >= MISSED_PINGS;
    if (current !== CLAIMING && (isUnwanted || isStuck)) {
      this.dismiss();
    } else {
      this.send({ type: 'ping' });
      this.#reviewTimer = setTimeout(() => this.#review(pongs, missed), REVIEW_PERIOD).unref();
    }
  }

  dismiss() {
    this.isDismissed = true;
    Atomics.store(this.cells, Cell.RETIRED, 1);
    this.#worker.terminate();
    return this.exited;
  }

  /** @type {Parameters<Outbox['drain']>[1]} */
  #receive = (report, id, parcel, startedAt, ran) => {
    if (parcel && (report === Report.STDOUT || report === Report.STDERR)) {
      (report === Report.STDOUT ? process.stdout : process.stderr).write(decode(parcel, []));
      return;
    }
    if (report === Report.RETURNED || report === Report.THREW) {
      this.hasWorked = true;
      if (this.#strays.size > 0) {
        clearTimeout(this.#strays.get(id));
        this.#strays.delete(id);
      }
    }
    this.#listener.report(this, report, id, parcel, startedAt, ran);
  };

  #drain = () => {
    if (this.#isDraining) return;
    this.#outbox.announce(Reader.DRAINING);
    const count = this.#outbox.drain(BATCH, this.#receive);
    this.#listener.drained();
    // While results flow and more calls wait, gathering them for a moment saves most doorbells.
    const dozes = count > 0 && this.#listener.isBusy();
    if (dozes) this.#dozeTimer.refresh();
    if (count < BATCH && this.#outbox.announce(dozes ? Reader.DOZING : Reader.WAITING)) return;
    // Coming back by `setImmediate` lets sockets and timers run between batches.
    this.#isDraining = true;
    setImmediate(() => {
      this.#isDraining = false;
      this.#drain();
    });
  };

  #dozeTimer = setTimeout(this.#drain, DOZE).unref();

  /** @param {number} code */
  #onExit(code) {
    this.#outbox.drain(Infinity, this.#receive);
    for (const timer of [this.#reviewTimer, this.#dozeTimer, ...this.#strays.values()])
      clearTimeout(timer);
    this.#commands.close();
    this.#overflow.close();
    this.#listener.exited(this, code);
  }
}

module.exports = { Member };
