'use strict';

const { execFileSync } = require('node:child_process');
const path = require('node:path');

const CRATE = path.join(__dirname, '..', 'neon-baseline');
const LIBRARY = { darwin: 'libneon_baseline.dylib', win32: 'neon_baseline.dll' };

function buildBaseline() {
  const args = ['build', '--release', '--locked', '--quiet', '--target-dir', 'target'];
  execFileSync('cargo', args, { cwd: CRATE, stdio: 'inherit' });
}

/** @returns {{ toDataURL(text: string): Promise<string> }} */
function loadBaseline() {
  const addon = { exports: {} };
  const file = LIBRARY[process.platform] ?? 'libneon_baseline.so';
  process.dlopen(addon, path.join(CRATE, 'target', 'release', file));
  return addon.exports;
}

module.exports = { buildBaseline, loadBaseline };
