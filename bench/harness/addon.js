'use strict';

// A rival that is written in Rust is a crate of its own under bench/.

const { execFileSync } = require('node:child_process');
const path = require('node:path');

/** @param {string} crate Its name, which is also its folder's. */
function buildAddon(crate) {
  const args = ['build', '--release', '--locked', '--quiet', '--target-dir', 'target'];
  execFileSync('cargo', args, { cwd: path.join(__dirname, '..', crate), stdio: 'inherit' });
}

/**
 * @param {string} crate One that `buildAddon` has built.
 * @returns {any} Its exports.
 */
function loadAddon(crate) {
  const name = crate.replaceAll('-', '_');
  const file =
    { darwin: `lib${name}.dylib`, win32: `${name}.dll` }[process.platform] ?? `lib${name}.so`;
  const addon = { exports: {} };
  process.dlopen(addon, path.join(__dirname, '..', crate, 'target', 'release', file));
  return addon.exports;
}

module.exports = { buildAddon, loadAddon };
