'use strict';

// A call's parcel: its arguments, the stores of the `context` setting, and any trace context.

const { tracing } = require('../../calls/telemetry.js');
const { settings } = require('../../config.js');
const { Decoder } = require('../../values/decoder.js');
const { Encoder } = require('../../values/encoder.js');
const { Uncloneable } = require('../../values/uncloneable.js');

/** @import { AsyncLocalStorage } from 'node:async_hooks' */
/** @import { Linker } from '../../values/encoder.js' */
/** @import { Portable } from './protocol.js' */
/** @typedef {[storage: Pick<AsyncLocalStorage<unknown>, 'run'>, store: unknown][]} Stores */

/** It stands in place of a storage's index, ahead of the carrier. */
const CARRIER = -1;

/** @type {AsyncLocalStorage<unknown>[]} A worker's counterparts of `context`, as far as it has met them. */
const contextHere = [];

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
      encoder.write(index);
      encoder.write(linker.link(storage)?.[0]);
      encoder.write(store);
    }
    if (tracing.carrier) {
      encoder.write(CARRIER);
      encoder.write(tracing.carrier);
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
  /** @type {Stores} */
  const stores = [];
  for (let index = decoder.read(); index !== undefined; index = decoder.read()) {
    if (index === CARRIER) {
      const { file, value } = decoder.read();
      stores.push([require(file), value]);
      continue;
    }
    contextHere[index] = table[decoder.read()];
    stores.push([contextHere[index], decoder.read()]);
  }
  return { args, stores };
}

/**
 * Calls a function with each store in its storage.
 * @template T
 * @param {Stores} stores
 * @param {() => T} fn
 * @returns {T}
 */
function withStores(stores, fn, index = 0) {
  if (index === stores.length) return fn();
  const [storage, store] = stores[index];
  return storage.run(store, withStores, stores, fn, index + 1);
}

module.exports = { contextHere, decodeCall, encodeCall, withStores };
