'use strict';

// Whose code a file is.

const fs = require('node:fs');
const path = require('node:path');
const { fileURLToPath } = require('node:url');

const OUR_FOLDER = path.join(__dirname, '..', path.sep);
const PACKAGES = `${path.sep}node_modules${path.sep}`;

/** Where `process` has the file that `serve` runs as a program. Any copy of the package can read it. */
const SERVED_ENTRY = Symbol.for('nexus-parallel.servedEntry');

/** @type {string[] | undefined} */
let entries;

/** The files that started the app. Under a process manager there are two. */
function entryFiles() {
  entries ??= [require.main?.filename, process.argv[1]].flatMap((file) => {
    try {
      return file && path.isAbsolute(file) ? [fs.realpathSync(require.resolve(file))] : [];
    } catch {
      return []; // With `node -e`, the first argument need not be a file.
    }
  });
  /** @type {string | undefined} */
  const served = Reflect.get(process, SERVED_ENTRY);
  return served ? [...entries, served] : entries;
}

/** @param {string} url A script's name in V8. */
function fileOf(url) {
  if (url.startsWith('file:')) return fileURLToPath(url);
  return path.isAbsolute(url) ? url : undefined;
}

/**
 * The name of the package that a file belongs to, if it is not the user's own.
 * @param {string} file
 */
function packageOf(file) {
  if (file.startsWith(OUR_FOLDER)) return 'nexus-parallel';
  const at = file.lastIndexOf(PACKAGES);
  return at < 0
    ? undefined
    : packageNamed(file.slice(at + PACKAGES.length).replaceAll(path.sep, '/'));
}

/** @param {string} specifier One that starts with the name of a package. */
function packageNamed(specifier) {
  return specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
}

/**
 * A file's text as Node would compile it, unless a transpiler is at work.
 * @param {string} file
 */
function readSource(file) {
  try {
    const text = fs.readFileSync(file, 'utf8');
    return text.startsWith('\ufeff') ? text.slice(1) : text;
  } catch {
    return undefined; // It is gone, or was never on disk.
  }
}

module.exports = { SERVED_ENTRY, entryFiles, fileOf, packageNamed, packageOf, readSource };
