'use strict';

// The folder of compiled addons. `portable.json` in it records which ones `pack:all` made, and from
// which source, so that an ordinary build neither replaces a current one nor packs an outdated one.

const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { binaryPath } = require('../../lib/native/binary.js');

/** @typedef {Record<string, { source: string, binary: string }>} Records Hashes, by file name. */

/** @param {string | Buffer} data */
const sha256 = (data) => createHash('sha256').update(data).digest('hex');

/** @returns {{ libc: 'gnu' | 'musl', name: string }} This machine's libc, and its addon's file. */
function hostAddon() {
  const { header } = /** @type {any} */ (process.report.getReport());
  const libc = process.platform === 'linux' && !header.glibcVersionRuntime ? 'musl' : 'gnu';
  return { libc, name: path.basename(binaryPath(libc)) };
}

class Prebuilds {
  #root;
  #folder;
  #recordFile;
  /** @type {string} Taken at the start, so that an edit during a build leaves that build outdated. */
  #source;

  /** @param {string} root The project's folder. */
  constructor(root) {
    this.#root = root;
    this.#folder = path.join(root, 'prebuilds');
    this.#recordFile = path.join(this.#folder, 'portable.json');
    this.#source = this.#hashSource();
  }

  /**
   * Whether `pack:all` made this very file, from the source as it is now.
   * @param {string} name
   */
  isPortable(name) {
    const record = this.#read()[name];
    return record?.source === this.#source && record.binary === this.#hashOf(name);
  }

  /** @returns {string[]} The files that `pack:all` had made from another source. */
  removeOutdated() {
    const records = this.#read();
    const outdated = Object.keys(records).filter(
      (name) =>
        records[name].source !== this.#source && records[name].binary === this.#hashOf(name),
    );
    for (const name of outdated) fs.rmSync(path.join(this.#folder, name));
    return outdated;
  }

  /**
   * @param {string} library
   * @param {string} name
   */
  install(library, name) {
    if (this.#hashOf(name) === sha256(fs.readFileSync(library))) return;
    const target = path.join(this.#folder, name);
    fs.mkdirSync(this.#folder, { recursive: true });
    // Writing over a library crashes the processes that have it loaded. Renaming over it does not.
    fs.copyFileSync(library, `${target}.new`);
    fs.renameSync(`${target}.new`, target);
  }

  /**
   * @param {string} library
   * @param {string} name
   */
  installPortable(library, name) {
    this.install(library, name);
    const record = { source: this.#source, binary: this.#hashOf(name) };
    const text = JSON.stringify({ ...this.#read(), [name]: record }, null, 2);
    fs.writeFileSync(this.#recordFile, `${text}\n`);
  }

  /** @returns {Records} */
  #read() {
    const file = this.#recordFile;
    return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {};
  }

  /** @param {string} name */
  #hashOf(name) {
    const file = path.join(this.#folder, name);
    return fs.existsSync(file) ? sha256(fs.readFileSync(file)) : undefined;
  }

  #hashSource() {
    const native = fs
      .readdirSync(path.join(this.#root, 'native'), { recursive: true, encoding: 'utf8' })
      .filter((file) => /\.(rs|toml|c|h)$/.test(file))
      .map((file) => `native/${file.replaceAll(path.sep, '/')}`);
    const lines = ['Cargo.toml', 'Cargo.lock', ...native.sort()].map(
      (file) => `${file} ${sha256(fs.readFileSync(path.join(this.#root, file)))}`,
    );
    return sha256(lines.join('\n'));
  }
}

module.exports = { Prebuilds, hostAddon };
