'use strict';

// Small apps that are written to disk and run, with the inline call as their oracle.

const fs = require('node:fs');
const path = require('node:path');
const { parseFile, walk } = require('../../lib/syntax/parse.js');
const { ROOT, execute } = require('../support/child.js');
const { lend, lendFolder } = require('../support/install.js');
const { scratchFolder } = require('../support/scratch.js');

const PACKAGES = [
  'awilix',
  'dayjs',
  'decimal.js',
  'express',
  'handlebars',
  'luxon',
  'markdown-it',
  'marked',
  'minisearch',
  'zod',
];

/** Runs a function as a task and inline, and prints how that went, in the order that it happened. */
const COMPARE = `const Nexus = require('nexus-parallel');
const { isDeepStrictEqual } = require('node:util');
const warnings = [];
process.on('warning', ({ code, message }) => warnings.push({ code, message }));
module.exports = async (task, fn, ...args) => {
  const [remote] = await Promise.allSettled([task(...args)]);
  const early = warnings.length;
  await Promise.allSettled([task(...args), task(...args)]);
  const isSame = isDeepStrictEqual(remote.value, await fn(...args));
  const error = remote.reason && { code: remote.reason.code, message: remote.reason.message };
  console.log(JSON.stringify({ isSame, error, early, warnings }));
};`;

const HEADS = {
  '.cjs': "const Nexus = require('nexus-parallel'); const compare = require('./compare.cjs');",
  '.mjs': "import Nexus from 'nexus-parallel'; import compare from './compare.cjs';",
};

/** Each file that is called `main` starts with a line that gives it `Nexus` and `compare`. */
function writeApp(files) {
  const texts = Object.entries(files).map(([name, text]) => [
    name,
    name.startsWith('main') ? `${HEADS[path.extname(name)]}\n${text}` : text,
  ]);
  const folder = scratchFolder({ 'compare.cjs': COMPARE, ...Object.fromEntries(texts) });
  lend(folder, ...PACKAGES);
  lendFolder(folder, 'nexus-parallel', ROOT);
  return path.join(folder, Object.keys(files)[0]);
}

/** Gives what the app printed last, as JSON. */
async function runApp(main, { flags = [], env } = {}) {
  const options = { cwd: path.dirname(main), env: { NEXUS_THREADS: '2', ...env } };
  const { stdout, stderr } = await execute(process.execPath, [...flags, main], options);
  try {
    return JSON.parse(stdout.trim().split('\n').at(-1));
  } catch {
    throw new Error(`The app printed no result:\n${stdout}\n${stderr}`);
  }
}

/** Puts each edit of a message in the place of the statement that starts on its line. */
function pasteEdits(message) {
  const edits = [...message.matchAll(/^ {2}\/\/ (\S+):(\d+)\n {2}(.*?)(?=\n {2}\/\/ |\n\n)/gms)];
  for (const [, file, line, edit] of edits.toReversed()) {
    const source = fs.readFileSync(file, 'utf8');
    let old;
    walk(parseFile(source), (node) => {
      const isOnLine = source.slice(0, node.start).split('\n').length === Number(line);
      if (isOnLine && /(Statement|Declaration)$/.test(node.type)) old ??= node;
    });
    fs.writeFileSync(file, source.slice(0, old.start) + edit + source.slice(old.end));
  }
  return edits.length;
}

/** What `compare` prints when all is well. */
const SAME = { isSame: true, early: 0, warnings: [] };

module.exports = { SAME, pasteEdits, runApp, writeApp };
