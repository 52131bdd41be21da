'use strict';

// Compiles the addon in release mode. Nothing here writes to standard output, which `npm pack`
// keeps for the tarball's name.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, fail, run } = require('../command.js');

/** Exits with advice, unless a recent Rust and a C compiler are installed. */
function needRust() {
  const manifest = fs.readFileSync(path.join(ROOT, 'Cargo.toml'), 'utf8');
  const needed = /rust-version = "(.+)"/.exec(manifest)?.[1] ?? '';
  const answer = spawnSync('cargo', ['--version'], { encoding: 'utf8' });
  const found = /^cargo (\d+\.\d+)/.exec(answer.stdout ?? '')?.[1];
  if (!found) {
    fail(
      `Building nexus-parallel needs Rust ${needed} or later, and cargo was not found.\n` +
        'Install it from https://rustup.rs, open a new terminal and try again.\n' +
        'A tarball made by "npm pack" on a machine with Rust installs without it.',
    );
  }
  if (found.localeCompare(needed, 'en', { numeric: true }) < 0) {
    fail(
      `Building nexus-parallel needs Rust ${needed} or later, not ${found}. Run "rustup update".`,
    );
  }
  if (process.platform !== 'win32' && spawnSync('cc', ['--version']).status !== 0) {
    fail(
      'Rust needs a C compiler to link with, and cc was not found. Install build-essential ' +
        '(Debian, Ubuntu), build-base (Alpine), gcc (Fedora) or "xcode-select --install" (macOS).',
    );
  }
}

/**
 * @param {string[]} command Cargo's subcommand, and the target if it is not this machine.
 * @param {{ isMusl: boolean, env?: NodeJS.ProcessEnv }} options
 * @returns {string} The path of the library that cargo made.
 */
function compile(command, { isMusl, env: given = process.env }) {
  const env = { ...given };
  // Rust links musl statically by default, which rules out a shared library.
  if (isMusl) env.RUSTFLAGS = `${env.RUSTFLAGS ?? ''} -C target-feature=-crt-static`;
  const { stdout } = run(
    'cargo',
    [...command, '--release', '--locked', '--message-format=json-render-diagnostics'],
    { env, stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: 2 ** 28 },
  );
  const messages = String(stdout)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const artifact = messages.findLast((message) => message.target?.kind.includes('cdylib'));
  return artifact.filenames.find((/** @type {string} */ name) => /\.(so|dylib|dll)$/.test(name));
}

module.exports = { compile, needRust };
