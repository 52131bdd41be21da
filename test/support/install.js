'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { ROOT, output } = require('./child.js');
const { scratchFolder } = require('./scratch.js');

/** Runs npm as a user would, without the settings that `npm test` passes down. */
function npm(args, cwd, env) {
  const inherited = Object.keys(process.env).filter((name) =>
    /^npm_(package|lifecycle|config_local)/.test(name),
  );
  const cleared = Object.fromEntries(inherited.map((name) => [name, undefined]));
  // On Windows npm is a batch file, which only a shell can start.
  const shell = process.platform === 'win32';
  return output('npm', args, { cwd, shell, timeout: 900_000, env: { ...cleared, ...env } });
}

/** An environment whose PATH leads to no Rust. */
function withoutRust() {
  const cargo = process.platform === 'win32' ? 'cargo.exe' : 'cargo';
  const folders = process.env.PATH.split(path.delimiter);
  const rest = folders.filter((folder) => !fs.existsSync(path.join(folder, cargo)));
  return { PATH: rest.join(path.delimiter) };
}

/** An empty app outside the checkout. */
function emptyApp() {
  return scratchFolder({ 'package.json': '{ "private": true }' });
}

async function pack() {
  const folder = scratchFolder();
  await npm(['pack', '--pack-destination', folder], ROOT);
  return path.join(folder, fs.readdirSync(folder)[0]);
}

/** Makes packages of this checkout visible to an app, as if it had installed them. */
function lend(app, ...names) {
  for (const name of names) {
    const link = path.join(app, 'node_modules', name);
    fs.mkdirSync(path.dirname(link), { recursive: true });
    fs.symlinkSync(path.join(ROOT, 'node_modules', name), link, 'junction');
  }
}

module.exports = { emptyApp, lend, npm, pack, withoutRust };
