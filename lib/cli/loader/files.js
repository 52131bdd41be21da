'use strict';

// Finds a module on disk, by the rules of Nexus.js.

const fs = require('node:fs');
const path = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');

const ENDINGS = ['', '.mjs', '.js', `${path.sep}index.mjs`, `${path.sep}index.js`];

/** @param {string} file */
function isFile(file) {
  try {
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/**
 * @param {string} location An absolute path, perhaps of a folder or without its extension.
 * @param {string} [excluded] A file to pass over.
 */
function findModule(location, excluded) {
  return ENDINGS.map((ending) => path.normalize(location + ending)).find(
    (file) => file !== excluded && isFile(file),
  );
}

/**
 * Node reads a specifier as a URL, with escapes and a query, and Nexus.js as a path. Both are tried.
 * @param {string} specifier
 * @param {string} parentURL
 * @returns {string | undefined} A URL.
 */
function findImport(specifier, parentURL) {
  const parent = fileURLToPath(parentURL);
  // A file named after a package means the package by that name, and not itself.
  const excluded = /^(\.|\/|file:)/.test(specifier) ? undefined : parent;
  try {
    const url = new URL(specifier, parentURL);
    const file = findModule(fileURLToPath(url), excluded);
    if (file) return `${pathToFileURL(file)}${url.search}${url.hash}`;
  } catch {
    // It is no URL of a file, as with a lone % in it.
  }
  const file = findModule(path.resolve(path.dirname(parent), specifier), excluded);
  return file && pathToFileURL(file).href;
}

module.exports = { findImport, findModule };
