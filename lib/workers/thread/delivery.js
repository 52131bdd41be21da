'use strict';

// Reads the values that `../delivery.js` sends to a task that is under way.

const { setImmediate } = require('../../timers.js');
const { decode } = require('../../values/decoder.js');
const { rootContext } = require('../root-context.js');
const { Report } = require('../shared/protocol.js');
const { send } = require('./parent.js');
const { inWorkerScope } = require('./preload-failures.js');

/** @import { Delivery, Portable } from '../shared/protocol.js' */
/** @import { Instance } from './instance.js' */

/** @type {WeakMap<Instance, Promise<unknown>>} The latest step of those that wait for a load. */
const queues = new WeakMap();

/**
 * Runs a step after those that were queued for the instance before. An instance cannot load two
 * things at once, and a value must not overtake one that waits for its classes.
 * @template T
 * @param {Instance} instance
 * @param {() => T | Promise<T>} step
 */
function inTurn(instance, step) {
  const result = Promise.resolve(queues.get(instance)).then(step);
  const leave = () => {
    if (queues.get(instance) === done) queues.delete(instance);
  };
  /** @type {Promise<void>} */
  const done = result.then(leave, leave);
  queues.set(instance, done);
  return result;
}

/**
 * @param {Instance} instance
 * @param {readonly Portable[]} parcels
 */
function load(instance, parcels) {
  return inWorkerScope(() => inTurn(instance, () => instance.load(parcels)));
}

/**
 * Each value is handed over in a turn of its own. Commands are also read from inside tasks, and
 * stopping a runaway drops the promise callbacks that were queued beside it.
 * @param {Delivery} delivery
 * @param {Instance | undefined} instance
 * @param {(value: any) => void} onValue
 * @param {(error: unknown) => void} onError
 */
function unpack({ parcel, additions, retained }, instance, onValue, onError) {
  const handOver = () => {
    let value;
    try {
      value = decode(parcel, instance?.table ?? []);
    } catch (error) {
      return onError(error);
    } finally {
      for (const id of retained ?? []) if (typeof id === 'number') send(Report.RELEASE, id);
    }
    onValue(value);
  };
  const schedule = () => void rootContext.runInAsyncScope(setImmediate, undefined, handOver);
  if (!instance || !(additions || queues.has(instance))) return schedule();
  const parcels = additions ? new Array(additions.from).concat(additions.parcels) : [];
  load(instance, parcels).then(schedule, onError);
}

module.exports = { load, unpack };
