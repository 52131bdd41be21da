'use strict';

// Reads and writes the lock file. Its format is stored in users' repositories: docs/command.md has it.

const fs = require('node:fs');
const { NexusError, excerpt } = require('../../errors.js');

/**
 * @typedef {object} Lock
 * @property {Map<string, string>} redirects Where each URL led.
 * @property {Map<string, string>} modules The hash of each URL's content.
 */

const VERSION = 1;
const FIELDS = ['version', 'redirects', 'modules'];
const INTEGRITY = /^sha256-[A-Za-z\d+/]{43}=$/;
/** A write takes a moment, so a draft this many milliseconds old is that of a writer that died. */
const ABANDONED = 10_000;
/** The milliseconds for which a call is repeated while Windows refuses it. */
const SHARING_PATIENCE = 2000;

function pause() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
}

/**
 * Windows refuses to replace a file that another program is reading, and to open one that is being
 * replaced. Either passes in a moment.
 * @template T
 * @param {() => T} call
 * @returns {T}
 */
function whenFree(call) {
  for (const deadline = Date.now() + SHARING_PATIENCE; ; pause()) {
    try {
      return call();
    } catch (/** @type {any} */ error) {
      const isInUse = process.platform === 'win32' && ['EPERM', 'EBUSY'].includes(error.code);
      if (!isInUse || Date.now() > deadline) throw error;
    }
  }
}

/** @param {unknown} value */
function show(value) {
  return excerpt(JSON.stringify(value) ?? 'missing');
}

/** @param {unknown} value */
function isRecord(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** @param {unknown} value */
function readURL(value) {
  if (typeof value === 'string' && /^https?:/i.test(value) && URL.canParse(value))
    return new URL(value).href;
  throw new Error(`${show(value)} is not an https: or http: URL`);
}

/** @param {unknown} value */
function readIntegrity(value) {
  if (typeof value === 'string' && INTEGRITY.test(value)) return value;
  throw new Error(`${show(value)} is not "sha256-" and a hash in base64`);
}

/**
 * @param {string} name
 * @param {any} table
 * @param {(value: unknown) => string} readValue
 */
function readTable(name, table, readValue) {
  if (!isRecord(table)) throw new Error(`"${name}" must be an object, but is ${show(table)}`);
  return new Map(Object.entries(table).map(([url, value]) => [readURL(url), readValue(value)]));
}

/**
 * Windows tools add a byte order mark, and some save as UTF-16.
 * @param {Buffer} bytes
 */
function decode(bytes) {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  return new TextDecoder(encoding, { fatal: true }).decode(bytes);
}

/**
 * Refuses whatever it does not understand, since a pin that was passed over would protect nothing.
 * @param {string} text
 * @returns {Lock}
 */
function parse(text) {
  if (/^<{7}/m.test(text)) throw new Error('it has an unresolved merge conflict');
  if (text.trim() === '') throw new Error('it is empty. Restore it, or delete it to pin anew');
  const json = JSON.parse(text);
  if (json?.version !== VERSION) {
    throw new Error(
      `its "version" is ${show(json?.version)}, and this release of nexus-parallel reads ${VERSION}`,
    );
  }
  const unknown = Object.keys(json).find((key) => !FIELDS.includes(key));
  if (unknown !== undefined) throw new Error(`it has the unknown field ${show(unknown)}`);
  return {
    redirects: readTable('redirects', json.redirects ?? {}, readURL),
    modules: readTable('modules', json.modules, readIntegrity),
  };
}

/**
 * Sorted and one to a line, for small diffs.
 * @param {Lock} lock
 */
function format(lock) {
  const [redirects, modules] = [lock.redirects, lock.modules].map((table) =>
    Object.fromEntries([...table].sort(([a], [b]) => (a < b ? -1 : 1))),
  );
  return `${JSON.stringify({ version: VERSION, redirects, modules }, null, 2)}\n`;
}

/**
 * @param {string} file
 * @returns {Lock} An empty one if there is no such file.
 */
function readLock(file) {
  try {
    return parse(decode(whenFree(() => fs.readFileSync(file))));
  } catch (/** @type {any} */ error) {
    if (error.code === 'ENOENT') return { redirects: new Map(), modules: new Map() };
    throw new NexusError('ERR_NEXUS_IMPORT', `Cannot read the lock file ${file}: ${error.message}`);
  }
}

/**
 * Creates a file, waiting while another thread or process has it.
 * @param {string} draft
 */
function claim(draft) {
  for (;;) {
    try {
      return fs.closeSync(whenFree(() => fs.openSync(draft, 'wx')));
    } catch (/** @type {any} */ error) {
      if (error.code !== 'EEXIST') throw error;
    }
    const stats = fs.lstatSync(draft, { throwIfNoEntry: false });
    if (stats && Math.abs(Date.now() - stats.mtimeMs) > ABANDONED)
      fs.rmSync(draft, { force: true });
    else pause();
  }
}

/**
 * Changes the file as it is now. Its draft keeps other writers out until it takes the file's place.
 * @param {string} file
 * @param {(lock: Lock) => void} change
 * @returns {Lock}
 */
function updateLock(file, change) {
  const target = fs.existsSync(file) ? fs.realpathSync(file) : file;
  const draft = `${target}.draft`;
  try {
    claim(draft);
    try {
      const lock = readLock(file);
      change(lock);
      fs.writeFileSync(draft, format(lock), { flush: true });
      whenFree(() => fs.renameSync(draft, target));
      return lock;
    } catch (error) {
      fs.rmSync(draft, { force: true });
      throw error;
    }
  } catch (/** @type {any} */ error) {
    if (error instanceof NexusError) throw error;
    const message = `Cannot write the lock file ${file}: ${error.message}. Name another with --lock`;
    throw new NexusError('ERR_NEXUS_IMPORT', message);
  }
}

module.exports = { readLock, updateLock };
