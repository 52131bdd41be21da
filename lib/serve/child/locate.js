'use strict';

// Where the app's file is, and how it has to be loaded.

const fs = require('node:fs');
const path = require('node:path');

/**
 * Whether the nearest package.json says `"type": "module"`.
 * @param {string} location
 * @returns {boolean}
 */
function isInModulePackage(location) {
  const folder = path.dirname(location);
  try {
    return require(path.join(folder, 'package.json')).type === 'module';
  } catch {
    return folder !== location && isInModulePackage(folder);
  }
}

/**
 * A transpiler such as tsx compiles whatever is required as CommonJS, and knows `app.js` for
 * `app.ts` only in an import. So an ES module is imported, even if no file has its name.
 * @param {string} location
 */
function locate(location) {
  /** @param {string} file */
  const isModule = (file) => /\.[jt]sx?$/.test(file) && isInModulePackage(file);
  if (!fs.existsSync(location) && isModule(location)) return { file: location, mustImport: true };
  const file = require.resolve(location);
  return { file, mustImport: isModule(file) };
}

module.exports = { locate };
