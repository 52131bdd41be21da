'use strict';

const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');

const NEEDS_IMPORT = ['ERR_REQUIRE_ESM', 'ERR_REQUIRE_ASYNC_MODULE'];

/** @param {string} file */
function isInModulePackage(file) {
  for (let folder = path.dirname(file); ; folder = path.dirname(folder)) {
    const manifest = path.join(folder, 'package.json');
    if (fs.existsSync(manifest)) return createRequire(manifest)(manifest).type === 'module';
    if (folder === path.dirname(folder)) return false;
  }
}

/**
 * Whether a file is an ES module that `require` would take for CommonJS, or would not find. In
 * TypeScript, `job.js` is the usual name for `job.ts`.
 * @param {string} file
 */
function needsImport(file) {
  if (/\.m[jt]s$/.test(file)) return true;
  const isTypeScript = /\.tsx?$/.test(file) || (file.endsWith('.js') && !fs.existsSync(file));
  return isTypeScript && isInModulePackage(file);
}

/**
 * The TypeScript file for which a name of JavaScript stands, if a transpiler is there to load it.
 * @param {string} file
 */
function sourceFileOf(file) {
  const typeScript = file.replace(/\.(c?)js$/, '.$1ts');
  return require.extensions['.ts'] && !fs.existsSync(file) && fs.existsSync(typeScript)
    ? typeScript
    : file;
}

/**
 * Loads a user's module of either kind. `require` comes first, since transpilers that are loaded
 * with `--require` hook nothing else.
 * @param {string} file
 * @param {boolean} [mustImport] Whether `require` could take the file for what it is not.
 * @returns {Promise<{ exports: any }>} Boxed, since the exports may have a `then`.
 */
async function loadFile(file, mustImport = false) {
  try {
    if (!mustImport && !needsImport(file))
      return { exports: createRequire(file)(sourceFileOf(file)) };
  } catch (error) {
    if (!NEEDS_IMPORT.includes(/** @type {any} */ (error)?.code)) throw error;
  }
  try {
    return { exports: await import(pathToFileURL(file).href) };
  } catch (error) {
    // The transpiler hooks only `require`.
    const isUnhooked =
      Object(error).code === 'ERR_UNKNOWN_FILE_EXTENSION' && require.extensions['.ts'];
    if (isUnhooked) return { exports: createRequire(file)(file) };
    throw error;
  }
}

module.exports = { loadFile, needsImport };
