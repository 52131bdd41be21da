'use strict';

// The package as it comes from git, where the addon has to be built.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { ROOT, execute, output } = require('../support/child.js');
const { emptyApp, npm, withoutRust } = require('../support/install.js');
const { needsRust } = require('../support/platform.js');
const { scratchFolder } = require('../support/scratch.js');

/** A repository of the working tree as it is now, committed or not. */
async function snapshot() {
  const cwd = scratchFolder();
  const skipped = ['.git', 'bench', 'node_modules', 'prebuilds', 'target', 'test'];
  const isSource = (file) => path.basename(file) !== 'node_modules';
  for (const name of fs.readdirSync(ROOT).filter((each) => !skipped.includes(each))) {
    fs.cpSync(path.join(ROOT, name), path.join(cwd, name), { recursive: true, filter: isSource });
  }
  // Optimising our own crates again would take minutes, and show nothing new.
  fs.mkdirSync(path.join(cwd, '.cargo'), { recursive: true });
  for (const crate of ['nexus-core', 'nexus-binding']) {
    const profile = `[profile.release.package.${crate}]\nopt-level = 0\ncodegen-units = 16\n`;
    fs.appendFileSync(path.join(cwd, '.cargo', 'config.toml'), profile);
  }
  const author = [
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@localhost',
    '-c',
    'commit.gpgsign=false',
  ];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Snapshot']]) {
    await output('git', args, { cwd });
  }
  return cwd;
}

test('npm install from git builds the addon', needsRust, async () => {
  const app = emptyApp();
  // With this checkout's compiled dependencies, only our own crates are built again.
  const target = scratchFolder();
  const built = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? 'target');
  // Builds for other platforms may lie beside them.
  const ours = /^(release|.*-linux-gnu|\..*|CACHEDIR\.TAG)$/;
  const filter = (file) => path.dirname(file) !== built || ours.test(path.basename(file));
  fs.cpSync(built, target, { recursive: true, preserveTimestamps: true, filter });
  const source = `git+${pathToFileURL(await snapshot())}`;
  await npm(['install', '--allow-git=all', '--prefer-offline', source], app, {
    CARGO_TARGET_DIR: target,
  });
  const script =
    "require('nexus-parallel/qrcode').toBuffer('hello').then((png) => console.log(png.readUint32BE(16)))";
  assert.equal(await output(process.execPath, ['-e', script], { cwd: app }), '116');
});

test('without Rust, set-up says what to install', async () => {
  const { code, stderr } = await execute(process.execPath, ['scripts/setup.js'], {
    env: withoutRust(),
  });
  assert.equal(code, 1);
  assert.match(stderr, /needs Rust 1\.\d+ or later.*rustup\.rs/s);
});

test('a glibc that cannot be built for is refused', needsRust, async () => {
  for (const NEXUS_GLIBC of ['2.12', 'old']) {
    const { code, stderr } = await execute(process.execPath, ['scripts/build.js'], {
      env: { NEXUS_GLIBC },
    });
    assert.equal(code, 1);
    assert.match(stderr, /^NEXUS_GLIBC (must be .* from 2\.17 on|is for Linux)/);
  }
});
