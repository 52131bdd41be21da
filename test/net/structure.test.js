'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { ROOT } = require('../support/child.js');

/** The modules of a folder that each of its modules uses. A subfolder counts as one module. */
function importsIn(folder) {
  const graph = new Map();
  for (const file of fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.rs'))) {
    const [first, inner] = file.split(path.sep);
    const source = fs.readFileSync(path.join(folder, file), 'utf8');
    const pattern = inner ? /^use crate::net::(\w+)/gm : /^use super::\{?([\w, ]+)/gm;
    const used = [...source.matchAll(pattern)].flatMap(([, names]) => names.split(', '));
    const name = path.basename(first, '.rs');
    graph.set(name, [...(graph.get(name) ?? []), ...used]);
  }
  return graph;
}

for (const folder of ['net', 'net/http']) {
  test(`the Rust modules of ${folder} import each other in no cycle`, () => {
    const graph = importsIn(path.join(ROOT, 'native/core/src', folder));
    const visit = (name, trail) => {
      assert(graph.has(name) && !trail.includes(name), [...trail, name].join(' uses '));
      for (const used of graph.get(name)) visit(used, [...trail, name]);
    };
    assert([...graph.values()].flat().length > 5);
    for (const name of graph.keys()) visit(name, []);
  });
}
