'use strict';

// Turns V8's frames into places in the source that the user wrote. This may run in an interrupt, so
// it uses no regular expression (see `sampler.js`).

const fs = require('node:fs');
const { SourceMap, findSourceMap } = require('node:module');
const path = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');

/** @import { RawFrame } from './sampler.js' */

/**
 * @typedef {object} Frame
 * @property {string} function
 * @property {string} file A path, a `node:` name, or nothing for a built-in function.
 * @property {number} line
 * @property {number} column
 * @property {number} startLine Of the function.
 * @property {boolean} isAwaiting Whether it only awaits the frames above it.
 */

/** @typedef {{ map: SourceMap, base: URL }} LocatedMap */

const OUR_FOLDER = path.join(__dirname, '..', path.sep);
/** How many files' source maps are kept. */
const MAX_MAPS = 200;
const MAP_COMMENT = '\n//# sourceMappingURL=';

/** @type {Map<string, LocatedMap | undefined>} */
const maps = new Map();

/** @param {string} file A path or a URL. */
function toPath(file) {
  try {
    return file.startsWith('file:') ? fileURLToPath(file) : file;
  } catch {
    // A script may call itself anything.
    return file;
  }
}

/**
 * @param {string} source As a source map names it.
 * @param {URL} base
 */
function resolveSource(source, base) {
  if (path.isAbsolute(source) || !URL.canParse(source, base.href)) return source;
  return toPath(new URL(source, base).href);
}

/** @param {string} file */
function isOurFile(file) {
  return file.startsWith(OUR_FOLDER);
}

/** @param {string} file */
function isPackageFile(file) {
  return file.split(path.sep).includes('node_modules');
}

/**
 * Whether a file is the app's own, and not Node's, a package's or ours.
 * @param {string} file
 */
function isAppFile(file) {
  return path.isAbsolute(file) && !isPackageFile(file) && !isOurFile(file);
}

/**
 * Node has the maps of what a loader compiled, if source maps are on. A compiled file on disk
 * names its own.
 * @param {string} file As V8 names it.
 * @returns {LocatedMap | undefined}
 */
function loadMap(file) {
  try {
    const base = pathToFileURL(toPath(file));
    // Node would match a URL, or a package's path, against a regular expression.
    if (isPackageFile(toPath(file))) return undefined;
    const known = findSourceMap(toPath(file));
    if (known) return { map: known, base };
    if (!isAppFile(toPath(file))) return undefined;
    const [, ...comments] = fs.readFileSync(base, 'utf8').split(MAP_COMMENT);
    const reference = comments.at(-1)?.split('\n', 1)[0].trim();
    if (!reference) return undefined;
    const url = new URL(reference, base);
    const isInline = url.protocol === 'data:';
    const bytes = isInline
      ? Buffer.from(url.pathname.split(',')[1], 'base64')
      : fs.readFileSync(url);
    const payload = JSON.parse(new TextDecoder().decode(bytes));
    const folder = payload.sourceRoot ?? '';
    const root = folder === '' || folder.endsWith('/') ? folder : `${folder}/`;
    return { map: new SourceMap(payload), base: new URL(root, isInline ? base : url) };
  } catch {
    // Without a readable map, the compiled place is the best there is.
    return undefined;
  }
}

/** @param {string} file */
function mapOf(file) {
  if (!maps.has(file)) {
    if (maps.size >= MAX_MAPS) maps.delete(/** @type {string} */ (maps.keys().next().value));
    maps.set(file, loadMap(file));
  }
  return maps.get(file);
}

/**
 * @param {LocatedMap} located
 * @param {number} line
 * @param {number} column 0 stands for anywhere on the line.
 */
function original({ map, base }, line, column) {
  const entry = /** @type {any} */ (map.findEntry(line - 1, column === 0 ? 2 ** 30 : column - 1));
  if (!entry.originalSource) return undefined;
  return {
    file: resolveSource(entry.originalSource, base),
    line: entry.originalLine + 1,
    column: entry.originalColumn + 1,
  };
}

/**
 * @param {RawFrame} raw
 * @returns {Frame}
 */
function locate({ name, file, line, column, startLine, startColumn, isAwaiting }) {
  const map = file && !file.startsWith('node:') ? mapOf(file) : undefined;
  return {
    function: name || '<anonymous>',
    ...((map && original(map, line, column)) ?? { file: toPath(file), line, column }),
    startLine: (map && original(map, startLine, startColumn)?.line) ?? startLine,
    isAwaiting,
  };
}

/**
 * The files that a script was compiled from, or else the script's own.
 * @param {string} file As V8 names it.
 */
function sourcesOf(file) {
  const located = mapOf(file);
  if (!located) return [toPath(file)];
  return located.map.payload.sources.map((source) => resolveSource(source, located.base));
}

module.exports = { isAppFile, isOurFile, locate, sourcesOf, toPath };
