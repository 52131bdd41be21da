'use strict';

// The module hooks of a program, in a form that suits both of Node's hook APIs: `next` gives a value
// under `module.registerHooks`, and a promise under `module.register`.

const { isBuiltin } = require('node:module');
const { pathToFileURL } = require('node:url');
const { findImport } = require('./files.js');

/** @import { Program } from '../run.js' */
/** @typedef {{ url: string, format?: string | null, shortCircuit?: boolean }} Resolved */
/** @typedef {{ parentURL?: string, conditions?: Iterable<string>, importAttributes?: { type?: string } }} Context */
/** @typedef {(specifier: string, context: Context) => any} Next */

const HERE = pathToFileURL(__filename).href;
const OUR_FOLDER = new URL('../..', HERE).href;
const REMOTE = /^https?:/i;
/** Any other file of a program is an ES module, whatever a package.json says. */
const OTHER_FORMAT = /\.(cjs|json|node|wasm|[cm]?ts)$/;

/** @type {Program} */
let program;
/** @type {string | undefined} The installed package that the program itself is part of. */
let home;
/** @type {import('./remote.js').RemoteModules | undefined} */
let remoteModules;
/** Modules that came from a package. A linked one has no node_modules in its path to tell by. */
const fromPackages = new Set();

/** @param {string} url */
function packageFolder(url) {
  return /.*\/node_modules\/(@[^/]+\/)?[^/]+\//.exec(url)?.[0];
}

/** @param {Program} given */
function initialize(given) {
  program = given;
  home = packageFolder(pathToFileURL(program.entry).href);
}

function remote() {
  remoteModules ??= new (require('./remote.js').RemoteModules)(program);
  return remoteModules;
}

/**
 * Whether a module is a file of the program's. Packages were written for Node, and keep its rules.
 * @param {string} url
 */
function isOwnFile(url) {
  if (!url.startsWith('file:') || url.startsWith(OUR_FOLDER) || fromPackages.has(url)) return false;
  const folder = packageFolder(url);
  return !folder || folder === home;
}

/**
 * @param {Resolved | Promise<Resolved>} result
 * @param {(resolved: Resolved) => Resolved} change
 */
function after(result, change) {
  return 'then' in result ? result.then(change) : change(result);
}

/** @param {Resolved} resolved */
function asProgramFile(resolved) {
  const isModule = isOwnFile(resolved.url) && !OTHER_FORMAT.test(new URL(resolved.url).pathname);
  return isModule ? { ...resolved, format: 'module' } : resolved;
}

/** @param {Resolved} resolved */
function asPackageFile(resolved) {
  fromPackages.add(resolved.url);
  return resolved;
}

/**
 * @param {string} specifier
 * @param {Context} context
 * @param {Next} next
 */
function resolve(specifier, context, next) {
  const { parentURL = HERE, conditions = [] } = context;
  if ([...conditions].includes('require')) return next(specifier, context);

  // The copy that the global is from, whether or not the program has one installed.
  if (/^nexus-parallel($|\/)/.test(specifier))
    return after(next(specifier, { ...context, parentURL: HERE }), asPackageFile);

  // Node 20 would refuse a downloaded module these, and later versions do not.
  if (REMOTE.test(parentURL) && isBuiltin(specifier))
    return next(specifier, { ...context, parentURL: HERE });

  const hasScheme = URL.canParse(specifier);
  if (REMOTE.test(hasScheme ? specifier : parentURL))
    return { url: remote().resolve(new URL(specifier, parentURL)), shortCircuit: true };

  const isOurs = hasScheme ? specifier.startsWith('file:') : isOwnFile(parentURL);
  const found =
    isOurs && !specifier.startsWith('#') && findImport(specifier, hasScheme ? HERE : parentURL);
  if (found) return after(next(found, context), asProgramFile);
  const isAlias = isOurs && specifier.startsWith('#');
  return after(next(specifier, context), isAlias ? asProgramFile : asPackageFile);
}

/**
 * @param {string} url
 * @param {Context} context
 * @param {Next} next
 */
function load(url, context, next) {
  if (!REMOTE.test(url)) return next(url, context);
  const format = context.importAttributes?.type === 'json' ? 'json' : 'module';
  return { format, source: remote().source(new URL(url)), shortCircuit: true };
}

module.exports = { initialize, load, resolve };
