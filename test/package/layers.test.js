'use strict';

// A module may use its own folder and earlier layers. docs/architecture.md says what each is for.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { ROOT } = require('../support/child.js');

const JAVASCRIPT = [
  ['errors', 'syntax', 'timers', 'call-site', 'lazy', 'id-table'],
  ['bytes', 'checks'],
  ['config', 'emitter'],
  ['calls', 'values'],
  ['native', 'capture', 'monitor', 'otel'],
  ['setup'],
  ['tasks', 'workers'],
  ['io'],
  ['express', 'net', 'parallel', 'route', 'runtime'],
  ['serve', 'remote', 'pool'],
  ['doctor'],
  ['index'],
  ['register'],
  ['cli'],
];
const RUST = [
  ['error'],
  ['cached', 'cancel', 'value'],
  ['args', 'pool'],
  ['filter'],
  ['task', 'pipeline'],
  ['net'],
  ['lib'],
];

/** The first part of a path, less any extension. */
const unitOf = (file) => file.split(path.sep)[0].replace(/\.\w+$/, '');

function assertOrder(folder, layers, findUses) {
  const rank = (unit) => layers.findIndex((layer) => layer.includes(unit));
  const files = fs.readdirSync(path.join(ROOT, folder), { recursive: true });
  for (const file of files.filter((name) => /\.(js|rs)$/.test(name))) {
    const unit = unitOf(file);
    assert(rank(unit) >= 0, `${file} is in no layer`);
    for (const used of findUses(fs.readFileSync(path.join(ROOT, folder, file), 'utf8'), file)) {
      assert(used === unit || rank(used) < rank(unit), `${file} must not use ${used}`);
    }
  }
}

test('the JavaScript layers hold', () => {
  assertOrder('lib', JAVASCRIPT, (source, file) =>
    [...source.matchAll(/require\('(\.[^']+\.js)'\)/g)].map(([, used]) =>
      unitOf(path.join(path.dirname(file), used)),
    ),
  );
});

test('the Rust layers hold, and the core knows nothing of Node', () => {
  assertOrder('native/core/src', RUST, (source) =>
    [...source.matchAll(/use crate::(\w+)/g)].map(([, used]) => used),
  );
  assert.doesNotMatch(fs.readFileSync(path.join(ROOT, 'native/core/Cargo.toml'), 'utf8'), /napi/);
});
