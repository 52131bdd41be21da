'use strict';

// Builds the addon for every platform on one Linux machine, checks each binary and packs the
// tarball. With platforms as arguments it builds those alone, and packs once all are there.

const fs = require('node:fs');
const path = require('node:path');
const { ROOT, fail, run } = require('./command.js');
const { compile, needRust } = require('./platforms/cargo.js');
const { inspect } = require('./platforms/inspect.js');
const { Prebuilds } = require('./platforms/prebuilds.js');
const { TARGETS } = require('./platforms/targets.js');
const { installRustTargets, installZig, needPrograms } = require('./platforms/toolchain.js');

/** @import { Target } from './platforms/targets.js' */

const LARGEST_TARBALL = 25_000_000;

/** @param {Target} target */
const fileOf = ({ name }) => `${name}.node`;
/** @param {number} bytes */
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

/** @param {string[]} names */
function chooseTargets(names) {
  const known = TARGETS.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) fail(`There is no platform "${unknown}". Name none, or some of: ${known.join(' ')}`);
  return names.length === 0 ? TARGETS : TARGETS.filter(({ name }) => names.includes(name));
}

/**
 * napi's build script insists on a Node library for Windows with the GNU ABI. An empty one serves,
 * since the addon looks Node's functions up when it loads.
 * @returns {string} Its folder.
 */
function emptyNodeLibrary() {
  const folder = path.join(ROOT, 'target', 'libnode');
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, 'libnode.dll'), '');
  for (const archive of ['libnode.a', 'libnode.dll.a']) {
    fs.writeFileSync(path.join(folder, archive), '!<arch>\n');
  }
  return folder;
}

/**
 * @param {Target} target
 * @param {NodeJS.ProcessEnv} zig
 * @returns {string} The path of a library that has passed every check.
 */
function build(target, zig) {
  const { name, triple, glibc, macos } = target;
  const env = { ...zig };
  if (macos) env.MACOSX_DEPLOYMENT_TARGET = macos;
  if (triple.includes('windows')) env.LIBNODE_PATH = emptyNodeLibrary();
  const command = ['zigbuild', `--target=${triple}${glibc ? `.${glibc}` : ''}`];
  const library = compile(command, { isMusl: triple.endsWith('musl'), env });

  const { libraries, problems } = inspect(library, target);
  if (problems.length > 0) {
    fail(
      `The addon for ${name} is unfit to pack: ${problems.join('; ')}.\n` +
        `If an earlier build lacked a tool, run "cargo clean --release --target ${triple}" first.`,
    );
  }
  console.error(`${name}: ${megabytes(fs.statSync(library).size)}, loads ${libraries.join(' ')}`);
  return library;
}

/** @returns {string} The tarball's name. */
function pack() {
  const { stdout } = run('npm', ['pack', '--ignore-scripts', '--json'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  /** @type {{ filename: string, size: number, files: { path: string }[] }[]} */
  const [{ filename, size, files }] = Object.values(JSON.parse(String(stdout)));
  const packed = files.map((file) => file.path).filter((file) => file.endsWith('.node'));
  const expected = TARGETS.map((target) => `prebuilds/${fileOf(target)}`);
  const problem =
    (size > LARGEST_TARBALL && `has ${megabytes(size)}, over ${megabytes(LARGEST_TARBALL)}`) ||
    (packed.sort().join() !== expected.sort().join() &&
      `has the wrong addons: ${packed.join(' ')}`);
  if (problem) {
    fs.rmSync(path.join(ROOT, filename));
    fail(`The tarball ${problem}.`);
  }
  console.error(`The tarball has ${packed.length} addons, in ${megabytes(size)}.`);
  return filename;
}

const targets = chooseTargets(process.argv.slice(2));
if (process.platform !== 'linux') fail('pack:all runs on Linux. Here, use "npm run build".');
if (/target-(cpu|feature)/.test(process.env.RUSTFLAGS ?? '')) {
  fail('RUSTFLAGS names a processor or its features, which a portable binary cannot. Unset it.');
}
needRust();
needPrograms({ 'llvm-objdump': 'llvm', nasm: 'nasm' });
installRustTargets(targets.map(({ triple }) => triple));
const zig = installZig();

const prebuilds = new Prebuilds(ROOT);
for (const target of targets) prebuilds.installPortable(build(target, zig), fileOf(target));

const missing = TARGETS.filter((target) => !prebuilds.isPortable(fileOf(target)));
if (missing.length === 0) console.log(pack());
else console.error(`No tarball yet. Still to build: ${missing.map(({ name }) => name).join(' ')}`);
