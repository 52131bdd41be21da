'use strict';

// Input files, made from a fixed seed in a folder that goes when the process does.

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const MB = 1_000_000;
const VOCABULARY = 50_000;

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'nexus-bench-'));
process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));

let seed = 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

/** Earlier items come more often, as words and letters do. */
const pick = (items) => items[Math.floor((items.length + 1) ** random()) - 1];
const spell = (letters, length) => Array.from({ length }, () => pick(letters)).join('');

const LETTERS = [...'etaoinshrdlcumwfgypbvkjxqz'];
const FOREIGN = [...'éüñ—’ø€жλ語😀'];
const HAN = Array.from({ length: 3000 }, (_, index) => String.fromCodePoint(0x4e00 + index * 6));

const WORDS = {
  // About one word in fifty has a character beyond ASCII.
  ascii: () => `${spell(LETTERS, 2 + random() * 8)}${random() < 0.02 ? pick(FOREIGN) : ''} `,
  cjk: () => spell(HAN, 1 + random() * 3) + (random() < 0.1 ? pick(['，', '。', ' 2024 ']) : ''),
};

/**
 * @param {keyof typeof WORDS} kind
 * @param {number} megabytes A multiple of 10.
 */
function textFile(kind, megabytes) {
  const words = Array.from({ length: VOCABULARY }, WORDS[kind]);
  // Far longer than gzip's window, so repeating it helps nobody.
  const block = Buffer.alloc(10 * MB, '\n');
  for (let at = 0; at < block.length - 1000; ) at += block.write(`${spell(words, 12)}\n`, at);
  const file = path.join(folder, `${kind}-${megabytes}.txt`);
  fs.writeFileSync(file, '');
  for (let size = 0; size < megabytes; size += 10) fs.appendFileSync(file, block, { flush: true });
  return file;
}

/** @param {number} count */
function outputFiles(count) {
  return Array.from({ length: count }, (_, index) => path.join(folder, `output-${index}`));
}

module.exports = { outputFiles, textFile };
