'use strict';

// The platforms that the tarball serves, and what each binary may ask of its system.

/**
 * @typedef {object} Target
 * @property {string} name The binary's name in `prebuilds/`, as `lib/native/binary.js` forms it.
 * @property {string} triple Rust's name for the platform.
 * @property {string} format LLVM's name for the file format and architecture.
 * @property {RegExp} libraries Those that every such system has.
 * @property {string} [glibc] The oldest glibc that it loads on.
 * @property {string} [macos] The oldest macOS that it loads on.
 */

/** The oldest that Rust supports. */
const glibc = '2.17';
/** The first for arm64, and the oldest that Node 22 supports. */
const macos = '11.0';

const GLIBC = /^(lib(c|m|dl|pthread|rt)\.so\.\d|ld-linux-[\w-]+\.so\.\d)$/;
const MUSL = /^libc\.so$/;
const MACOS = /^\/usr\/lib\/lib(System\.B|iconv\.2|charset\.1)\.dylib$/;
const WINDOWS = /^(api-ms-win-[\w-]+|advapi32|bcryptprimitives|kernel32|ntdll|ws2_32)\.dll$/i;

/** @type {Target[]} */
const TARGETS = [
  {
    name: 'linux-x64-gnu',
    triple: 'x86_64-unknown-linux-gnu',
    format: 'elf64-x86-64',
    libraries: GLIBC,
    glibc,
  },
  {
    name: 'linux-arm64-gnu',
    triple: 'aarch64-unknown-linux-gnu',
    format: 'elf64-littleaarch64',
    libraries: GLIBC,
    glibc,
  },
  {
    name: 'linux-x64-musl',
    triple: 'x86_64-unknown-linux-musl',
    format: 'elf64-x86-64',
    libraries: MUSL,
  },
  {
    name: 'linux-arm64-musl',
    triple: 'aarch64-unknown-linux-musl',
    format: 'elf64-littleaarch64',
    libraries: MUSL,
  },
  {
    name: 'darwin-x64',
    triple: 'x86_64-apple-darwin',
    format: 'mach-o 64-bit x86-64',
    libraries: MACOS,
    macos,
  },
  {
    name: 'darwin-arm64',
    triple: 'aarch64-apple-darwin',
    format: 'mach-o arm64',
    libraries: MACOS,
    macos,
  },
  {
    name: 'win32-x64',
    triple: 'x86_64-pc-windows-gnullvm',
    format: 'coff-x86-64',
    libraries: WINDOWS,
  },
];

module.exports = { TARGETS };
