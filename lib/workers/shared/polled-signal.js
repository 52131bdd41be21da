'use strict';

const { get: readAborted } =
  Object.getOwnPropertyDescriptor(AbortSignal.prototype, 'aborted') ?? {};
const { get: readReason } = Object.getOwnPropertyDescriptor(AbortSignal.prototype, 'reason') ?? {};

/**
 * A controller whose signal looks for news whenever it is read. That is how the signal works in a
 * loop that never yields.
 * @param {() => void} poll
 */
function polledController(poll) {
  const controller = new AbortController();
  const { signal } = controller;
  /** @param {Function | undefined} read */
  const fresh = (read) => () => {
    poll();
    return read?.call(signal);
  };
  Object.defineProperties(signal, {
    aborted: { get: fresh(readAborted) },
    reason: { get: fresh(readReason) },
    throwIfAborted: { value: fresh(AbortSignal.prototype.throwIfAborted) },
  });
  return controller;
}

module.exports = { polledController };
