'use strict';

// Runs the last release's tests and its manual's examples against this code: all, or the files whose
// path contains an argument. `docs/compatibility.md` names the release and lists the tests that are
// meant to fail. Any other failure is a broken promise, and a listed test that passes is a stale line.

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { spawnSync } = require('node:child_process');
const { run: runTests } = require('node:test');
const { ROOT, fail, run } = require('./command.js');
const { hostAddon } = require('./platforms/prebuilds.js');

const PAGE = 'docs/compatibility.md';
/** These come from the release, and everything else from this checkout. */
const RELEASED = ['test', 'docs', 'examples', 'README.md'];
/** These test how the repository is laid out and built, or a module that no program can import. */
const NOT_PUBLIC = [
  'package/layers',
  'package/links',
  'package/source',
  'pool/id-table',
  'remote/format',
];
/** The first reaches into the addon, so it has to be this checkout's. It needs the others. */
const HELPERS = [
  'test/support/probes.js',
  'test/support/platform.js',
  'test/fixtures/no-keep-alive.js',
];

/** @typedef {{ file: string, name: string }} TestName */
/** @typedef {TestName & { error: unknown }} Failure */

/** @returns {{ release: string, differences: TestName[] }} */
function readPage() {
  const text = fs.readFileSync(path.join(ROOT, PAGE), 'utf8');
  const release = /last release is `(\w+)`/.exec(text)?.[1] ?? fail(`${PAGE} names no release.`);
  const mentions = text.matchAll(/`(test\/[^`]+)`: "([^"]+)"/g);
  return { release, differences: [...mentions].map(([, file, name]) => ({ file, name })) };
}

/** @param {string[]} args A git command that lists files. */
function listFiles(...args) {
  return String(run('git', args, { stdio: ['ignore', 'pipe', 'inherit'] }).stdout)
    .split('\0')
    .filter(Boolean);
}

/**
 * Fills a folder with this code and the release's tests, manual and examples.
 * @param {string} folder
 * @param {string} release
 */
function layOut(folder, release) {
  const others = RELEASED.map((name) => `:!${name}`);
  const current = listFiles('ls-files', '-z', '-co', '--exclude-standard', '--', ...others);
  const archive = path.join(folder, 'release.tar');
  run('git', ['archive', '--output', archive, release, ...RELEASED]);
  run('tar', ['-xf', archive, '-C', folder]);
  // The release's tests expect no other platform's addon.
  for (const name of [...current, `prebuilds/${hostAddon().name}`, ...HELPERS]) {
    const source = path.join(ROOT, name);
    if (fs.existsSync(source)) fs.cpSync(source, path.join(folder, name), { recursive: true });
  }
  for (const name of ['node_modules', 'test/toolchains/node_modules'])
    fs.symlinkSync(path.join(ROOT, name), path.join(folder, name), 'junction');
  // The tests pack this folder, which would otherwise build the addon from nothing.
  fs.writeFileSync(path.join(folder, 'scripts', 'build.js'), '');
}

/**
 * @param {string[]} files
 * @returns {Promise<{ passed: number, failures: Failure[] }>}
 */
async function runAll(files) {
  let passed = 0;
  /** @type {Failure[]} */
  const failures = [];
  /** @type {Record<string, string>} A file that fails to load says why only on standard error. */
  const stderr = {};
  const events = runTests({ files, concurrency: os.availableParallelism() + 1 });
  for await (const { type, data } of events) {
    if (type === 'test:stderr') {
      const file = path.resolve(data.file);
      stderr[file] = (stderr[file] ?? '') + data.message;
    }
    if (type === 'test:pass' && !data.skip && data.details.type !== 'suite') passed++;
    if (type !== 'test:fail' || data.details.error.failureType === 'subtestsFailed') continue;
    const file = path.relative('.', data.file ?? data.name).replaceAll(path.sep, '/');
    console.log(`Fails: ${file}: "${data.name}"`);
    const isWholeFile = path.resolve(data.name) === path.resolve(file);
    const error = (isWholeFile && stderr[path.resolve(file)]) || data.details.error.cause;
    failures.push({ file, name: data.name, error });
  }
  return { passed, failures };
}

/**
 * @param {TestName[]} list
 * @param {TestName} test
 */
const includes = (list, test) => list.some((it) => it.file === test.file && it.name === test.name);

async function main() {
  const { release, differences } = readPage();
  if (spawnSync('git', ['cat-file', '-e', release], { cwd: ROOT }).status !== 0)
    fail(`This clone lacks the release ${release}. Run "git fetch --unshallow".`);
  const wanted = process.argv.slice(2);
  const files = listFiles('ls-tree', '-rz', '--name-only', release, 'test').filter(
    (file) =>
      /\.test\.m?js$/.test(file) &&
      !file.includes('/fixtures/') &&
      !NOT_PUBLIC.some((part) => file.includes(part)) &&
      (wanted.length === 0 || wanted.some((part) => file.includes(part))),
  );
  if (files.length === 0) fail(`No test file of ${release} matches ${wanted.join(', ')}`);

  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'nexus-compat-')));
  process.on('exit', () => {
    process.chdir(ROOT);
    fs.rmSync(folder, { recursive: true, force: true });
  });
  layOut(folder, release);
  process.chdir(folder);
  console.log(`Running ${files.length} test files of ${release}.`);
  const { passed, failures } = await runAll(files);

  const broken = failures.filter((test) => !includes(differences, test));
  const stale = differences.filter(
    (test) => files.includes(test.file) && !includes(failures, test),
  );
  for (const { file, name, error } of broken)
    console.error(`\nBroken: ${file}: "${name}"\n`, error);
  for (const { file, name } of stale)
    console.error(`\nListed in ${PAGE}, but it does not fail: ${file}: "${name}"`);
  const intended = failures.length - broken.length;
  console.log(`\n${passed} passed, ${intended} differ as intended, ${broken.length} broken`);
  process.exitCode = broken.length + stale.length > 0 ? 1 : 0;
}

main();
