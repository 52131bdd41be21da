'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { ROOT, output } = require('./child.js');
const { FETCH_ENV, emulator, isWine } = require('./platform.js');
const { scratchFolder } = require('./scratch.js');

/** Runs npm as a user would, without the settings that `npm test` passes down. */
function npm(args, cwd, env) {
  const inherited = Object.keys(process.env).filter((name) =>
    /^npm_(package|lifecycle|config_local)/.test(name),
  );
  const cleared = Object.fromEntries(inherited.map((name) => [name, undefined]));
  // On Windows npm is a batch file, which only a shell can start.
  const shell = process.platform === 'win32';
  return output('npm', args, {
    cwd,
    shell,
    timeout: 900_000,
    env: { ...cleared, ...FETCH_ENV, ...env },
  });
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
  // An emulated platform's addon has been built already, and cannot be built there.
  const flags = emulator ? ['--ignore-scripts'] : [];
  await npm(['pack', ...flags, '--pack-destination', folder], ROOT);
  return path.join(folder, fs.readdirSync(folder)[0]);
}

/** Makes a package's folder visible to an app, as if the app had installed it. */
function lendFolder(app, name, folder) {
  // Wine 8 cannot make links, so `scripts/emulators/wine.js` has made them above every app.
  if (isWine) return;
  const link = path.join(app, 'node_modules', name);
  fs.mkdirSync(path.dirname(link), { recursive: true });
  fs.symlinkSync(folder, link, 'junction');
}

/** Lends packages that this checkout has installed. */
function lend(app, ...names) {
  for (const name of names) lendFolder(app, name, path.join(ROOT, 'node_modules', name));
}

module.exports = { emptyApp, lend, lendFolder, npm, pack, withoutRust };
