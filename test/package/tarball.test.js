'use strict';

// The package as a new user gets it: packed, and installed with no Rust and no scripts.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { before, test } = require('node:test');
const { binaryPath } = require('../../lib/native/binary.js');
const { ROOT, execute, fixture, output } = require('../support/child.js');
const { emptyApp, lend, npm, pack, withoutRust } = require('../support/install.js');
const { FETCH_ENV, needsLinks, needsRust } = require('../support/platform.js');
const { scratchFolder } = require('../support/scratch.js');

const PNPM = path.join(ROOT, 'test', 'toolchains', 'node_modules', 'pnpm', 'bin', 'pnpm.cjs');
const linuxOnly = { skip: process.platform !== 'linux' && 'only Linux has two libcs' };
const app = emptyApp();
const installed = path.join(app, 'node_modules', 'nexus-parallel');
const node = (args, cwd = app) =>
  output(process.execPath, args, { cwd, env: { ...FETCH_ENV, ...withoutRust() } });

let tarball;

before(async () => {
  tarball = await pack();
  await npm(
    ['install', '--ignore-scripts', '--omit=optional', '--prefer-offline', tarball],
    app,
    withoutRust(),
  );
  lend(app, 'express', '@types/node', '@types/express');
});

test('it has no install script, and passes publint', async () => {
  const { scripts } = require(path.join(installed, 'package.json'));
  assert.deepEqual(
    ['preinstall', 'install', 'postinstall', 'prepare'].filter((name) => name in scripts),
    [],
  );
  const { publint } = await import('publint');
  const { messages } = await publint({ pkgDir: installed, pack: false, level: 'warning' });
  assert.deepEqual(messages, []);
});

test('require and import work', async () => {
  const use = "toBuffer('hello').then((png) => console.log(png.readUint32BE(16)))";
  assert.equal(await node(['-e', `require('nexus-parallel/qrcode').${use}`]), '116');
  const module = `import { qrcode } from 'nexus-parallel'; qrcode.${use}`;
  assert.equal(await node(['--input-type=module', '-e', module]), '116');
});

test(
  'pnpm installs it, and tasks and the command find their dependencies',
  needsLinks,
  async () => {
    const cwd = emptyApp();
    const pnpm = (...args) => node([PNPM, ...args], cwd);
    await pnpm('add', '--store-dir', scratchFolder(), tarball);
    const script = `const Nexus = require('nexus-parallel');
    const factor = 2;
    Promise.all([Nexus.run((n) => n * factor, 21), Nexus.qrcode.toBuffer('hello')])
      .then(([answer, png]) => console.log('%d %d', answer, png.readUint32BE(16)));`;
    fs.writeFileSync(path.join(cwd, 'app.cjs'), script);
    assert.equal(await node(['app.cjs'], cwd), '42 116');
    assert.equal(await pnpm('exec', 'nexus', 'app.cjs'), '42 116');
  },
);

test('it carries the licences of what is linked into the addon', needsRust, async () => {
  const text = fs.readFileSync(path.join(installed, 'THIRD-PARTY-LICENSES.txt'), 'utf8');
  const current = await output(process.execPath, ['scripts/licenses.js', '--print']);
  assert(text.trim() === current, 'The licences are stale. Run "npm run licenses".');
  for (const notice of [/Independent JPEG Group/, /Google Inc/, /WebM/, /WHATWG/, /^napi /m])
    assert.match(text, notice);
});

const glibc = process.env.NEXUS_GLIBC;
test('its addon needs no newer glibc than asked for', { skip: !glibc }, async () => {
  const binary = path.join(installed, 'prebuilds', path.basename(binaryPath('gnu')));
  const symbols = await output('objdump', ['-T', binary]);
  const minors = [...symbols.matchAll(/GLIBC_2\.(\d+)/g)].map((match) => Number(match[1]));
  assert(minors.length > 0);
  assert(Math.max(...minors) <= Number(glibc.slice(2)), `It needs 2.${Math.max(...minors)}`);
  // The linker leaves a function that the old glibc lacks without a version, to fail when called.
  assert.deepEqual(symbols.match(/^0+ +D +\*UND\*.*/gm), null);
});

test('its types serve strict TypeScript, in both module systems', async () => {
  const files = fs.readdirSync(fixture('types'));
  fs.cpSync(fixture('types'), app, { recursive: true });
  const flags = [
    '--strict',
    '--exactOptionalPropertyTypes',
    '--declaration',
    '--noEmit',
    '--module',
    'nodenext',
    '--types',
    'node',
  ];
  assert.equal(await node([require.resolve('typescript/bin/tsc'), ...flags, ...files]), '');
});

test('the examples in the README and the manual run', async (t) => {
  const pages = [
    'README.md',
    ...fs.readdirSync(path.join(ROOT, 'docs')).map((name) => `docs/${name}`),
  ];
  let count = 0;
  for (const page of pages.filter((name) => name.endsWith('.md'))) {
    for (const [, code] of fs
      .readFileSync(path.join(installed, page), 'utf8')
      .matchAll(/^```js\n(.*?)^```/gms)) {
      // A comment that starts with an arrow is a line that the example prints.
      const printed = [...code.matchAll(/\/\/ → (.*)/g)].map((match) => match[1]).join('\n');
      const isModule = /^import /m.test(code);
      const file = path.join(app, `example-${++count}.${isModule ? 'mjs' : 'cjs'}`);
      fs.writeFileSync(file, isModule ? code : `(async () => {\n${code}\n})();`);
      await t.test(`${page}, example ${count}`, async () => {
        assert.equal(await node(['--require', fixture('serve-once.js'), file]), printed);
      });
    }
  }
  assert(count > 0);
});

test('a missing or broken binary gives an error that names the fix', async () => {
  const copy = scratchFolder();
  fs.cpSync(installed, copy, { recursive: true });
  // The tarball may hold other platforms' binaries too.
  fs.rmSync(path.join(copy, 'prebuilds'), { recursive: true });
  fs.mkdirSync(path.join(copy, 'prebuilds'));
  const binary = path.join(copy, 'prebuilds', path.basename(binaryPath('gnu')));
  for (const [damage, problem] of [
    [() => fs.writeFileSync(binary, 'not a library'), /could not load its addon/],
    [() => fs.rmSync(binary), /\.node is missing/],
  ]) {
    damage();
    const { stderr } = await execute(process.execPath, ['-e', "require('./lib')"], { cwd: copy });
    for (const expected of [problem, /npm run build/, /ERR_NEXUS_ADDON_LOAD/])
      assert.match(stderr, expected);
  }
});

test('of two addons for Linux, the one for this libc is tried first', linuxOnly, async () => {
  const copy = scratchFolder();
  fs.cpSync(path.join(installed, 'lib'), path.join(copy, 'lib'), { recursive: true });
  fs.mkdirSync(path.join(copy, 'prebuilds'));
  for (const libc of ['gnu', 'musl']) {
    fs.writeFileSync(path.join(copy, 'prebuilds', path.basename(binaryPath(libc))), 'broken');
  }
  for (const [mapped, libc] of [
    ['/usr/lib/x86_64-linux-gnu/libc.so.6', 'gnu'],
    ['/lib/ld-musl-x86_64.so.1', 'musl'],
  ]) {
    const script = `const fs = require('node:fs');
      const read = fs.readFileSync;
      fs.readFileSync = (file, ...rest) => (file === '/proc/self/maps' ? '${mapped}' : read(file, ...rest));
      require('./lib/native/addon.js');`;
    const { stderr } = await execute(process.execPath, ['-e', script], { cwd: copy });
    assert.match(stderr, new RegExp(`could not load its addon: .*-${libc}\\.node`));
  }
});
