'use strict';

const assert = require('node:assert/strict');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const fc = require('fast-check');
const { readLock, updateLock } = require('../../lib/cli/loader/lock-file.js');
const { fixture } = require('../support/child.js');
const { scratchFolder } = require('../support/scratch.js');
const { project } = require('./support.js');

const STORED = fixture('cli/lock-version-1.json');
const text = fs.readFileSync(STORED, 'utf8');

function saved(content) {
  return path.join(scratchFolder({ 'lock.json': content }), 'lock.json');
}

test('a version 1 file and its cache run a program, with no server', async () => {
  const cached = ["export { default } from './word.js';", "export default 'hello';"].map((code) => [
    `cache/sha256/${createHash('sha256').update(code).digest('hex')}`,
    code,
  ]);
  const { lines } = project({
    ...Object.fromEntries(cached),
    'nexus-lock.json': text,
    'main.js': "import word from 'https://localhost:1/greet'; console.log(word);",
  });
  assert.deepEqual(await lines('--frozen', 'main.js'), ['hello']);
});

test('version 1 is written byte for byte, however it was saved', () => {
  const utf16 = () => Buffer.from(`\ufeff${text}`, 'utf16le');
  for (const form of [
    text,
    `\ufeff${text}`,
    text.replaceAll('\n', '\r\n'),
    utf16(),
    utf16().swap16(),
  ]) {
    const file = saved(form);
    updateLock(file, () => {});
    assert.equal(fs.readFileSync(file, 'utf8'), text);
  }
});

test('what is written is read back', () => {
  const file = saved(text);
  const url = fc.webUrl({ withQueryParameters: true }).map((each) => new URL(each).href);
  const hash = fc
    .uint8Array({ minLength: 32, maxLength: 32 })
    .map((bytes) => `sha256-${Buffer.from(bytes).toString('base64')}`);
  const table = (value) => fc.array(fc.tuple(url, value)).map((entries) => new Map(entries));
  const property = fc.property(table(url), table(hash), (redirects, modules) => {
    updateLock(file, (lock) => Object.assign(lock, { redirects, modules }));
    assert.deepEqual(readLock(file), { redirects, modules });
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

test('a file that is not understood is refused, and left as it is', () => {
  for (const [content, message] of [
    ['', /lock\.json: it is empty/],
    [text.slice(0, -10), /lock\.json: .*JSON/],
    ['null', /"version" is missing/],
    [text.replace('"version": 1', '"version": 2'), /"version" is 2, and this release/],
    [text.replace('"modules"', '"module"'), /unknown field "module"/],
    ['{ "version": 1, "modules": [] }', /"modules" must be an object, but is \[\]/],
    [text.replace('sha256-', 'sha256-../'), /"sha256-\.\.\/.* is not "sha256-" and a hash/],
    [text.replace('https://', ''), /"localhost:1\/greet" is not an https: or http: URL/],
    [`<<<<<<< HEAD\n${text}`, /merge conflict/],
  ]) {
    const file = saved(content);
    assert.throws(() => updateLock(file, () => {}), { code: 'ERR_NEXUS_IMPORT', message });
    assert.equal(fs.readFileSync(file, 'utf8'), content);
    assert.deepEqual(fs.readdirSync(path.dirname(file)), ['lock.json']);
  }
});

test('a dead writer’s draft is no obstacle, and a missing folder is named', () => {
  const file = saved(text);
  fs.writeFileSync(`${file}.draft`, '{');
  fs.utimesSync(`${file}.draft`, 0, 0);
  assert.deepEqual(
    updateLock(file, () => {}),
    readLock(STORED),
  );
  assert.throws(() => updateLock(`${file}.d/lock.json`, () => {}), /Cannot write.*ENOENT.*--lock/);
});
