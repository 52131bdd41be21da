'use strict';

// How the handles that `Nexus.onMain` makes cross between threads. A handle is written as the id of
// the main thread's value and a path of property names. `lib/workers/on-main/` gives them meaning.

/**
 * What a handle stands for. The main thread keeps the value for as long as its anchor is reachable.
 * @typedef {{ readonly id: number | string }} Anchor
 * @typedef {{ anchor: Anchor, path: readonly string[] }} Address
 */

/** @type {WeakMap<Function, Address>} Every handle is a function, whatever it stands for. */
const addresses = new WeakMap();

/** @type {(id: Anchor['id'], path: string[]) => Function} */
let reviver = () => {
  throw new RangeError('This thread has no handles');
};

/** @param {typeof reviver} revive Makes this thread's handle for an address that was read. */
function setHandleReviver(revive) {
  reviver = revive;
}

/** @type {typeof reviver} */
function reviveHandle(id, path) {
  return reviver(id, path);
}

module.exports = { addresses, reviveHandle, setHandleReviver };
