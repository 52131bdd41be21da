'use strict';

// How a ReadableStream gets chunks from each kind of device.

const { CHUNK_SIZE, sizeOf } = require('../chunks.js');
const { ignore } = require('../deferred.js');
const { invalidState } = require('../errors.js');
const { ATTACH, SOURCE } = require('../protocol.js');
const { Pump } = require('../pump.js');
const { Turns } = require('../turns.js');

/** @import { Consumer } from '../pump.js' */

/**
 * @typedef {object} Driver
 * @property {() => void} resume The outcome goes to the consumer.
 * @property {() => Promise<unknown>} pause
 * @property {() => Promise<unknown>} reset
 * @property {(error: unknown, deliberate?: boolean) => unknown} fail Stops, and tells the consumer.
 * @property {() => unknown} interrupt
 * @property {() => Promise<void> | undefined} paused
 */

/**
 * @param {Pump} pump
 * @param {Pick<Driver, 'resume' | 'pause' | 'reset'>} commands
 * @returns {Driver}
 */
function pumpDriver(pump, { resume, pause, reset }) {
  return {
    resume,
    pause,
    reset,
    fail: (error, deliberate) => pump.fail(error, deliberate),
    interrupt: () => pump.interrupt(),
    paused: () => pump.paused(),
  };
}

/**
 * @param {any} device
 * @param {Consumer} consumer
 * @returns {Driver}
 */
function drivePull(device, consumer) {
  const read = async () => {
    const chunk = device.eof ? null : await device.read(CHUNK_SIZE);
    return sizeOf(chunk) === 0 ? null : (chunk ?? null);
  };
  const pump = new Pump(device[SOURCE]?.() ?? { read }, consumer);
  const refuse = () => Promise.reject(invalidState('Only a push source can be paused or reset'));
  return pumpDriver(pump, { resume: () => pump.resume(), pause: refuse, reset: refuse });
}

/**
 * @param {any} device
 * @param {Consumer} consumer
 * @returns {Driver}
 */
function driveOurPush(device, consumer) {
  /** @type {Pump} */
  const pump = device[ATTACH](consumer);
  return pumpDriver(pump, {
    resume() {
      if (!device.ready)
        consumer.fail(device[SOURCE]().farewell?.() ?? invalidState('The device is closed'), false);
      else if (pump.ended) consumer.fail(invalidState('The source has ended. Call reset()'), false);
      else Promise.resolve(device.resume()).catch(ignore);
    },
    pause: () => device.pause(),
    reset: () => device.reset(),
  });
}

/**
 * @param {any} device
 * @param {Consumer} consumer
 * @returns {Driver}
 */
function driveUsersPush(device, consumer) {
  // The device may not await its listeners, so the order is kept here. Nor may it expect them to
  // reject, so a failure pauses it.
  const turns = new Turns();
  let [paused, over] = [false, false];
  /** @type {Driver['fail']} */
  const fail = (error, deliberate = false) => {
    if (!over) (async () => device.pause?.())().catch(ignore);
    over = true;
    return consumer.fail(error, deliberate);
  };
  const end = () =>
    turns
      .run(() => {
        if (over) return;
        over = true;
        return consumer.end();
      })
      .catch(fail);
  device.on('data', (/** @type {unknown} */ chunk) =>
    turns.run(() => !over && chunk != null && consumer.data(chunk)).catch(fail),
  );
  device.on('end', end);

  return {
    resume() {
      paused = false;
      // Its promise settles at its end, so that counts as the event unless `eof` says otherwise.
      const settled = (/** @type {any} */ result) =>
        result?.then && !paused && device.eof !== false;
      (async () => {
        const result = device.resume();
        await result;
        if (settled(result)) await end();
      })().catch(fail);
    },
    async pause() {
      paused = true;
      return device.pause();
    },
    async reset() {
      paused = true;
      const result = await device.reset();
      consumer.restart();
      over = false;
      return result;
    },
    fail,
    interrupt: ignore,
    paused: () => undefined,
  };
}

/**
 * @param {any} device
 * @param {Consumer} consumer
 */
function drive(device, consumer) {
  if (device.type === 'pull') return drivePull(device, consumer);
  return (device[ATTACH] ? driveOurPush : driveUsersPush)(device, consumer);
}

module.exports = { drive };
