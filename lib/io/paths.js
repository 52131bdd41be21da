'use strict';

// Paths as Nexus.js builds them. Unlike `node:path`, this never drops a `..`, which after a symbolic
// link would lead somewhere else.

const path = require('node:path');
const { invalidArgument } = require('../errors.js');

/** @param {unknown} file */
function checkPath(file) {
  const text = file instanceof URL ? require('node:url').fileURLToPath(file) : file;
  if (typeof text === 'string' && !text.includes('\0')) return text;
  throw invalidArgument('The path', 'a string without NUL, or a file: URL', file);
}

/** @param {string | undefined} character */
function isSeparator(character) {
  return character === path.sep || character === '/';
}

/** @param {(string | URL)[]} parts */
function join(...parts) {
  return parts.map(checkPath).reduce((joined, part) => {
    if (!joined || !part) return joined + part;
    const [before, after] = [joined.at(-1), part[0]].map(isSeparator);
    if (before && after) return joined + part.slice(1);
    return before || after ? joined + part : joined + path.sep + part;
  }, '');
}

/** @param {(string | URL)[]} parts */
function absolute(...parts) {
  const joined = join(...parts);
  return path.isAbsolute(joined) ? joined : join(process.cwd(), joined);
}

module.exports = { absolute, checkPath, join };
