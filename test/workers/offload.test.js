'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const Nexus = require('nexus-parallel');
const { fixture } = require('../support/child.js');
const { scratchFolder } = require('../support/scratch.js');

Nexus.configure({ threads: 1 });

const folder = scratchFolder({
  'single.js': 'module.exports = (n) => n + 1;',
  'throws.js': "throw Object.assign(new RangeError('no config'), { code: 'E_CONFIG' });",
  'missing.mjs': "import './absent.mjs';",
  'esm/package.json': '{ "type": "module" }',
  'esm/awaits.js': 'const base = await Promise.resolve(5); export const add = (n) => base + n;',
  'typed.ts': 'export function half(n: number): number { return n / 2; }',
});
const inFolder = (name) => Nexus.offload(path.join(folder, name));

test('exports of CommonJS become tasks that keep their state, and the module stays off this thread', async () => {
  const file = fixture('modules/reports.js');
  const reports = await Nexus.offload(file);
  assert.deepEqual(
    [await reports.count(), await reports.count(), await reports.quadruple(1)],
    [1, 2, 4],
  );
  assert.equal(await reports.double.with({ timeout: 5000 })(4), 8);
  assert.equal(await inFolder('single.js').default(1), 2);
  assert(!(file in require.cache));
});

test('so do exports of ES modules', async () => {
  const url = pathToFileURL(fixture('modules/shapes.mjs'));
  assert.deepEqual(
    [await Nexus.offload(url).area(3), await Nexus.offload(url.href).default(3)],
    [9, 12],
  );
  assert.equal(await inFolder('esm/awaits.js').add(1), 6);
});

test('TypeScript works where Node loads it, and elsewhere says what to do', async () => {
  const result = inFolder('typed.ts').half(4);
  if (process.features.typescript) assert.equal(await result, 2);
  else await assert.rejects(result, /Compile the module first/);
});

test('a module that fails to load gives the real error, every time', async () => {
  const { anything } = inFolder('throws.js');
  for (let round = 0; round < 3; round++) {
    await assert.rejects(anything(), {
      name: 'RangeError',
      message: 'no config',
      code: 'E_CONFIG',
    });
  }
  await assert.rejects(inFolder('missing.mjs').anything(), { code: 'ERR_MODULE_NOT_FOUND' });
  await assert.rejects(inFolder('absent.js').anything(), { code: 'MODULE_NOT_FOUND' });
});

test('mistakes are named', async () => {
  assert.throws(() => Nexus.offload('./reports.js'), /require\.resolve/);
  await assert.rejects(
    Nexus.offload(fixture('modules/shapes.mjs')).aera(),
    /no function "aera"\. It has: area,/,
  );
  await assert.rejects(Nexus.offload(__filename).anything(), /entry file/);
});
