'use strict';

const { parentScope } = require('../../calls/control.js');

/** @import { Linker } from '../../values/encoder.js' */

/**
 * A task's end of the channel that `../call-channel.js` describes.
 * @typedef {object} TaskChannel
 * @property {(value: unknown, moved?: readonly unknown[]) => void} send Throws if it cannot cross.
 * @property {() => void} detach Says that the task now mostly waits for its caller, so that it no
 *   longer counts among those that overlap on its worker.
 * @property {(isLoading: boolean) => void} [setLoading] Brackets a load that the task does before its
 *   work. On a worker, its timeout then counts from the end of that.
 * @property {Linker} linker The linker with which its messages are encoded.
 * @property {() => Error | undefined} findChange The error for a change to captured data so far.
 */

/**
 * Opens the running task's channel. It also works when the task runs on its caller's thread.
 * @param {(value: any) => void} onMessage If it throws, the task fails.
 * @returns {TaskChannel}
 */
function openChannel(onMessage) {
  return /** @type {any} */ (parentScope.getStore()).openChannel(onMessage);
}

module.exports = { openChannel };
