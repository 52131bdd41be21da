'use strict';

// The browser builds of d3-flame-graph and what it depends on, for a page that needs no network.

const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');

/**
 * These packages export no `package.json`, and some no file that `require` could load.
 * @param {string} name
 * @param {string} from The folder of the package that depends on it.
 */
function folderOf(name, from) {
  const folders = createRequire(path.join(from, path.sep)).resolve.paths(name) ?? [];
  const found = folders.map((each) => path.join(each, name)).find((each) => fs.existsSync(each));
  if (!found) throw new Error(`The report needs the package ${name}, which is not installed`);
  return fs.realpathSync(found);
}

/** @returns {string} A script that defines `d3` and `flamegraph`, with the packages' licences. */
function flameGraphScript() {
  /** @type {Map<string, string>} Each after those that it depends on. */
  const scripts = new Map();
  /** @type {(name: string, from: string) => void} */
  const add = (name, from) => {
    if (scripts.has(name)) return;
    const folder = folderOf(name, from);
    /** @param {string} file */
    const read = (file) => fs.readFileSync(path.join(folder, file), 'utf8');
    const { version, dependencies = {}, unpkg, main } = JSON.parse(read('package.json'));
    for (const dependency of Object.keys(dependencies)) add(dependency, folder);
    const licence = `/* ${name} ${version}\n${read('LICENSE').replaceAll('*/', '* /')}*/`;
    scripts.set(name, `${licence}\n${read(unpkg ?? main)}`);
  };
  add('d3-flame-graph', __dirname);
  return [...scripts.values()].join(';\n');
}

module.exports = { flameGraphScript };
