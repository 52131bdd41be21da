'use strict';

// Ways to convert a UTF-8 file into several UTF-16LE files. Each resolves once all are closed.

const fs = require('node:fs');
const { Transform } = require('node:stream');
const { finished } = require('node:stream/promises');
const { StringDecoder } = require('node:string_decoder');
const iconv = require('iconv-lite');
const { IO } = require('../../lib/index.js');

async function nexus(input, outputs) {
  const stream = new IO.ReadableStream(new IO.FilePushDevice(input));
  stream.pushFilter(new IO.EncodingConversionFilter('UTF-8', 'UTF-16LE'));
  const targets = outputs.map((file) => new IO.WritableStream(new IO.FileSinkDevice(file)));
  await stream.pipe(...targets);
  await Promise.all([stream, ...targets].map((each) => each.close()));
}

function piped(makeStages, highWaterMark) {
  return async (input, outputs) => {
    const source = fs.createReadStream(input, { highWaterMark });
    const converted = makeStages().reduce((from, to) => from.pipe(to), source);
    const options = { highWaterMark: 4 * highWaterMark };
    const sinks = outputs.map((file) => converted.pipe(fs.createWriteStream(file, options)));
    await Promise.all(sinks.map((sink) => finished(sink)));
  };
}

function withBuffer() {
  const decoder = new StringDecoder();
  const transform = (chunk, _, done) => done(null, Buffer.from(decoder.write(chunk), 'utf16le'));
  return [new Transform({ transform })];
}

const withIconv = () => [iconv.decodeStream('utf8'), iconv.encodeStream('utf16le')];

/** Each rival runs with Node's default chunks and with large ones, and the faster counts. */
const RIVALS = {
  'Node streams, 64 KiB chunks': piped(withBuffer, 2 ** 16),
  'Node streams, 1 MiB chunks': piped(withBuffer, 2 ** 20),
  'iconv-lite, 64 KiB chunks': piped(withIconv, 2 ** 16),
  'iconv-lite, 1 MiB chunks': piped(withIconv, 2 ** 20),
};

/** Writes as many bytes as a conversion does, from one buffer that stays in the cache. */
function writesAlone(size) {
  const block = Buffer.alloc(2 ** 20, 'a');
  const write = async (file) => {
    const handle = await fs.promises.open(file, 'w');
    for (let left = size; left > 0; ) {
      left -= (await handle.write(block, 0, Math.min(left, block.length))).bytesWritten;
    }
    await handle.close();
  };
  return (_, outputs) => Promise.all(outputs.map(write));
}

/**
 * Times some work, and then deletes what it wrote, before the system starts saving that to disk.
 * @returns {Promise<{ time: number, busy: number }>} Milliseconds, in all and of the event loop.
 */
async function timed(work, outputs) {
  // The event loop's clock counts whole turns.
  await new Promise(setImmediate);
  const [start, before] = [performance.now(), performance.eventLoopUtilization()];
  await work();
  const sample = {
    time: performance.now() - start,
    busy: performance.eventLoopUtilization(before).active,
  };
  for (const file of outputs) fs.rmSync(file);
  return sample;
}

/**
 * Writes and deletes the files that a run is about to write. A virtual machine may give memory back
 * to its host seconds after its last use, and whoever touches it next pays several times the cost of
 * a write. Without this, that decides the result.
 */
async function warmMemory(size, outputs) {
  await timed(() => writesAlone(size)(undefined, outputs), outputs);
}

module.exports = { RIVALS, nexus, timed, warmMemory, writesAlone };
