'use strict';

// Gets the set-ups, and each task's code and data, to the workers.
//
// A task's travel with its first call, which for `Nexus.run` and for a task made inside a handler is the
// only one. From the second call on, every worker keeps them, until the task is collected.

const { currentSteps } = require('../setup/registry.js');
const { portable } = require('./shared/protocol.js');

/** @import { Closure } from '../capture/closure.js' */
/** @import { Command, Portable } from './shared/protocol.js' */

class Definitions {
  /** @type {WeakMap<Closure, { id: number, parcels: Portable[] } | null>} Null after one call. */
  #known = new WeakMap();
  /** @type {Map<number, Portable[]>} */
  #published = new Map();
  /** @type {Command[]} */
  #setups = [];
  /** How many of the set-ups' steps have been looked at. */
  #stepsSeen = 0;
  #nextId = 1;
  #broadcast;
  #collected = new FinalizationRegistry((/** @type {number} */ id) => {
    this.#published.delete(id);
    this.#broadcast({ type: 'forget', id });
  });

  /** @param {(command: Command) => void} broadcast */
  constructor(broadcast) {
    this.#broadcast = broadcast;
  }

  /**
   * @param {Closure} closure
   * @returns {number} The id under which workers have all its parcels, or 0 if they do not.
   */
  idFor(closure) {
    let known = this.#known.get(closure);
    if (known === undefined) {
      this.#known.set(closure, null);
      return 0;
    }
    if (known === null) {
      known = { id: this.#nextId++, parcels: [] };
      this.#known.set(closure, known);
      this.#published.set(known.id, known.parcels);
      this.#collected.register(closure, known.id);
    }
    if (known.parcels.length < closure.parcels.length) {
      const parcels = closure.parcels.slice(known.parcels.length).map(portable);
      known.parcels.push(...parcels);
      this.#broadcast({ type: 'define', id: known.id, parcels });
    }
    return known.id;
  }

  /** @param {Closure} closure One that is known to be wanted more than once. */
  publish(closure) {
    if (!this.idFor(closure)) this.idFor(closure);
  }

  /**
   * Sends the set-ups that have come since the pool's last call.
   * @param {object} pool
   */
  sendSetups(pool) {
    const steps = currentSteps();
    while (this.#stepsSeen < steps.length) {
      const { step, pools } = steps[this.#stepsSeen++];
      if (pools && !pools.includes(pool)) continue;
      /** @type {Command} */
      const command = { type: 'setup', step: { ...step, parcels: step.parcels.map(portable) } };
      this.#setups.push(command);
      this.#broadcast(command);
    }
  }

  /** @returns {Command[]} What a new worker has missed. */
  replay() {
    /** @type {Command[]} */
    const tasks = [...this.#published].map(([id, parcels]) => ({ type: 'define', id, parcels }));
    return [...this.#setups, ...tasks];
  }
}

module.exports = { Definitions };
