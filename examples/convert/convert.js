'use strict';

// node examples/convert/convert.js FILE
// Converts a UTF-8 file into FILE.0.utf16 … FILE.3.utf16, all in Rust. JavaScript draws the bar.

const { IO } = require('nexus-parallel');

const BAR_WIDTH = 40;

/** @param {import('nexus-parallel').IO.Progress} progress */
function drawBar({ done, total }) {
  if (total === undefined) return;
  const share = total === 0 ? 1 : done / total;
  const bar = '#'.repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, '.');
  process.stdout.write(`\r[${bar}] ${Math.floor(share * 100)}%`);
}

/** @param {string | undefined} file */
async function convert(file) {
  if (!file) throw new Error('Name the UTF-8 file to convert');
  const start = performance.now();
  const stream = new IO.ReadableStream(new IO.FilePushDevice(file));
  stream.pushFilter(new IO.EncodingConversionFilter('UTF-8', 'UTF-16LE'));
  stream.on('progress', drawBar);
  const sinks = [0, 1, 2, 3].map((number) => new IO.FileSinkDevice(`${file}.${number}.utf16`));
  try {
    await stream.pipe(...sinks);
  } finally {
    await Promise.all([stream, ...sinks].map((each) => each.close()));
  }
  console.log(`\nWrote ${sinks.length} files in ${Math.round(performance.now() - start)} ms`);
}

convert(process.argv[2]).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
