'use strict';

// What it takes to build for other platforms. Rust's standard libraries and Zig are installed here,
// since that needs no root. For any other program that is missing, the user is told what to install.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { ROOT, fail, run } = require('../command.js');

/** Downloaded tools are kept here. `.ci/run` uses the same folder. */
const TOOLS = path.join(
  process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'),
  'nexus-parallel',
);

/**
 * Exits with one message that names every missing program.
 * @param {Record<string, string>} packages Debian's package for each program or absolute path.
 */
function needPrograms(packages) {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  const missing = Object.keys(packages).filter(
    (name) => !folders.some((folder) => fs.existsSync(path.resolve(folder, name))),
  );
  if (missing.length === 0) return;
  const names = new Set(missing.map((name) => packages[name]));
  fail(
    `Not found: ${missing.join(', ')}. On Debian or Ubuntu, run:\n` +
      `  sudo apt-get install ${[...names].join(' ')}`,
  );
}

/** @param {string[]} triples The targets whose standard library has to be installed. */
function installRustTargets(triples) {
  const sysroot = String(run('rustc', ['--print', 'sysroot'], { stdio: 'pipe' }).stdout).trim();
  const missing = triples.filter(
    (triple) => !fs.existsSync(path.join(sysroot, 'lib', 'rustlib', triple, 'lib')),
  );
  if (missing.length === 0) return;
  if (spawnSync('rustup', ['--version']).status !== 0) {
    fail(
      `Rust has no standard library for ${missing.join(', ')}, and rustup, which would add it, ` +
        'was not found. Install Rust from https://rustup.rs.',
    );
  }
  run('rustup', ['target', 'add', ...missing], { stdio: ['ignore', 2, 2] });
}

/**
 * Installs the pinned Zig and cargo-zigbuild.
 * @returns {NodeJS.ProcessEnv} An environment in which `cargo zigbuild` and `python-zig` run.
 */
function installZig() {
  const folder = path.join(TOOLS, 'zig');
  const pip = path.join(folder, 'bin', 'pip');
  if (!fs.existsSync(pip)) {
    needPrograms({ python3: 'python3-venv' });
    run('python3', ['-m', 'venv', folder], { stdio: ['ignore', 2, 2] });
  }
  const requirements = path.join(ROOT, 'scripts', 'requirements.txt');
  run(pip, ['install', '--quiet', '--disable-pip-version-check', '-r', requirements]);
  return { ...process.env, PATH: `${path.dirname(pip)}${path.delimiter}${process.env.PATH}` };
}

module.exports = { TOOLS, installRustTargets, installZig, needPrograms };
