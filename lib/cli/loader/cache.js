'use strict';

// Downloaded modules on disk, each named by its hash. Only a lock file says which URL has which
// hash, so programs can share the cache without affecting one another.

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

function cacheFolder() {
  const { NEXUS_CACHE_DIR, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (NEXUS_CACHE_DIR) return path.resolve(NEXUS_CACHE_DIR);
  return path.resolve(XDG_CACHE_HOME || LOCALAPPDATA || homeCache(), 'nexus-parallel');
}

function homeCache() {
  try {
    return path.join(os.homedir(), '.cache');
  } catch {
    return os.tmpdir(); // A container's user may have no home.
  }
}

/**
 * A hash as Subresource Integrity writes it.
 * @param {Uint8Array} bytes
 */
function integrityOf(bytes) {
  return `sha256-${require('node:crypto').createHash('sha256').update(bytes).digest('base64')}`;
}

/**
 * @param {string} folder
 * @param {string} integrity
 */
function fileFor(folder, integrity) {
  const digest = Buffer.from(integrity.replace('sha256-', ''), 'base64');
  return path.join(folder, 'sha256', digest.toString('hex'));
}

/**
 * A damaged file counts as missing.
 * @param {string} folder
 * @param {string} integrity
 */
function readCached(folder, integrity) {
  try {
    const bytes = fs.readFileSync(fileFor(folder, integrity));
    return integrityOf(bytes) === integrity ? bytes : undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {string} folder
 * @param {string} integrity
 * @param {Uint8Array} bytes
 */
function writeCached(folder, integrity, bytes) {
  const file = fileFor(folder, integrity);
  const draft = `${file}.${require('node:crypto').randomUUID()}`;
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(draft, bytes);
    fs.renameSync(draft, file);
  } catch {
    // On a full or read-only disk the program still runs, and downloads again the next time.
    fs.rm(draft, () => {});
  }
}

module.exports = { cacheFolder, integrityOf, readCached, writeCached };
