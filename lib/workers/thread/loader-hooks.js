'use strict';

// A transpiler such as tsx registers its hooks for ES modules only on the main thread, where Node has
// no synchronous hooks. A worker registers the same hooks once it has to import TypeScript.

const Module = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { fileOf, packageOf } = require('../../capture/files.js');
const { setup } = require('./parent.js');

/** @type {Promise<void> | undefined} */
let registered;

/** @param {string} preload As it was given to `--import` or `--require`. */
async function registerHooksOf(preload) {
  const name = preload.replace(/^"|"$/g, '');
  const file = fileOf(name) ?? Module.createRequire(path.join(process.cwd(), 'task')).resolve(name);
  // Only a package's ES module is known to have run as such, so that importing it runs nothing.
  if (!packageOf(file) || !file.endsWith('.mjs')) return;
  const { href } = pathToFileURL(file);
  const hooks = await import(href);
  if (typeof hooks.load === 'function') Module.register(href, { data: {} });
}

/** Resolves when this thread imports what the main thread does, as far as that can be arranged. */
function useLoaderHooks() {
  const isNeeded = require.extensions['.ts'] && !Reflect.has(Module, 'registerHooks');
  registered ??= Promise.allSettled(isNeeded ? setup.nodePreloads.map(registerHooksOf) : []).then(
    () => {},
  );
  return registered;
}

module.exports = { useLoaderHooks };
