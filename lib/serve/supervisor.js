'use strict';

const { NexusError } = require('../errors.js');
const { threadCount } = require('../native/threads.js');
const { clearTimeout, now, setImmediate, setTimeout } = require('../timers.js');
const { Dealer } = require('./dealer.js');
const { Instance } = require('./instance.js');
const { combine, countersOf, statsOf } = require('./readings.js');

/** @import { Plan } from './options.js' */
/** @import { Overview } from './readings.js' */

/** The milliseconds before a lost instance is replaced. They double with each loss in a row. */
const FIRST_DELAY = 100;
const LONGEST_DELAY = 10_000;
/** An instance that lived this long breaks the row. */
const STABLE_AFTER = 10_000;

/**
 * A place for one instance, which outlasts it.
 * @typedef {object} Slot
 * @property {Record<string, string>} env
 * @property {number} losses In a row.
 * @property {Instance} [serving]
 * @property {Instance} [starting]
 * @property {NodeJS.Timeout} [timer] For the next attempt to fill it.
 */

const closedError = () => new NexusError('ERR_NEXUS_CLOSED', 'The server has been closed');

/**
 * Gives each slot its number and its share of the threads.
 * @param {number} count
 * @returns {Slot[]}
 */
function makeSlots(count) {
  const threads = threadCount();
  return Array.from({ length: count }, (_, index) => {
    const share = Math.max(1, Math.ceil((threads - index) / count));
    return { env: { NEXUS_INSTANCE: String(index), NEXUS_THREADS: String(share) }, losses: 0 };
  });
}

/** Keeps an instance in every slot. */
class Supervisor {
  #plan;
  #slots;
  #dealer = new Dealer();
  #address = { host: '', port: 0 };
  /** @type {Set<Instance>} Every living process, whether it starts, serves or drains. */
  #instances = new Set();
  /** The counters of those that have ended. */
  #past = combine([]);
  #restarts = 0;
  #isClosing = false;
  /** @type {Promise<unknown>} Resolves when the latest reload is over. */
  #reloaded = Promise.resolve();
  /** @type {Promise<void> | undefined} A reload that has not begun, which later calls can share. */
  #nextReload;
  #onClosed = () => {};
  /** @type {Promise<void>} */
  closed = new Promise((resolve) => {
    this.#onClosed = resolve;
  });

  /** @param {Plan} plan */
  constructor(plan) {
    this.#plan = plan;
    this.#slots = makeSlots(plan.instances);
  }

  async start() {
    const address = await this.#dealer.listen(this.#plan.port, this.#plan.host);
    this.#address = { host: address.address, port: address.port };
    try {
      await Promise.all(this.#slots.map((slot) => this.#fill(slot)));
    } catch (error) {
      await this.close(0);
      throw error;
    }
    return address;
  }

  reload() {
    // One that is under way may have read the old code already, so another follows it.
    if (!this.#nextReload) {
      this.#nextReload = this.#reloaded.then(() => {
        this.#nextReload = undefined;
        return this.#replaceAll();
      });
      this.#reloaded = this.#nextReload.catch(() => {});
    }
    return this.#nextReload;
  }

  /** @returns {Promise<import('../../index.js').ServerStats>} */
  async stats() {
    const { total, restarts } = await this.#overview();
    const instances = this.#serving().map(({ pid, reading }) => ({ pid, ...statsOf(reading) }));
    return { ...statsOf(total), restarts, instances };
  }

  close(timeout = this.#plan.drainTimeout) {
    if (!this.#isClosing) this.#dealer.close();
    this.#isClosing = true;
    for (const slot of this.#slots) {
      clearTimeout(slot.timer);
      slot.starting?.abandon(closedError());
      slot.serving = undefined;
    }
    for (const instance of this.#instances) instance.drain(timeout, true);
    Promise.all([...this.#instances].map(({ ended }) => ended)).then(this.#onClosed);
    return this.closed;
  }

  #serving() {
    return this.#slots.flatMap((slot) => slot.serving ?? []);
  }

  /** @returns {Promise<Overview>} */
  async #overview() {
    const loading = new Set(this.#slots.map((slot) => slot.starting));
    const loaded = [...this.#instances].filter((instance) => !loading.has(instance));
    await Promise.all(loaded.map((instance) => instance.refresh()));
    return {
      total: combine([this.#past, ...[...this.#instances].map(({ reading }) => reading)]),
      instances: this.#serving().length,
      restarts: this.#restarts,
    };
  }

  async #replaceAll() {
    const old = [];
    for (const slot of this.#slots) {
      old.push(await this.#fill(slot));
      slot.losses = 0;
    }
    await Promise.all(old.map((instance) => instance?.ended));
  }

  /**
   * Starts an instance, and only when it is ready drains the one that the slot had.
   * @param {Slot} slot
   * @returns {Promise<Instance | undefined>} That one.
   */
  async #fill(slot) {
    if (this.#isClosing) throw closedError();
    clearTimeout(slot.timer);
    // A replacement that is still loading may have read older code than this one will.
    slot.starting?.abandon(closedError());
    /** @type {Instance | undefined} */
    let instance;
    try {
      slot.starting = undefined;
      slot.starting = instance = this.#spawn(slot);
      await instance.ready;
    } catch (error) {
      if (slot.starting === instance) {
        slot.starting = undefined;
        if (!slot.serving) this.#refillLater(slot);
      }
      throw error;
    }
    if (this.#isClosing || slot.starting !== instance) throw closedError();
    const old = slot.serving;
    slot.starting = undefined;
    slot.serving = instance;
    this.#dealer.add(instance);
    if (old) this.#retire(old);
    return old;
  }

  /** @param {Slot} slot */
  #spawn(slot) {
    const { file, startTimeout } = this.#plan;
    const setup = { file, ...this.#address, parent: process.pid };
    const instance = new Instance(setup, { ...slot.env, PORT: String(setup.port) }, startTimeout);
    this.#instances.add(instance);
    instance.on('gather', async ({ id }) => {
      instance.send({ nexus: 'overview', id, overview: await this.#overview() });
    });
    // This can come in one read with `ready`, before the instance has been put in its slot.
    instance.on('leave', () => setImmediate(() => this.#lose(slot, instance)));
    instance.ended.then((how) => {
      this.#instances.delete(instance);
      this.#past = combine([this.#past, countersOf(instance.reading)]);
      if (slot.serving === instance) console.error(`nexus: instance ${instance.pid} ${how}`);
      this.#lose(slot, instance);
    });
    return instance;
  }

  /** @param {Instance} instance */
  #retire(instance) {
    this.#dealer.remove(instance);
    instance.drain(this.#plan.drainTimeout, false);
  }

  /**
   * Deals with an instance that ended, or wants to, without being told.
   * @param {Slot} slot
   * @param {Instance} instance
   */
  #lose(slot, instance) {
    if (slot.serving !== instance) return;
    slot.serving = undefined;
    this.#restarts++;
    this.#retire(instance);
    if (now() - instance.startedAt >= STABLE_AFTER) slot.losses = 0;
    if (!slot.starting) this.#refillLater(slot);
  }

  /** @param {Slot} slot */
  #refillLater(slot) {
    if (this.#isClosing) return;
    const delay = Math.min(FIRST_DELAY * 2 ** slot.losses++, LONGEST_DELAY);
    slot.timer = setTimeout(() => {
      this.#fill(slot).catch((error) => {
        if (error?.code === 'ERR_NEXUS_CLOSED') return;
        console.error('nexus: a new instance did not start, and will be tried again:', error);
      });
    }, delay);
  }
}

module.exports = { Supervisor };
