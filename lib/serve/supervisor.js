'use strict';

const { NexusError } = require('../errors.js');
const { threadCount } = require('../native/threads.js');
const { MAX_DELAY, clearTimeout, now, setTimeout } = require('../timers.js');
const { isLoopback, isWildcard } = require('./addresses.js');
const { Balancer } = require('./balancer.js');
const { Instance } = require('./instance.js');
const { Port } = require('./port.js');
const { VERSION, packError } = require('./protocol.js');
const { combine, countersOf, statsOf } = require('./readings.js');

/** @import { Binding } from './addresses.js' */
/** @import { Settings } from './options.js' */
/** @import { Overview } from './readings.js' */

/** The milliseconds before a crashed instance is replaced. They double with each crash in a row. */
const FIRST_DELAY = 100;
const LONGEST_DELAY = 10_000;
/** Once an instance has lived this long, the delay starts afresh. */
const STABLE_AFTER = 10_000;

/**
 * A place for one instance, which outlasts it.
 * @typedef {object} Slot
 * @property {Record<string, string>} env
 * @property {number} failures How many of its instances have failed in a row.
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
    return { env: { NEXUS_INSTANCE: String(index), NEXUS_THREADS: String(share) }, failures: 0 };
  });
}

/** Keeps an instance in every slot. */
class Supervisor {
  #settings;
  #slots;
  #port = new Port();
  #balancer = new Balancer(this.#port);
  /** @type {Set<Instance>} Every living process, whether it starts, serves or drains. */
  #instances = new Set();
  /** The counters of those that have ended. */
  #endedCounters = combine([]);
  #restarts = 0;
  #hasStarted = false;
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

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings;
    this.#slots = makeSlots(settings.instances);
  }

  async start() {
    await this.#port.open(this.#settings.port, this.#settings.host);
    try {
      await Promise.all(this.#slots.map((slot) => this.#fill(slot)));
    } catch (error) {
      await this.close(0);
      throw error;
    }
    this.#hasStarted = true;
    this.#port.forbidWidening();
    return this.#port;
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

  /**
   * @param {number} [timeout]
   * @param {NodeJS.Signals} [signal] The one that asked for it.
   */
  close(timeout = this.#settings.drainTimeout, signal = undefined) {
    if (!this.#isClosing) {
      this.#port.close();
      this.#balancer.close();
    }
    this.#isClosing = true;
    for (const slot of this.#slots) {
      clearTimeout(slot.timer);
      slot.starting?.abandon(closedError());
      slot.serving = undefined;
    }
    for (const instance of this.#instances) instance.drain(timeout, true, signal);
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
      total: combine([this.#endedCounters, ...[...this.#instances].map(({ reading }) => reading)]),
      instances: this.#serving().length,
      restarts: this.#restarts,
    };
  }

  async #replaceAll() {
    const old = [];
    for (const slot of this.#slots) {
      old.push(await this.#fill(slot));
      slot.failures = 0;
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
      // Only code that has loaded may change the addresses of a running server.
      await this.#port.bind(instance.bindings);
    } catch (error) {
      instance?.abandon(error);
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
    this.#balancer.add(instance);
    if (old) this.#retire(old);
    // It may have ended, or asked to, while the port was being bound.
    if (instance.hasEnded || instance.wantsToRetire) this.#onLost(slot, instance);
    return old;
  }

  /** @param {Slot} slot */
  #spawn(slot) {
    const { file, host, startTimeout } = this.#settings;
    const { number: port, address } = this.#port;
    const config = {
      version: VERSION,
      file,
      port,
      address,
      hasExplicitHost: host !== undefined,
      startTimeout: Math.min(startTimeout, MAX_DELAY),
      parent: process.pid,
    };
    const instance = new Instance(config, { ...slot.env, PORT: String(port) }, startTimeout);
    this.#instances.add(instance);
    instance.on('gather', async ({ id }) => {
      instance.send({ nexus: 'answer', id, overview: await this.#overview() });
    });
    instance.on('bind', async ({ id, bindings, isImplicit }) => {
      instance.bindings = bindings;
      const outcome = await this.#bind(slot, instance, isImplicit);
      instance.send({ nexus: 'answer', id, ...outcome });
    });
    // An app may send a request to itself before it has finished loading.
    instance.on('listening', () => {
      if (!this.#hasStarted && slot.starting === instance) this.#balancer.add(instance);
    });
    instance.on('retire', () => this.#onLost(slot, instance));
    instance.ended.then((how) => {
      this.#instances.delete(instance);
      this.#endedCounters = combine([this.#endedCounters, countersOf(instance.reading)]);
      if (slot.serving === instance) console.error(`nexus: instance ${instance.pid} ${how}`);
      this.#onLost(slot, instance);
    });
    return instance;
  }

  /**
   * Answers an instance whose app has called `listen`, or has an export to serve.
   * @param {Slot} slot
   * @param {Instance} instance
   * @param {boolean} isImplicit Whether it is an export, which names no host.
   */
  async #bind(slot, instance, isImplicit) {
    const port = this.#port;
    const binding = /** @type {Binding} */ (instance.bindings.at(-1));
    try {
      if (!this.#hasStarted || slot.serving === instance) await port.bind(instance.bindings);
    } catch (error) {
      instance.bindings = instance.bindings.slice(0, -1);
      return { error: packError(error) };
    }
    const listener = port.find(binding);
    if (listener) return { address: listener.address };
    if (isLoopback(binding.host)) return { address: /** @type {string} */ (binding.host) };
    if (!isImplicit && !isWildcard(port.address)) {
      const asked = binding.host ?? 'all addresses';
      console.error(
        `nexus: the app asks for ${asked}, but stays on ${port.address} until a restart`,
      );
    }
    return { address: port.address };
  }

  /** @param {Instance} instance */
  #retire(instance) {
    this.#balancer.remove(instance);
    instance.drain(this.#settings.drainTimeout, false);
  }

  /**
   * Deals with an instance that ended, or wants to, without being told.
   * @param {Slot} slot
   * @param {Instance} instance
   */
  #onLost(slot, instance) {
    if (slot.serving !== instance) return;
    slot.serving = undefined;
    this.#restarts++;
    this.#retire(instance);
    if (now() - instance.startedAt >= STABLE_AFTER) slot.failures = 0;
    if (!slot.starting) this.#refillLater(slot);
  }

  /** @param {Slot} slot */
  #refillLater(slot) {
    if (this.#isClosing) return;
    const delay = Math.min(FIRST_DELAY * 2 ** slot.failures++, LONGEST_DELAY);
    slot.timer = setTimeout(() => {
      this.#fill(slot).catch((error) => {
        if (error?.code === 'ERR_NEXUS_CLOSED') return;
        console.error('nexus: a new instance did not start, and will be tried again:', error);
      });
    }, delay);
  }
}

module.exports = { Supervisor };
