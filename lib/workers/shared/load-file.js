'use strict';

const { createRequire } = require('node:module');
const { pathToFileURL } = require('node:url');

const NEEDS_IMPORT = ['ERR_REQUIRE_ESM', 'ERR_REQUIRE_ASYNC_MODULE'];

/**
 * Loads a user's module of either kind. `require` comes first, since transpilers that are loaded
 * with `--require` hook nothing else.
 * @param {string} file
 * @param {boolean} [mustImport] Whether `require` could take the file for what it is not.
 * @returns {Promise<{ exports: any }>} Boxed, since the exports may have a `then`.
 */
async function loadFile(file, mustImport = false) {
  try {
    if (!mustImport && !/\.m[jt]s$/.test(file)) return { exports: createRequire(file)(file) };
  } catch (error) {
    if (!NEEDS_IMPORT.includes(/** @type {any} */ (error)?.code)) throw error;
  }
  return { exports: await import(pathToFileURL(file).href) };
}

module.exports = { loadFile };
