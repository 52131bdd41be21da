'use strict';

const { existsSync, readFileSync } = require('node:fs');
const { NexusError } = require('../errors.js');
const { binaryPath } = require('./binary.js');

/** @import { Failure, Outcome } from './failure.js' */
/** @typedef {{ readonly external: unique symbol }} External A Rust object, opaque to JavaScript. */
/** @typedef {Record<string, unknown>} Arguments The fields of a Rust struct, by their names in camel case. */

/**
 * Documented in `native/binding/src/lib.rs`, as is `Addon`.
 * @typedef {object} Dispatcher
 * @property {(threads: number, niceness: number) => Failure | null} start
 * @property {() => void} stop
 * @property {(id: number, task: string, args: Arguments, announce: boolean) => Failure | null} submit
 * @property {(id: number) => void} cancel
 * @property {(id: number, layout: Arguments, niceness: number) => Outcome | null} runPipeline
 * @property {(id: number, abort: boolean) => void} stopPipeline
 * @property {(call: string, args: Arguments) => Outcome | null} network
 * @property {(handle: number, bytes: Uint8Array) => number} tryWrite
 * @property {() => [running: number, queued: number, longestWait: number]} load
 * @property {(rows: Float64Array) => any[]} drain
 * @property {(alive: boolean) => void} keepAlive
 */

/**
 * @typedef {object} Addon
 * @property {() => number} availableCores
 * @property {() => number | null} cpuQuota
 * @property {(niceness: number) => void} lowerPriority
 * @property {(task: string, args: Arguments) => Outcome} runHere
 * @property {(path: string) => [mode: number, modified: number] | null} statCached
 * @property {(descriptor: number, name: string, offset: number, origin: number) => Outcome} seekFile
 * @property {new (wake: () => void) => Dispatcher} Dispatcher
 */

const REMEDIES = `
To fix it:
  - In a clone of the project, run "npm run build". It needs Rust.
  - If you installed from git, install again with scripts allowed: they compile the addon.
  - If the tarball was packed for another platform, install one from "npm run pack:all",
    or run "npm pack" on this platform and install that.
  - If you bundle your app, mark nexus-parallel as external.`;

/** Node's diagnostic report would tell too, but takes far longer. */
function runsOnMusl() {
  try {
    return /\/ld-musl-|-musl\/libc\.so/.test(readFileSync('/proc/self/maps', 'latin1'));
  } catch {
    return false; // Without /proc, the addon for glibc is tried first, and then the other.
  }
}

/** @returns {Addon} */
function load() {
  const present = [...new Set([binaryPath('gnu'), binaryPath('musl')])].filter(existsSync);
  // With Alpine's glibc compatibility layer, the addon for glibc might load there too.
  if (present.length > 1 && runsOnMusl()) present.reverse();
  /** @type {unknown} */
  let cause;
  for (const file of present) {
    try {
      return require(file);
    } catch (error) {
      cause ??= error;
    }
  }
  const problem = cause
    ? `could not load its addon: ${/** @type {Error} */ (cause).message}`
    : `has no addon for ${process.platform}-${process.arch}: ${binaryPath('gnu')} is missing`;
  const message = `nexus-parallel ${problem}${REMEDIES}`;
  throw new NexusError('ERR_NEXUS_ADDON_LOAD', message, cause ? { cause } : undefined);
}

module.exports = { addon: load() };
