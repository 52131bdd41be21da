'use strict';

// Checks a compiled addon without running it.

const { createHash } = require('node:crypto');
const fs = require('node:fs');
const { run } = require('../command.js');

/** @import { Target } from './targets.js' */

/** The function that Node calls in an addon. */
const ENTRY = 'napi_register_module_v1';

/**
 * @param {string} file
 * @param {string[]} flags
 */
function objdump(file, ...flags) {
  const options = { stdio: /** @type {const} */ ('pipe'), maxBuffer: 2 ** 28 };
  return String(run('llvm-objdump', [...flags, file], options).stdout);
}

/**
 * @param {string} text
 * @param {RegExp} pattern
 * @returns {string[]} The first group of each match.
 */
function findAll(text, pattern) {
  return [...text.matchAll(pattern)].map((match) => match[1]);
}

/** @type {(one: string, other: string) => number} */
const compareVersions = (one, other) => one.localeCompare(other, 'en', { numeric: true });

/**
 * Without NASM the JPEG library builds all the same for x64, but without its SIMD code.
 * @param {string} file
 */
function hasJpegSimd(file) {
  return fs.readFileSync(file).includes('nexus-jpeg-simd=1');
}

/**
 * Whether a Mach-O signature covers all that lies before it, with the right hash for each page. That
 * is what macOS asks of an ad hoc one. The structures are those of `cs_blobs.h` in Apple's kernel.
 * @param {Buffer} bytes
 * @param {number} start Where the signature begins.
 */
function isSignatureValid(bytes, start) {
  const [SUPER_BLOB, CODE_DIRECTORY, SHA256, DIGEST_SIZE] = [0xfade0cc0, 0xfade0c02, 2, 32];
  if (bytes.readUInt32BE(start) !== SUPER_BLOB) return false;
  const directory = bytes.subarray(start + bytes.readUInt32BE(start + 16));
  if (directory.readUInt32BE(0) !== CODE_DIRECTORY || directory[37] !== SHA256) return false;
  const [hashOffset, pages, codeLimit] = [16, 28, 32].map((at) => directory.readUInt32BE(at));
  const pageSize = 2 ** directory[39];
  if (codeLimit !== start || pages !== Math.ceil(codeLimit / pageSize)) return false;
  return Array.from({ length: pages }).every((_, page) => {
    const code = bytes.subarray(page * pageSize, Math.min((page + 1) * pageSize, codeLimit));
    const stored = directory.subarray(hashOffset + page * DIGEST_SIZE).subarray(0, DIGEST_SIZE);
    return createHash('sha256').update(code).digest().equals(stored);
  });
}

/**
 * @typedef {object} Facts
 * @property {string[]} libraries Those that it loads.
 * @property {string} exports A listing that names what it exports.
 * @property {string[]} problems Those that only its file format can have.
 */
/** @typedef {(file: string, headers: string, target: Target) => Facts} Reader */

/** @type {Reader} */
function readElf(file, headers, { glibc }) {
  const symbols = objdump(file, '--dynamic-syms');
  const newest = findAll(headers, /GLIBC_([\d.]+)/g)
    .sort(compareVersions)
    .at(-1);
  const problems = [];
  if (newest && (!glibc || compareVersions(newest, glibc) > 0)) {
    problems.push(`it needs glibc ${newest}`);
  }
  // The linker leaves a function that the old glibc lacks without a version, to fail when called.
  const unversioned = glibc ? findAll(symbols, /^0+ +DF? +\*UND\*\s+0+ +(\w+)$/gm) : [];
  if (unversioned.length > 0) problems.push(`glibc ${glibc} lacks ${unversioned.join(', ')}`);
  if (/STACK .*\n.*flags rwx/.test(headers)) problems.push('it asks for an executable stack');
  return { libraries: findAll(headers, /NEEDED +(\S+)/g), exports: symbols, problems };
}

/** @type {Reader} */
function readMachO(file, headers, { macos = '', triple }) {
  const problems = [];
  const oldest = /minos (\S+)/.exec(headers)?.[1];
  if (!oldest || compareVersions(oldest, macos) > 0) problems.push(`it needs macOS ${oldest}`);
  const signature = /LC_CODE_SIGNATURE\n.*\n +dataoff (\d+)/.exec(headers)?.[1];
  // Apple's own linker signs for arm64 only, where macOS loads nothing without a signature.
  if (!signature && triple.startsWith('aarch64')) problems.push('it has no signature');
  if (signature && !isSignatureValid(fs.readFileSync(file), Number(signature))) {
    problems.push('its signature does not match it');
  }
  // A name that no library supplied is left for the loader to search for, and to fail on.
  const bindings = objdump(file, '--macho', '--bind', '--lazy-bind');
  const unresolved = findAll(bindings, /flat-namespace +(\S+)$/gm);
  if (unresolved.length > 0) problems.push(`no library has ${unresolved.join(', ')}`);
  return {
    libraries: findAll(headers, /LC_LOAD(?:_WEAK)?_DYLIB\n.*\n +name (\S+)/g),
    exports: objdump(file, '--macho', '--exports-trie'),
    problems,
  };
}

/** @type {Reader} */
function readPe(_file, headers) {
  return { libraries: findAll(headers, /DLL Name: (\S+)/g), exports: headers, problems: [] };
}

/**
 * @param {string} file
 * @param {Target} target
 * @returns {{ libraries: string[], problems: string[] }}
 */
function inspect(file, target) {
  const format = /file format (.+)/.exec(objdump(file, '--section-headers'))?.[1];
  if (format !== target.format) {
    return { libraries: [], problems: [`it is ${format}, and not ${target.format}`] };
  }
  const read = format.startsWith('elf') ? readElf : target.macos ? readMachO : readPe;
  const { libraries, exports, problems } = read(file, objdump(file, '--private-headers'), target);
  const foreign = libraries.filter((name) => !target.libraries.test(name));
  if (foreign.length > 0) problems.push(`it loads ${foreign.join(', ')}, which a system may lack`);
  if (!exports.includes(ENTRY)) problems.push(`it does not export ${ENTRY}`);
  if (!hasJpegSimd(file)) problems.push('its JPEG codec has no SIMD code');
  return { libraries, problems };
}

module.exports = { hasJpegSimd, inspect };
