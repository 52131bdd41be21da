'use strict';

// Encodes a value for a task that is already under way. `thread/delivery.js` reads it.

const { recycle } = require('../values/bytes.js');
const { NO_LINKS, encode } = require('../values/encoder.js');
const { portable } = require('./shared/protocol.js');
const { takeOver } = require('./transfer.js');

/** @import { Closure } from '../capture/closure.js' */
/** @import { Delivery } from './shared/protocol.js' */
/** @import { WorkerHandle } from './worker-handle.js' */

/**
 * @param {unknown} value
 * @param {string} name What an error calls it.
 * @param {WorkerHandle} worker
 * @param {Closure | undefined} closure The task's, unless its call has ended.
 * @param {number} loaded How many of the closure's parcels the worker has.
 * @param {readonly unknown[]} [moved]
 */
function pack(value, name, worker, closure, loaded, moved) {
  const parcel = encode(value, name, closure ?? NO_LINKS, moved);
  if (moved) takeOver(parcel, moved);
  /** @type {Delivery} */
  const delivery = { parcel: portable(parcel) };
  recycle(parcel);
  if (closure && closure.parcels.length > loaded)
    delivery.additions = { from: loaded, parcels: closure.parcels.slice(loaded).map(portable) };
  if (parcel.anchors) {
    delivery.retained = parcel.anchors.map(({ id }) => id);
    for (const id of delivery.retained) worker.mainCalls.retain(id);
  }
  return { delivery, transfer: parcel.transfer };
}

module.exports = { pack };
