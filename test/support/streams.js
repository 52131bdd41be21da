'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { IO } = require('nexus-parallel');
const { isWindows } = require('./platform.js');
const { scratchFolder } = require('./scratch.js');

const folder = scratchFolder();
let files = 0;

/** A new path, with a file at it if there is content. */
function file(content) {
  const name = path.join(folder, `file-${files++}`);
  if (content !== undefined) fs.writeFileSync(name, content);
  return name;
}

/** Numbered lines with characters of every width, about 30 bytes each. */
function sampleText(lines) {
  return Array.from({ length: lines }, (_, n) => `${n} naïve €語😻 ${n * n}\r\n`).join('');
}

/** A stream over a file with this content. */
function streamOf(content, ...filters) {
  const stream = new IO.ReadableStream(new IO.FilePushDevice(file(content)));
  stream.pushFilter(...filters);
  return stream;
}

/** A user's sink that keeps what it gets. */
function memorySink() {
  const chunks = [];
  const bytes = () => Buffer.concat(chunks.filter(Boolean).map((chunk) => Buffer.from(chunk)));
  return { chunks, bytes, write: (chunk) => void chunks.push(chunk) };
}

/** Gives a filter the input in chunks of these sizes, over and over, and then the end. */
function feed(filter, input, sizes = [Infinity]) {
  const outputs = [];
  for (let at = 0, turn = 0; at < input.length; turn++) {
    const end = at + sizes[turn % sizes.length];
    outputs.push(filter.processSync(input.slice(at, end)));
    at = end;
  }
  outputs.push(filter.processSync(null) ?? '');
  return Buffer.concat(outputs.map((output) => Buffer.from(output)));
}

/** Windows lists no descriptors, but refuses sole use of a file that is open. */
function isOpenOnWindows(name) {
  const UV_FS_O_EXLOCK = 0x10000000;
  try {
    fs.closeSync(fs.openSync(name, UV_FS_O_EXLOCK));
    return false;
  } catch (error) {
    if (error.code !== 'EBUSY') throw error;
    return true;
  }
}

/** How many of this process's descriptors are on these paths. */
function descriptorsOn(...paths) {
  const existing = paths.filter((name) => fs.existsSync(name));
  if (isWindows) return existing.filter(isOpenOnWindows).length;
  const identity = ({ dev, ino }) => `${dev} ${ino}`;
  const wanted = existing.map((name) => identity(fs.statSync(name)));
  return fs.readdirSync('/dev/fd').filter((fd) => {
    try {
      return wanted.includes(identity(fs.fstatSync(Number(fd))));
    } catch {
      return false; // That of the listing itself.
    }
  }).length;
}

const linuxOnly = { skip: process.platform !== 'linux' && 'needs /proc, /dev/full or a shell' };

module.exports = { descriptorsOn, feed, file, linuxOnly, memorySink, sampleText, streamOf };
