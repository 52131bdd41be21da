'use strict';

// Compiles the addon for this machine and puts it where the loader looks. It needs no npm package,
// and writes nothing to standard output, which `npm pack` keeps for the tarball's name.
//
// With NEXUS_GLIBC=2.17 it links against that glibc instead of this machine's. That is a variable
// and not an argument so that it reaches the builds that `npm pack` and `npm test` start.

const { spawnSync } = require('node:child_process');
const { ROOT, fail, run } = require('./command.js');
const { compile, needRust } = require('./platforms/cargo.js');
const { hasJpegSimd } = require('./platforms/inspect.js');
const { Prebuilds, hostAddon } = require('./platforms/prebuilds.js');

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

const { libc, name } = hostAddon();
needRust();
const command = buildCommand(libc);

const prebuilds = new Prebuilds(ROOT);
const outdated = prebuilds.removeOutdated();
if (outdated.length > 0) {
  console.error(
    `The addon's source has changed, so these portable binaries are removed: ${outdated.join(', ')}.\n` +
      'Run "npm run pack:all" to make them again.',
  );
}

// A portable binary serves this machine too, and one built here would serve fewer.
if (!prebuilds.isPortable(name)) {
  const library = compile(command, { isMusl: libc === 'musl' });
  prebuilds.install(library, name);
  if (!hasJpegSimd(library)) {
    console.error(
      'JPEG will be slower in this build, which has no SIMD code for it. To get that, install ' +
        'NASM, run "cargo clean --release" and build again.',
    );
  }
}
