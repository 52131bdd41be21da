'use strict';

// What the parent and an instance say to each other. README.md explains the exchanges.

const { inspect } = require('node:util');

/** @import { Binding } from './addresses.js' */
/** @import { Overview, Reading } from './readings.js' */

/** A reload can start instances from a newer release of this package than the parent's. */
const VERSION = 2;

/** The environment variable that holds an instance's {@link InstanceConfig}, as JSON. */
const CONFIG_VARIABLE = 'NEXUS_SERVE_SETUP';

/**
 * Node emits a message whose `cmd` starts with `NODE_` as `internalMessage`, so the app's own
 * `message` listeners never see ours.
 */
const COMMAND = 'NODE_NEXUS_SERVE';

/**
 * @typedef {object} InstanceConfig
 * @property {number} version
 * @property {string} file
 * @property {number} port
 * @property {string} address The port is bound on it. It is empty if the port is not bound yet.
 * @property {boolean} hasExplicitHost
 * @property {number} startTimeout
 * @property {number} parent Its process id.
 */

/**
 * @typedef {object} Drain
 * @property {number | null} timeout JSON has no `Infinity`.
 * @property {boolean} isFinal Whether the port is closed, so that no new request is owed an answer.
 * @property {NodeJS.Signals | undefined} [signal] The one that stopped the parent.
 */

/**
 * `connection`, `duplicate` and `share` come with a handle.
 * @typedef {{ nexus: 'connection', id: number, address: string }
 *   | { nexus: 'check' | 'duplicate', id: number }
 *   | { nexus: 'share', address: string, backlog: number }
 *   | { nexus: 'read' | 'unshare' }
 *   | { nexus: 'answer', id: number, overview?: Overview, address?: string, error?: PackedError }
 *   | { nexus: 'drain' } & Drain} ToInstance
 */

/**
 * These get an `answer` with the same id.
 * @typedef {{ nexus: 'gather' } | { nexus: 'bind', bindings: Binding[], isImplicit: boolean }} Question
 */

/**
 * `duplicated` comes with a handle.
 * @typedef {{ nexus: 'listening' | 'ready' | 'retire' }
 *   | { nexus: 'failed' | 'waiting', error: PackedError }
 *   | { nexus: 'accepted', id: number, open: number }
 *   | { nexus: 'checked' | 'duplicated', id: number }
 *   | { nexus: 'load', open: number, short: number }
 *   | { nexus: 'reading', reading: Reading }
 *   | Question & { id: number }} ToParent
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

module.exports = { COMMAND, CONFIG_VARIABLE, VERSION, packError, unpackError };
