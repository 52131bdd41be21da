'use strict';

// Finds the app's file, and a loader for it if it is TypeScript.

const { createRequire } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { misuse } = require('../errors.js');

/**
 * @param {string} specifier
 * @param {string} from
 */
function resolve(specifier, from) {
  try {
    return createRequire(from).resolve(specifier);
  } catch {
    return undefined;
  }
}

/**
 * Like `node`, it takes a folder, or a file without its extension.
 * @param {string} file
 */
function findEntry(file) {
  const entry = resolve(path.resolve(file), __filename);
  if (entry) return entry;
  throw misuse(`There is no app at ${path.resolve(file)}. Name its file, and not a command`);
}

/**
 * The flags that make Node load a TypeScript file with the app's own loader.
 * @param {string} entry
 * @param {string[]} flags Those that Node gets anyway.
 */
function loaderFlags(entry, flags) {
  if (!/\.([cm]?ts|tsx)$/.test(entry)) return [];
  const given = `${flags.join(' ')} ${process.env.NODE_OPTIONS ?? ''}`;
  if (/tsx|ts-node|swc|esbuild|babel|jiti|oxc|loader|-types/.test(given)) return [];
  const tsx = resolve('tsx', entry);
  if (tsx) return [`--import=${pathToFileURL(tsx)}`];
  const tsNode = resolve('ts-node/register', entry);
  if (tsNode) return [`--require=${tsNode}`];
  if (Reflect.get(process.features, 'typescript') || /--import|--require|-r /.test(given))
    return [];
  const example = `nexus doctor --import tsx ${path.basename(entry)}`;
  throw misuse(`This Node needs a loader for TypeScript. Install tsx, or name yours: "${example}"`);
}

module.exports = { findEntry, loaderFlags };
