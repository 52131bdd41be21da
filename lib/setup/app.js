'use strict';

// The app's own files as outlines, and how they and their packages are connected.

const fs = require('node:fs');
const { createRequire, isBuiltin } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { fileOf, packageNamed, packageOf, readSource } = require('../capture/files.js');
const { globalOfPatch } = require('../capture/patches.js');
const { Outline, outlineOf } = require('./outline.js');

/** @typedef {{ file: string, package?: undefined } | { package: string, file?: undefined }} Target */

/** A larger file is a bundle or generated data, and is passed over. */
const MAX_FILE = 8 * 2 ** 20;
const NOT_CODE = ['.json', '.node', '.wasm'];
/** What a transpiler's loader tries for a name that Node does not find. */
const ENDINGS = ['', '.ts', '.tsx', '.mts', '.cts', '.jsx', '.js', '/index.ts', '/index.js'];

class App {
  /** @type {Set<string>} Files that are not JavaScript as they are on disk. */
  unreadable = new Set();
  /** @type {Map<string, { url: string, source: string }>} Those, as the main thread compiled them. */
  compiled = new Map();
  /** @type {Map<string, Outline>} */
  #outlines = new Map();
  /** @type {Map<string, Target>} */
  #targets = new Map();
  /** @type {Map<string, string>} A file from which each package is found. */
  #importers = new Map();
  /** @type {Map<string, any>} */
  #manifests = new Map();
  /** @type {Map<string, string>} The texts of packages' files, by specifier. */
  #texts = new Map();

  /** @param {string} file */
  outline(file) {
    let outline = this.#outlines.get(file);
    if (!outline) {
      const source = NOT_CODE.includes(path.extname(file))
        ? ''
        : (this.compiled.get(file)?.source ?? readSource(file) ?? '');
      outline = outlineOf(source.length > MAX_FILE ? '' : source);
      // A TypeScript file that has no types is compiled all the same.
      const isCompiled = !outline || /\.([cm]?ts|[jt]sx)$/.test(file);
      if (isCompiled && !this.compiled.has(file)) this.unreadable.add(file);
      outline ??= new Outline('');
      this.#outlines.set(file, outline);
    }
    return outline;
  }

  /** @param {{ file: string, url: string, source: string }} script */
  addCompiled({ file, url, source }) {
    this.compiled.set(file, { url, source });
    this.#outlines.delete(file);
    this.unreadable.delete(file);
  }

  /**
   * @param {string | undefined} from
   * @param {string} specifier
   * @returns {Target} The name of one of Node's modules has the prefix `node:`.
   */
  resolve(from, specifier) {
    const key = `${from && path.dirname(from)}\n${specifier}`;
    let target = this.#targets.get(key);
    if (!target) {
      const importer = from && path.isAbsolute(from) ? from : path.join(process.cwd(), 'task');
      const file = isBuiltin(specifier) ? undefined : findFile(importer, specifier);
      const name = isBuiltin(specifier)
        ? `node:${specifier.replace('node:', '')}`
        : file
          ? packageOf(file)
          : packageNamed(specifier);
      target = name === undefined ? { file: file ?? '' } : { package: name };
      if (name && !this.#importers.has(name)) this.#importers.set(name, file ?? importer);
      this.#targets.set(key, target);
    }
    return target;
  }

  /**
   * Some files, and the app's files that loading them loads.
   * @param {Iterable<string>} roots
   * @param {(load: import('./terms.js').Load) => boolean} isFollowed
   */
  closureOf(roots, isFollowed) {
    const files = new Set(roots);
    for (const file of files) {
      for (const load of this.outline(file).loads) {
        const found = isFollowed(load) ? this.resolve(file, load.specifier).file : undefined;
        if (found) files.add(found);
      }
    }
    return files;
  }

  /**
   * The app's files that a module has required on this thread by names that its text does not tell.
   * @param {string} file
   */
  computedChildrenOf(file) {
    const { computedLoads, loads } = this.outline(file);
    if (!computedLoads.has('require')) return [];
    const named = new Set(loads.map(({ specifier }) => this.resolve(file, specifier).file));
    const children = require.cache[file]?.children.map(({ filename }) => filename) ?? [];
    return children.filter((child) => !named.has(child) && !packageOf(child));
  }

  /** @param {string} name */
  #manifest(name) {
    if (!this.#manifests.has(name)) {
      const importer = this.#importers.get(name);
      const folders = (importer && createRequire(importer).resolve.paths(name)) || [];
      const text = folders
        .map((folder) => path.join(folder, name, 'package.json'))
        .filter(fs.existsSync)
        .map(readSource)[0];
      try {
        this.#manifests.set(name, JSON.parse(text ?? '{}'));
      } catch {
        this.#manifests.set(name, {}); // Node would not have loaded it.
      }
    }
    return this.#manifests.get(name);
  }

  /**
   * Whether a package lists another among its dependencies of any kind.
   * @param {string} name
   * @param {string} other
   */
  mentions(name, other) {
    const { dependencies, devDependencies, peerDependencies } = this.#manifest(name);
    return Object.hasOwn({ ...dependencies, ...devDependencies, ...peerDependencies }, other);
  }

  /**
   * Whether loading or calling a package may be what made one of some patches. It is if the patch's
   * code is its own or a dependency's. Where that is not known, the file has to name the patch.
   * @param {string} from
   * @param {string} specifier
   * @param {readonly import('../capture/patches.js').Patch[]} patches
   */
  mayPatch(from, specifier, patches) {
    return patches.some((patch) => {
      const { key, maker } = patch;
      const name = this.resolve(from, specifier).package ?? '';
      if (maker !== undefined)
        return maker === name || Object.hasOwn(this.#manifest(name).dependencies ?? {}, maker);
      const text = this.#texts.get(specifier) ?? readSource(findFile(from, specifier) ?? '') ?? '';
      this.#texts.set(specifier, text);
      return text.includes(key) && text.includes(globalOfPatch(patch));
    });
  }

  /**
   * Whether one package is a plugin of another, and so shares its state.
   * @param {string} plugin
   * @param {string} host
   * @param {boolean} [isLoose] Whether its name or any dependency is evidence enough.
   */
  isPluginOf(plugin, host, isLoose = false) {
    const { peerDependencies = {}, dependencies = {} } = this.#manifest(plugin);
    const isNamedAfter =
      plugin.startsWith(`${host}-`) ||
      plugin.split('/')[0] === `@${host.replace('@', '').split('/')[0]}`;
    const depends = Object.hasOwn(dependencies, host);
    return (
      Object.hasOwn(peerDependencies, host) ||
      (isLoose ? isNamedAfter || depends : isNamedAfter && depends)
    );
  }
}

/**
 * @param {string} from
 * @param {string} specifier
 */
function findFile(from, specifier) {
  try {
    return createRequire(from).resolve(fileOf(specifier) ?? specifier);
  } catch {
    if (!/^(\.|\/|file:)/.test(specifier)) return undefined;
    const named = fileOf(new URL(specifier, pathToFileURL(from)).href) ?? '';
    const stems = [named, named.replace(/\.[cm]?js$/, '')];
    const candidates = stems.flatMap((stem) => ENDINGS.map((ending) => stem + ending));
    return candidates.find((each) => fs.existsSync(each) && fs.statSync(each).isFile()) ?? named;
  }
}

module.exports = { App };
