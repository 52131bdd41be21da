'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { isWine, needsLinks } = require('../support/platform.js');
const { project } = require('./support.js');

const named = (names) =>
  Object.fromEntries(names.map((name) => [name, `export default ${JSON.stringify(name)}`]));

test('files are found as in Nexus.js', async () => {
  const found = {
    './exact': 'exact',
    './both': 'both.mjs',
    './plain': 'plain.js',
    './plain?again': 'plain.js',
    './folder': 'folder/index.js',
    './twin': 'twin.js',
    './twin/': 'twin/index.mjs',
    './jquery.min': 'jquery.min.js',
    './100% #1': '100% #1.js',
    './a%20b': 'a b.js',
    plain: 'plain.js',
    'folder/inner': 'folder/inner.js',
    util: 'util.js',
  };
  const { lines } = project({
    ...named([...Object.values(found), 'exact.mjs', 'both.js']),
    'main.js': `import first from 'plain';
      console.log(first);
      for (const name of ${JSON.stringify(Object.keys(found))})
        console.log((await import(name)).default);`,
  });
  assert.deepEqual(await lines('main.js'), ['plain.js', ...Object.values(found)]);
});

test('packages, built-in modules and other formats keep Node’s rules', async () => {
  const { at, lines } = project({
    'package.json': '{ "imports": { "#alias": "./aliased.js" } }',
    ...named(['aliased.js']),
    'node_modules/old/index.js': "module.exports = require('./inner')",
    'node_modules/old/inner.js': "module.exports = 'old'",
    'node_modules/new/package.json': '{ "type": "module", "main": "index.js" }',
    'node_modules/new/index.js': "export { sep as default } from 'path'",
    'node_modules/new/path.js': "export const sep = 'shadowed'",
    'source/package.json': '{ "exports": "./wrapper.mjs" }',
    'source/wrapper.mjs': "export { default } from './index.js'",
    'source/index.js': "module.exports = 'linked'",
    'old.js': "export { default } from 'old'",
    'common.cjs': "module.exports = require('./required')",
    'required.js': "module.exports = 'required'",
    'data.json': '"json"',
    'main.js': `import old from './old';
      import fresh from 'new';
      import linked from 'linked';
      import aliased from '#alias';
      import common from './common.cjs';
      import { format } from 'util';
      import imported, { script } from 'nexus-parallel';
      import qrcode from 'nexus-parallel/qrcode';
      console.log(format(old, fresh, linked, aliased, common, new Nexus.Module('data.json').exports));
      console.log(imported === Nexus, qrcode === Nexus.qrcode, script === import.meta.filename);`,
  });
  // Wine 8 cannot make links.
  if (isWine) fs.renameSync(at('source'), at('node_modules/linked'));
  else fs.symlinkSync(at('source'), at('node_modules/linked'), 'junction');
  assert.deepEqual(await lines('main.js'), [
    `old ${path.sep} linked aliased.js required json`,
    'true true true',
  ]);
});

test('a program may itself be an installed package, run through a link', needsLinks, async () => {
  const { at, lines } = project({
    'node_modules/tool/bin': "import word from 'word'; console.log(word)",
    'node_modules/tool/word.js': "export default 'installed'",
  });
  fs.symlinkSync(at('node_modules/tool/bin'), at('tool'));
  assert.deepEqual(await lines('tool'), ['installed']);
});
