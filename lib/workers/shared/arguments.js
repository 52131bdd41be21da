'use strict';

// A call's parcel: its arguments, then each context's storage and store.

const { settings } = require('../../config.js');
const { Decoder } = require('../../values/decoder.js');
const { Encoder } = require('../../values/encoder.js');
const { Uncloneable } = require('../../values/uncloneable.js');

/** @import { AsyncLocalStorage } from 'node:async_hooks' */
/** @import { Linker } from '../../values/encoder.js' */
/** @import { Portable } from './protocol.js' */

/**
 * @param {readonly unknown[]} args
 * @param {Linker} linker
 * @param {readonly unknown[]} [moved]
 */
function encodeCall(args, linker, moved) {
  const encoder = new Encoder(linker, moved);
  let name = 'arguments';
  try {
    encoder.list(args);
    const { context } = settings();
    for (let index = 0; index < context.length; index++) {
      const storage = context[index];
      const store = storage.getStore();
      if (store === undefined) continue;
      name = `context[${index}].getStore()`;
      encoder.write(linker.link(storage)?.[0]);
      encoder.write(store);
    }
    encoder.write(undefined);
  } catch (thrown) {
    throw thrown instanceof Uncloneable ? thrown.toError(name) : thrown;
  }
  return encoder.finish();
}

/**
 * @param {Portable} parcel
 * @param {readonly any[]} table
 */
function decodeCall(parcel, table) {
  const decoder = new Decoder(parcel, table);
  const args = decoder.list();
  /** @type {[AsyncLocalStorage<unknown>, unknown][]} */
  const stores = [];
  for (let index = decoder.read(); index !== undefined; index = decoder.read()) {
    stores.push([table[index], decoder.read()]);
  }
  return { args, stores };
}

module.exports = { decodeCall, encodeCall };
