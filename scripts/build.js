'use strict';

// Compiles the addon in release mode and puts it where the loader looks. It needs no npm package,
// and writes nothing to standard output, which `npm pack` keeps for the tarball's name.
//
// With NEXUS_GLIBC=2.17 it links against that glibc instead of this machine's. That is a variable
// and not an argument so that it reaches the builds that `npm pack` and `npm test` start.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { binaryPath } = require('../lib/native/binary.js');
const { ROOT, fail, run } = require('./command.js');

const manifest = fs.readFileSync(path.join(ROOT, 'Cargo.toml'), 'utf8');
const needed = /rust-version = "(.+)"/.exec(manifest)?.[1] ?? '';

function checkToolchain() {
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
 * @param {'gnu' | 'musl'} libc
 * @returns {string[]} Cargo's subcommand, and the target if it is not this machine.
 */
function buildCommand(libc) {
  const glibc = process.env.NEXUS_GLIBC;
  if (!glibc) return ['build'];
  if (process.platform !== 'linux' || libc !== 'gnu') {
    fail('NEXUS_GLIBC is for Linux with glibc. Unset it to build here.');
  }
  if (!/^2\.\d+$/.test(glibc) || Number(glibc.slice(2)) < 17) {
    fail(`NEXUS_GLIBC must be a version of glibc from 2.17 on, not "${glibc}".`);
  }
  if (spawnSync('cargo', ['zigbuild', '--help']).status !== 0) {
    fail('NEXUS_GLIBC needs cargo-zigbuild. Run "pip install -r scripts/requirements.txt".');
  }
  const host = String(run('rustc', ['--print', 'host-tuple'], { stdio: 'pipe' }).stdout).trim();
  return ['zigbuild', `--target=${host}.${glibc}`];
}

/**
 * @param {'gnu' | 'musl'} libc
 * @returns {string} The path of the library that cargo made.
 */
function compile(libc) {
  const env = { ...process.env };
  // Rust links musl statically by default, which rules out a shared library.
  if (libc === 'musl') env.RUSTFLAGS = `${env.RUSTFLAGS ?? ''} -C target-feature=-crt-static`;
  const { stdout } = run(
    'cargo',
    [...buildCommand(libc), '--release', '--locked', '--message-format=json-render-diagnostics'],
    { env, stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: 2 ** 28 },
  );
  const messages = String(stdout)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const artifact = messages.findLast((message) => message.target?.kind.includes('cdylib'));
  return artifact.filenames.find((/** @type {string} */ name) => /\.(so|dylib|dll)$/.test(name));
}

/**
 * @param {string} source
 * @param {string} target
 */
function install(source, target) {
  if (fs.existsSync(target) && fs.readFileSync(target).equals(fs.readFileSync(source))) return;
  fs.mkdirSync(path.dirname(target), { recursive: true });
  // Writing over a library crashes the processes that have it loaded. Renaming over it does not.
  fs.copyFileSync(source, `${target}.new`);
  fs.renameSync(`${target}.new`, target);
}

checkToolchain();
const { header } = /** @type {any} */ (process.report.getReport());
const libc = process.platform === 'linux' && !header.glibcVersionRuntime ? 'musl' : 'gnu';
install(compile(libc), binaryPath(libc));
