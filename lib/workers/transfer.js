'use strict';

// The `transfer` option: buffers and ports that move to the worker in place of being copied.

const { types } = require('node:util');
const { invalidArgument } = require('../errors.js');

/** @import { Parcel } from '../values/tags.js' */

/**
 * @param {unknown} transfer
 * @returns {unknown[]}
 */
function readTransfer(transfer) {
  if (!Array.isArray(transfer)) throw invalidArgument('transfer', 'an array', transfer);
  return transfer.flatMap((item, index) => {
    if (types.isArrayBuffer(item) || item instanceof MessagePort) return [item];
    if (!ArrayBuffer.isView(item)) {
      throw invalidArgument(
        `transfer[${index}]`,
        'an ArrayBuffer, a view of one or a MessagePort',
        item,
      );
    }
    // Others may be using the rest of its memory, as with a small Buffer.
    return item.byteLength === item.buffer.byteLength && types.isArrayBuffer(item.buffer)
      ? [item.buffer]
      : [];
  });
}

/**
 * Takes the listed items that a parcel holds away from the caller, now.
 * @param {Parcel} parcel
 * @param {readonly any[]} moved
 */
function takeOver(parcel, moved) {
  for (const item of new Set(moved.filter((each) => parcel.extras.includes(each)))) {
    let own;
    try {
      own = structuredClone(item, { transfer: [item] });
    } catch (error) {
      // Node lets go of neither its Buffer pool nor an addon's memory.
      if (!types.isArrayBuffer(item)) throw error;
      own = item.slice(0);
    }
    parcel.extras = parcel.extras.map((extra) => (extra === item ? own : extra));
    parcel.transfer.push(own);
  }
}

module.exports = { readTransfer, takeOver };
