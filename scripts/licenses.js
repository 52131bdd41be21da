'use strict';

// Writes THIRD-PARTY-LICENSES.txt from the crates that are linked into the addon on any platform,
// or with --print prints it. A test fails when the file is stale.

const fs = require('node:fs');
const path = require('node:path');
const { ROOT, fail, run } = require('./command.js');

/**
 * @typedef {object} Crate
 * @property {string} name
 * @property {string} version
 * @property {string | null} source Null for our own.
 * @property {string | null} license
 * @property {string[]} authors
 * @property {string} manifest_path
 */

/** Licences that ask for no more than this file gives. Read any other before adding it. */
const ACCEPTED = ['MIT', 'Apache-2.0', 'BSD-3-Clause', 'IJG', 'ISC', 'Zlib'];
const NOTICE = /^(licen[cs]e|copying|copyright|notice|patents)/i;
/** The alternatives to MIT, in a crate that offers a choice. */
const ALTERNATIVE = /apache|zlib|0bsd/i;

const HEADER = `The addon in prebuilds/ contains the software listed here, under these terms. Where a crate
offers MIT among other licences, it is used under MIT. "npm run licenses" generates this file.

This software is based in part on the work of the Independent JPEG Group.`;

/** @param {string[]} args */
function cargo(...args) {
  const stdio = /** @type {const} */ (['ignore', 'pipe', 'inherit']);
  return String(
    run('cargo', [...args, '--locked'], { stdio: [...stdio], maxBuffer: 2 ** 28 }).stdout,
  );
}

/** @returns {Crate[]} Without those that only run in a build or a test. */
function linkedCrates() {
  const tree = cargo(
    'tree',
    '--package=nexus-binding',
    '--edges=normal,no-proc-macro',
    '--target=all',
    '--prefix=none',
  );
  const linked = new Set(tree.match(/^\S+ v\S+/gm));
  /** @type {Crate[]} */
  const crates = JSON.parse(cargo('metadata', '--format-version=1')).packages;
  return crates.filter(({ name, version, source }) => source && linked.has(`${name} v${version}`));
}

/** @param {Crate} crate */
function checkLicense({ name, license }) {
  const accepted = (license ?? '')
    .split(' AND ')
    .every((choice) => choice.split(/ OR |[/()]/).some((id) => ACCEPTED.includes(id)));
  if (!accepted) fail(`${name} has a licence that scripts/licenses.js does not accept: ${license}`);
}

/** @param {string} file */
function read(file) {
  return fs
    .readFileSync(file, 'utf8')
    .replace(/[ \t\r]+$/gm, '')
    .replace(/^\n+|\n+$/g, '');
}

/** @param {string} holders */
function mitLicense(holders) {
  return read(path.join(ROOT, 'LICENSE')).replace(/^Copyright.*/m, `Copyright (c) ${holders}`);
}

/**
 * @param {Crate} crate
 * @returns {string[]} Its own texts, and those of the C code that it bundles.
 */
function notices({ name, license, authors, manifest_path }) {
  const folder = path.dirname(manifest_path);
  const files = fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => NOTICE.test(path.basename(file)))
    .filter((file) => fs.statSync(path.join(folder, file)).isFile())
    .sort();
  const mit = files.some((file) => /[-_]mit(\.|$)/i.test(file)) && /OR|\//.test(license ?? '');
  const texts = files
    .filter((file) => !(mit && path.dirname(file) === '.' && ALTERNATIVE.test(file)))
    .map((file) => read(path.join(folder, file)));
  if (files.some((file) => path.dirname(file) === '.')) return texts;
  if (license !== 'MIT') fail(`${name} comes without the text of its licence, ${license}`);
  const holders = authors.map((author) => author.replace(/ *<.*/, '')).join(', ');
  return [mitLicense(holders || `the authors of ${name}`), ...texts];
}

/** @type {Map<string, { text: string, users: Set<string> }>} By the text, however it is wrapped. */
const sections = new Map();

/**
 * @param {string} user
 * @param {string} text
 */
function add(user, text) {
  const key = text.replace(/\s+/g, ' ');
  const section = sections.get(key) ?? { text, users: new Set() };
  section.users.add(user);
  sections.set(key, section);
}

add('The Rust standard library (MIT OR Apache-2.0)', mitLicense('The Rust Project Contributors'));
add("Zig's compiler runtime, in builds for an older glibc (MIT)", mitLicense('Zig contributors'));
for (const crate of linkedCrates()) {
  checkLicense(crate);
  for (const text of notices(crate)) add(`${crate.name} ${crate.version} (${crate.license})`, text);
}

const rule = '='.repeat(80);
const body = [...sections.values()].map(({ text, users }) => [rule, ...users, rule, '', text]);
const document = `${[HEADER, ...body.map((lines) => lines.join('\n'))].join('\n\n')}\n`;
if (process.argv.includes('--print')) process.stdout.write(document);
else fs.writeFileSync(path.join(ROOT, 'THIRD-PARTY-LICENSES.txt'), document);
