'use strict';

const path = require('node:path');

/**
 * A file as the user would name it: from the working folder, or from its package.
 * @param {string} file
 */
function shortPath(file) {
  if (!path.isAbsolute(file)) return file;
  return path.relative(process.cwd(), file).replace(/^.*node_modules[\\/]/, '');
}

/** @param {{ file: string, line: number }} place */
function shortPlace({ file, line }) {
  return `${shortPath(file)}:${line}`;
}

module.exports = { shortPath, shortPlace };
