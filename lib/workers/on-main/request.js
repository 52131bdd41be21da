'use strict';

// The parcel of a call through a handle: its address, its arguments, and the stores of `context`.

const { NexusError } = require('../../errors.js');
const { Decoder } = require('../../values/decoder.js');
const { Encoder } = require('../../values/encoder.js');
const { Uncloneable } = require('../../values/uncloneable.js');

/** @import { AsyncLocalStorage } from 'node:async_hooks' */
/** @import { Linker } from '../../values/encoder.js' */
/** @import { Address, Anchor } from '../../values/handles.js' */
/** @import { Portable } from '../../values/tags.js' */

const WHOLE_QUERY =
  'Put the whole query in one function on the main thread, as in ' +
  'Nexus.onMain((id) => db.select().from(orders).where({ id }))';

/**
 * @param {Address} address
 * @param {unknown[]} args
 * @param {readonly (AsyncLocalStorage<unknown> | undefined)[]} context
 * @param {Linker} linker
 */
function encodeRequest({ anchor, path }, args, context, linker) {
  const encoder = new Encoder(linker);
  let name = 'arguments';
  try {
    encoder.write(anchor.id);
    encoder.list(path);
    encoder.list(args);
    name = 'the stores of context';
    encoder.list(context.map((storage) => storage?.getStore()));
  } catch (thrown) {
    if (!(thrown instanceof Uncloneable)) throw thrown;
    if (thrown.what !== 'a function') throw thrown.toError(name);
    const message = `${thrown.describe(name)}, and a callback cannot go to the main thread. ${WHOLE_QUERY}`;
    throw new NexusError('ERR_NEXUS_UNCLONEABLE', message);
  }
  return encoder.finish();
}

/**
 * @param {Portable} parcel
 * @param {readonly unknown[]} table
 * @returns {{ id: Anchor['id'], path: string[], args: unknown[], stores: unknown[] }}
 */
function decodeRequest(parcel, table) {
  const decoder = new Decoder(parcel, table);
  return { id: decoder.read(), path: decoder.list(), args: decoder.list(), stores: decoder.list() };
}

module.exports = { WHOLE_QUERY, decodeRequest, encodeRequest };
