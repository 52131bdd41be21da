'use strict';

// What keeps the binaries of `npm run pack:all` from being replaced, or packed once outdated.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { binaryPath } = require('../../lib/native/binary.js');
const { Prebuilds } = require('../../scripts/platforms/prebuilds.js');
const { TARGETS } = require('../../scripts/platforms/targets.js');
const { execute } = require('../support/child.js');
const { scratchFolder } = require('../support/scratch.js');

function projectWithPortable(...names) {
  const root = scratchFolder({
    'Cargo.toml': '',
    'Cargo.lock': '',
    'native/core/src/lib.rs': '',
    portable: 'portable',
    ordinary: 'ordinary',
  });
  const at = (name) => path.join(root, name);
  for (const name of names) new Prebuilds(root).installPortable(at('portable'), name);
  return { at, prebuilds: () => new Prebuilds(root) };
}

test('a binary counts as portable until something else takes its place', () => {
  const { at, prebuilds } = projectWithPortable('a.node');
  fs.writeFileSync(at('native/README.md'), 'No part of the build');
  assert.deepEqual(prebuilds().removeOutdated(), []);
  assert.deepEqual(
    [prebuilds().isPortable('a.node'), prebuilds().isPortable('b.node')],
    [true, false],
  );
  prebuilds().install(at('ordinary'), 'a.node');
  assert.equal(prebuilds().isPortable('a.node'), false);
});

for (const file of [
  'Cargo.toml',
  'Cargo.lock',
  'native/core/src/lib.rs',
  'native/core/src/new.c',
]) {
  test(`a change to ${file} removes the portable binaries, and no other`, () => {
    const { at, prebuilds } = projectWithPortable('a.node', 'b.node');
    prebuilds().install(at('ordinary'), 'b.node');
    fs.writeFileSync(at(file), 'changed');
    assert.equal(prebuilds().isPortable('a.node'), false);
    assert.deepEqual(prebuilds().removeOutdated(), ['a.node']);
    assert.deepEqual(fs.readdirSync(at('prebuilds')).sort(), ['b.node', 'portable.json']);
  });
}

test('pack:all builds the file that the loader looks for here', () => {
  assert(TARGETS.some(({ name }) => name === path.basename(binaryPath('gnu'), '.node')));
});

test('an unknown platform is refused, with a list of the known ones', async () => {
  for (const script of ['scripts/pack-all.js', 'scripts/test-emulated.js']) {
    const { code, stderr } = await execute(process.execPath, [script, 'windows']);
    assert.equal(code, 1);
    assert.match(stderr, /linux-arm64-gnu .*win32-x64/);
  }
});
