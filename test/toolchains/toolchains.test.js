'use strict';

// Tasks in an app that installed the tarball, and whose code is transformed before it runs.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { before, test } = require('node:test');
const esbuild = require('esbuild');
const { fixture, output } = require('../support/child.js');
const { emptyApp, lend, lendFolder, npm, pack } = require('../support/install.js');

const EXPECTED = '#0cc1/2 1,2 true 422';
const TOOLS = path.join(__dirname, 'node_modules');

const app = emptyApp();
const node = (...args) => output(process.execPath, args, { cwd: app });
const tool = (file, ...args) => node(path.join(TOOLS, file), ...args);

before(async () => {
  await npm(['install', '--ignore-scripts', '--prefer-offline', await pack()], app);
  lend(app, 'qrcode');
  for (const name of ['vitest', '@vitest']) {
    lendFolder(app, name, path.join(TOOLS, name));
  }
  fs.cpSync(fixture('toolchains'), app, { recursive: true });
  fs.cpSync(fixture('toolchains'), path.join(app, 'esm'), { recursive: true });
  fs.writeFileSync(path.join(app, 'esm', 'package.json'), '{ "type": "module" }');
});

for (const folder of ['.', 'esm']) {
  test(`tsx, in ${folder === 'esm' ? 'ES modules' : 'CommonJS'}`, async (t) => {
    assert.equal(await tool('tsx/dist/cli.mjs', `${folder}/main.ts`), EXPECTED);
    const printed = await tool('tsx/dist/cli.mjs', `${folder}/own-module.ts`);
    t.diagnostic(printed);
    assert.match(printed, /^(A!|ERR_NEXUS_CAPTURE .*Compile the module first.*)$/s);
  });
}

for (const options of [
  { format: 'cjs', target: 'es2016', keepNames: true },
  { format: 'cjs', minify: true },
  { format: 'cjs', target: 'es2016', minify: true },
  { format: 'esm', keepNames: true },
]) {
  test(`an esbuild bundle with ${JSON.stringify(options)}`, async () => {
    const outfile = path.join(app, `bundle.${options.format === 'esm' ? 'mjs' : 'cjs'}`);
    const entryPoints = [path.join(app, 'main.ts')];
    esbuild.buildSync({
      entryPoints,
      outfile,
      bundle: true,
      platform: 'node',
      packages: 'external',
      ...options,
    });
    assert.equal(await node(outfile), EXPECTED);
  });
}

test('a bundle that swallows a stateful package, or this one, says what to do', async () => {
  const outfile = path.join(app, 'whole.cjs');
  for (const [external, advice] of [
    [['nexus-parallel'], /keep that package external/],
    [[], /mark nexus-parallel as external/],
  ]) {
    const entryPoints = [path.join(app, 'main.ts')];
    esbuild.buildSync({
      entryPoints,
      outfile,
      bundle: true,
      platform: 'node',
      external,
      logLevel: 'silent',
    });
    await assert.rejects(node(outfile), advice);
  }
});

for (const flags of [
  ['--detectOpenHandles'],
  ['--coverage'],
  ['--coverage', '--coverageProvider=v8'],
]) {
  test(`Jest ${flags.join(' ')}`, async () => {
    const printed = await tool(
      'jest/bin/jest.js',
      '--runInBand',
      '--testTimeout=60000',
      '--json',
      '--coverageReporters=json',
      '--testMatch',
      `${app}/jest.spec.cjs`,
      ...flags,
    );
    const { numPassedTests, openHandles } = JSON.parse(printed);
    // On newer Nodes Jest lists every thread-safe function, referenced or not.
    const ours = openHandles.filter(({ message }) => message !== 'napi_rs_threadsafe_function');
    assert.deepEqual([numPassedTests, ours], [2, []]);
  });
}

for (const flags of [
  ['--pool=forks'],
  ['--pool=threads'],
  ['--coverage'],
  ['--coverage', '--coverage.provider=istanbul'],
]) {
  test(`Vitest ${flags.join(' ')}`, async () => {
    assert.match(
      await tool(
        'vitest/vitest.mjs',
        'run',
        'vitest.spec',
        '--exclude=esm',
        '--no-color',
        '--testTimeout=60000',
        ...flags,
      ),
      /Tests +1 passed/,
    );
  });
}

/** How often each function of a file ran, by the coverage report in a folder. */
function hitsIn(folder, file) {
  const report = JSON.parse(fs.readFileSync(path.join(app, folder, 'coverage-final.json'), 'utf8'));
  return Object.values(report[fs.realpathSync(path.join(app, file))].f);
}

test("in sameThread mode Jest's mocks, fake timers and coverage see a task", async () => {
  const flags = ['--coverage', '--coverageReporters=json', '--coverageDirectory=same-jest'];
  await tool('jest/bin/jest.js', '-i', ...flags, '--testMatch', `${app}/same-thread.spec.cjs`);
  assert.deepEqual(hitsIn('same-jest', 'delayed.cjs'), [1, 1]);
});

test("in sameThread mode Vitest's mocks, fake timers and coverage see a task", async () => {
  const flags = [
    '--coverage',
    '--coverage.reporter=json',
    '--coverage.reportsDirectory=same-vitest',
  ];
  await tool('vitest/vitest.mjs', 'run', 'same-thread.spec.mts', '--exclude=esm', ...flags);
  assert.deepEqual(hitsIn('same-vitest', 'delayed.ts'), [1, 1]);
});
