'use strict';

// The modules that a program imports by URL: from the cache if pinned, else downloaded and pinned.

const { integrityOf, readCached, writeCached } = require('./cache.js');
const { downloadSync } = require('./download-sync.js');
const { importError } = require('./errors.js');
const { readLock, updateLock } = require('./lock-file.js');
const { objectionTo } = require('./policy.js');

/** @import { Program } from '../run.js' */
/** @import { Download } from './download.js' */
/** @import { Lock } from './lock-file.js' */
/** @typedef {{ url: string, integrity: string }} Pin */

/**
 * @param {Lock} lock
 * @param {string} requested
 * @returns {Pin | undefined}
 */
function pinOf({ redirects, modules }, requested) {
  const url = modules.has(requested) ? requested : (redirects.get(requested) ?? requested);
  const integrity = modules.get(url);
  return integrity === undefined ? undefined : { url, integrity };
}

class RemoteModules {
  #program;
  #lock;
  /** @type {Map<string, Download>} By the URL asked for, and by the one that it led to. */
  #known = new Map();

  /** @param {Program} program */
  constructor(program) {
    this.#program = program;
    this.#lock = readLock(program.lockFile);
  }

  /**
   * A module's name is where its redirects end, since its own imports are relative to that.
   * @param {URL} url
   */
  resolve(url) {
    return this.#get(url).url + url.hash;
  }

  /** @param {URL} url */
  source(url) {
    return new TextDecoder().decode(this.#get(url).bytes);
  }

  /** @param {URL} url */
  #get(url) {
    const objection = objectionTo(url);
    if (objection) throw importError(url, objection);
    const [requested] = url.href.split('#');
    const module = this.#known.get(requested) ?? this.#obtain(requested);
    this.#known.set(requested, module).set(module.url, module);
    return module;
  }

  /** @param {string} requested */
  #obtain(requested) {
    const { lockFile, isFrozen } = this.#program;
    // Another thread may have pinned it since.
    if (!pinOf(this.#lock, requested)) this.#lock = readLock(lockFile);
    const pin = pinOf(this.#lock, requested);
    if (pin) return this.#pinned(pin);
    if (!isFrozen) return this.#pinAnew(requested);
    const reason = `${lockFile} does not have it. Run once without --frozen to add it`;
    throw importError(requested, reason, 'ERR_NEXUS_INTEGRITY');
  }

  /**
   * @param {Pin} pin
   * @returns {Download}
   */
  #pinned(pin) {
    const { cacheFolder } = this.#program;
    let /** @type {Uint8Array | undefined} */ bytes = readCached(cacheFolder, pin.integrity);
    if (!bytes) {
      ({ bytes } = downloadSync(pin.url));
      this.#verify(pin, integrityOf(bytes));
      writeCached(cacheFolder, pin.integrity, bytes);
    }
    return { url: pin.url, bytes };
  }

  /**
   * @param {string} requested
   * @returns {Download}
   */
  #pinAnew(requested) {
    const { url, bytes } = downloadSync(requested);
    const integrity = integrityOf(bytes);
    this.#lock = updateLock(this.#program.lockFile, (lock) => {
      // It may have led to a URL that is pinned, or been pinned during the download.
      for (const pin of [pinOf(lock, requested), pinOf(lock, url)]) {
        if (pin) this.#verify(pin, integrity);
      }
      if (url === requested) lock.redirects.delete(requested);
      else lock.redirects.set(requested, url);
      lock.modules.set(url, integrity);
    });
    writeCached(this.#program.cacheFolder, integrity, bytes);
    return { url, bytes };
  }

  /**
   * @param {Pin} pin
   * @param {string} found
   */
  #verify({ url, integrity }, found) {
    if (found === integrity) return;
    const reason =
      `its content has changed. ${this.#program.lockFile} has ${integrity}, but the server sent ` +
      `${found}. If you trust the change, put the new hash in that file`;
    throw importError(url, reason, 'ERR_NEXUS_INTEGRITY');
  }
}

module.exports = { RemoteModules };
