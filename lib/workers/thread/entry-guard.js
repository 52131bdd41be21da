'use strict';

// Keeps the app's entry file from running again, as it would if a task's module imported it.

const Module = require('node:module');
const { pathToFileURL } = require('node:url');
const { readSource } = require('../../capture/files.js');
const { NexusError } = require('../../errors.js');
const { setup } = require('./parent.js');

let isGuarded = false;

/** @param {string} file */
function refusal(file) {
  return `A task needs ${file}, which is the app's entry file and is never run again. Move what is shared to a module of its own`;
}

/**
 * A module hook slows every later import, so it is only for an entry with exports to import.
 * @param {string[]} files
 */
function hookImports(files) {
  const refusals = Object.fromEntries(
    files.map((file) => [pathToFileURL(file).href, refusal(file)]),
  );
  /** @type {Function | undefined} */
  const registerHooks = Reflect.get(Module, 'registerHooks');
  if (!registerHooks)
    return Module.register?.(pathToFileURL(require.resolve('./entry-hook.js')), { data: refusals });
  const { initialize, resolve } = require('./entry-hook.js');
  initialize(refusals);
  registerHooks({ resolve });
}

/** @param {string} file */
function hasEsExports(file) {
  const source = readSource(file) ?? '';
  // A file without the word needs no parsing, and one that cannot be parsed may have anything.
  if (!source.includes('export')) return false;
  const program = require('../../syntax/parse.js').parseFile(source);
  return !program || program.body.some((/** @type {any} */ { type }) => type.startsWith('Export'));
}

function guardEntry() {
  if (isGuarded) return;
  isGuarded = true;
  for (const file of setup.entryFiles) {
    const stub = Object.assign(new Module(file), { filename: file, loaded: true });
    require.cache[file] = Object.defineProperty(stub, 'exports', {
      get() {
        throw new NexusError('ERR_NEXUS_CAPTURE', refusal(file));
      },
    });
  }
  const modules = setup.entryFiles.filter(hasEsExports);
  if (modules.length > 0) hookImports(modules);
}

module.exports = { guardEntry };
