'use strict';

// How a ReadableStream gets a flow out of each kind of device.

const { sizeOf } = require('../chunks.js');
const { handled } = require('../deferred.js');
const { invalidState } = require('../errors.js');
const { Mutex } = require('../mutex.js');
const { FLOW, SOURCE } = require('../protocol.js');
const { Flow } = require('./flow.js');

/**
 * A flow, and the commands that have to go through its device. Our own push devices are such.
 * @typedef {{ [FLOW]: Flow, resume(): unknown, pause(): unknown, reset(): unknown }} Controls
 */

/** @type {(device: any) => Controls} */
function controlPull(device) {
  /** @param {number} size */
  const read = async (size) => {
    const chunk = device.eof ? null : await device.read(size);
    return sizeOf(chunk) === 0 ? null : (chunk ?? null);
  };
  const flow = new Flow(device[SOURCE]?.() ?? { read }, true);
  const refuse = () => Promise.reject(invalidState('Only a push source can be paused or reset'));
  return { [FLOW]: flow, resume: () => flow.resume(), pause: refuse, reset: refuse };
}

/**
 * A user's push device does its own pausing, and may also be resumed without the stream.
 * @type {(device: any) => Controls}
 */
function controlUsersPush(device) {
  // The device may not expect its listeners to reject, so a failure pauses it.
  const flow = new Flow({
    release: (failed) => failed && void handled((async () => device.pause?.())()),
  });
  // Nor may it await them, so their order is kept here.
  const mutex = new Mutex();
  /** @param {unknown} chunk */
  const push = (chunk) => mutex.run(() => flow.push(chunk));
  device.on('data', (/** @type {unknown} */ chunk) => chunk != null && push(chunk));
  device.on('end', () => push(null));
  let paused = false;
  /** @type {Promise<unknown> | undefined} */
  let resetting;

  async function resume() {
    flow.resume();
    while (flow.rewinding) await resetting;
    if (flow.state !== 'flowing') return;
    paused = false;
    const result = device.resume();
    await result;
    // Its promise settles at its end, so that counts as the event unless `eof` says otherwise.
    if (result?.then && !paused && device.eof !== false) await push(null);
  }
  return {
    [FLOW]: flow,
    resume: () => resume().catch((error) => flow.fail(error)),
    pause() {
      paused = true;
      return device.pause();
    },
    reset() {
      paused = true;
      resetting = flow.rewind(() => device.reset());
      return resetting;
    },
  };
}

/** @type {(device: any) => Controls} */
function controlsOf(device) {
  if (device.type === 'pull') return controlPull(device);
  return device[FLOW] ? device : controlUsersPush(device);
}

module.exports = { controlsOf };
