'use strict';

// What the parent and an instance say to each other. The app may use the channel too, so our
// messages are those with a `nexus` key.

const { inspect } = require('node:util');

/** @import { Overview, Reading } from './readings.js' */

/** The environment variable that holds an instance's {@link Setup}, as JSON. */
const SETUP = 'NEXUS_SERVE_SETUP';

/** @typedef {{ file: string, host: string, port: number, parent: number }} Setup */

/**
 * @typedef {{ nexus: 'connection' | 'check', id: number }
 *   | { nexus: 'read' }
 *   | { nexus: 'overview', id: number, overview: Overview }
 *   | { nexus: 'drain', timeout: number | null, isFinal: boolean }} ToInstance
 */

/**
 * @typedef {{ nexus: 'ready' | 'leave' }
 *   | { nexus: 'failed', error: PackedError }
 *   | { nexus: 'accepted', id: number, open: number }
 *   | { nexus: 'checked' | 'gather', id: number }
 *   | { nexus: 'open', open: number }
 *   | { nexus: 'reading', reading: Reading }} ToParent
 */

/** @typedef {string} PackedError */

/**
 * Keeps what was thrown whole if it is plain data, and otherwise the parts that say what it was.
 * @param {any} thrown
 * @returns {PackedError}
 */
function packError(thrown) {
  const { snapshotOf } = require('../values/snapshot.js');
  let bytes = snapshotOf(thrown);
  if (!bytes) {
    const summary = new Error('The app failed to load');
    const parts = thrown instanceof Error ? thrown : { message: inspect(thrown) };
    for (const key of ['name', 'message', 'stack', 'code']) {
      const value = Reflect.get(parts, key);
      if (typeof value === 'string') Reflect.set(summary, key, value.slice(0, 4000));
    }
    bytes = /** @type {Uint8Array} */ (snapshotOf(summary));
  }
  return Buffer.from(bytes).toString('base64');
}

/** @param {PackedError} packed */
function unpackError(packed) {
  const { decode } = require('../values/decoder.js');
  const bytes = new Uint8Array(Buffer.from(packed, 'base64'));
  return decode({ bytes, start: 0, end: bytes.length, extras: [] }, []);
}

module.exports = { SETUP, packError, unpackError };
