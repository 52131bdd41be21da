'use strict';

const assert = require('node:assert/strict');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const zlib = require('node:zlib');
const fc = require('fast-check');
const { IO, stats } = require('nexus-parallel');
const { file, memorySink, sampleText, streamOf } = require('../support/streams.js');

const TEXT = sampleText(300_000);
const UTF16 = Buffer.from(TEXT, 'utf16le');
const toUtf16 = () => new IO.EncodingConversionFilter('UTF-8', 'UTF-16LE');

function writable(sink, ...filters) {
  const stream = new IO.WritableStream(sink);
  stream.pushFilter(...filters);
  return stream;
}

/** Converts into a plain file and a gzipped one, calling `meddle` at the first progress. */
async function convert(meddle) {
  const digest = new IO.HashFilter('sha1');
  const stream = streamOf(TEXT, toUtf16(), digest);
  const [plain, packed] = [file(), file()];
  const sink = new IO.FileSinkDevice(plain);
  const target = writable(new IO.FileSinkDevice(packed), new IO.GzipFilter({ level: 1 }));
  const progress = [];
  stream.on('progress', (event) => progress.push(event));
  stream.once('progress', () => meddle(stream, sink, target));
  const before = stats().completed;
  assert.equal(await stream.pipe(sink, target), stream);

  assert(fs.readFileSync(plain).equals(UTF16));
  assert(zlib.gunzipSync(fs.readFileSync(packed)).equals(UTF16));
  assert.deepEqual(digest.digest(), createHash('sha1').update(UTF16).digest());
  const total = Buffer.byteLength(TEXT);
  assert.deepEqual(progress.at(-1), { done: total, total });
  return stats().completed - before;
}

test('a native pipeline is one call into Rust', async () => {
  assert.equal(await convert(() => {}), 1);
});

test('a listener that comes midway gets the rest', async () => {
  const heard = memorySink();
  await convert((stream) => stream.on('data', heard.write));
  assert(UTF16.subarray(UTF16.length - heard.bytes().length).equals(heard.bytes()));
});

for (const [name, meddle] of Object.entries({
  'a listener for one chunk, which it overwrites': (stream) =>
    stream.once('data', (chunk) => new Uint8Array(chunk).fill(0)),
  'a listener on the device': (stream) => stream.device.on('data', () => {}),
  'a JavaScript filter': (stream) => stream.filters.push({ process: (chunk) => chunk }),
  "a target's JavaScript filter": (_, __, target) => target.pushFilter({ process: (c) => c }),
  'another target': (stream) => stream.pipe(memorySink()),
  'a call on a sink': (_, sink) => sink.seek(0, 'current'),
  'a pause': async (stream, sink) => {
    await stream.pause();
    const position = await sink.seek(0, 'current');
    await sleep(20);
    assert.equal(sink.seekSync(0, 'current'), position);
    stream.resume();
  },
})) {
  test(`the result is the same after ${name}`, () => convert(meddle).then(() => {}));
}

test('tails pass down the chain, and then the end, once', async () => {
  const seen = [];
  const holder = (name) => ({ process: (chunk) => (seen.push([name, chunk]) && chunk) ?? name });
  const stream = streamOf('a', new IO.UTF8StringFilter(), holder('x'), holder('y'));
  const sink = memorySink();
  stream.on('end', () => sink.write('end'));
  const disconnect = stream.pipe(sink);
  await sleep(10);
  assert.deepEqual(sink.chunks, []);
  await Promise.all([stream.resume(), disconnect]);
  assert.deepEqual(sink.chunks, ['a', 'x', 'y', null, 'end']);
  assert.deepEqual(seen, [
    ['x', 'a'],
    ['y', 'a'],
    ['x', null],
    ['y', 'x'],
    ['y', null],
  ]);
});

test('disconnect stops a target, and a slow sink slows the source', async () => {
  let [read, written] = [0, 0];
  const stream = streamOf(TEXT);
  const left = memorySink();
  const disconnect = stream.pipe(left);
  stream.device.on('data', () => assert.equal(read++, written));
  await stream.pipe({
    write: () =>
      disconnect()
        .then(() => sleep(3))
        .then(() => written++),
  });
  assert.equal(left.chunks.length, 1);
});

test('reset starts over, with empty filters', async () => {
  const stream = streamOf(TEXT, new IO.Base64EncodeFilter());
  let sink = memorySink();
  stream.on('data', (chunk) => sink.write(chunk));
  stream.once('data', async () => {
    await stream.reset();
    sink = memorySink();
    stream.resume();
  });
  await stream.resume();
  assert(String(sink.bytes()) === Buffer.from(TEXT).toString('base64'));
  await assert.rejects(async () => stream.pipe(memorySink()), /Call reset/);
});

test('a pull stream filters its reads, and pipes the remainder at once', async () => {
  const stream = new IO.ReadableStream(new IO.FilePullDevice(file('é€ and the rest')));
  stream.pushFilters(new IO.UTF8StringFilter());
  assert.deepEqual([await stream.read(1), stream.readSync(1)], ['é', '€']);
  stream.popFilter();
  stream.pushFilter(new IO.GzipFilter());
  const output = file();
  await stream.pipe(new IO.FileSinkDevice(output));
  assert.equal(String(zlib.gunzipSync(fs.readFileSync(output))), ' and the rest');
  await stream.device.seek(-4, 'end');
  assert.equal(String(zlib.gunzipSync(await stream.read())), 'rest');
  assert.deepEqual([await stream.read(), stream.eof], [new ArrayBuffer(0), true]);
  await assert.rejects(stream.pause(), /push source/);
  const push = streamOf('');
  assert.throws(() => push.read(), TypeError);
  await Promise.all([stream.close(), push.close()]);
  assert.throws(() => new IO.ReadableStream({}), TypeError);
});

test('an empty file gives a whole, empty gzip', async () => {
  const output = file();
  await streamOf('', toUtf16(), new IO.GzipFilter()).pipe(new IO.FileSinkDevice(output));
  assert.equal(zlib.gunzipSync(fs.readFileSync(output)).length, 0);
});

test('a writable stream counts, and closing it writes what its filters hold', async () => {
  const output = file();
  const stream = writable(
    new IO.FileSinkDevice(output),
    new IO.UTF8StringFilter(),
    new IO.Base64EncodeFilter(),
  );
  assert.deepEqual([stream.writeSync('ab\uD83D'), await stream.write('\uDE3Bc')], [0, 8]);
  assert.equal(await stream.close(), stream.device);
  assert.equal(fs.readFileSync(output, 'utf8'), Buffer.from('ab😻c').toString('base64'));
  await assert.rejects(stream.write('more'), /closed/);
});

test("users' devices work, and a subclass's methods are never bypassed", async () => {
  class Letters extends IO.PushSourceDevice {
    async resume() {
      for (const letter of 'abc') this.emit('data', letter);
      await this.emit('end');
    }
  }
  const letters = [...'abc'];
  for (const device of [new Letters(), { type: 'pull', read: async () => letters.shift() ?? '' }]) {
    const stream = new IO.ReadableStream(device);
    stream.pushFilter({ process: (chunk) => sleep(chunk === 'a' ? 10 : 0, chunk) });
    const sink = memorySink();
    await stream.pipe(sink);
    assert.deepEqual(sink.chunks, ['a', 'b', 'c', null]);
  }
  class Doubling extends IO.FileSinkDevice {
    write = (chunk) => super.write(chunk).then(() => super.write(chunk));
  }
  const output = file();
  await streamOf('a').pipe(new Doubling(output));
  assert.equal(fs.readFileSync(output, 'utf8'), 'aa');
});

test('resume may be called while the tails are being written', async () => {
  for (const Device of [IO.FilePushDevice, IO.FilePullDevice]) {
    const stream = new IO.ReadableStream(new Device(file('a')));
    const promises = [];
    const write = (chunk) => chunk ?? void promises.push(stream.resume());
    await stream.pipe({ write });
    assert.deepEqual(await Promise.all(promises), [stream]);
  }
});

test('a reset between the pieces of one chunk leaves none of it in the filters', async () => {
  const stream = streamOf(zlib.gzipSync(Buffer.alloc(5e6)), new IO.GunzipFilter());
  let size = 0;
  stream.on('data', (chunk) => {
    size += chunk.byteLength;
  });
  stream.once('data', async () => {
    await stream.reset();
    size = 0;
    stream.resume();
  });
  await stream.resume();
  assert.equal(size, 5e6);
});

test('any run of pauses, resets and listeners leaves the result as it is', async () => {
  const text = sampleText(100_000);
  const [input, expected] = [file(zlib.gzipSync(text)), Buffer.from(text, 'utf16le')];
  const actions = fc.constantFrom('listen', 'unlisten', 'pause', 'reset');
  const plans = fc.array(fc.tuple(fc.nat(6), actions), { minLength: 8 });
  const listener = () => {};
  const check = async (plan) => {
    const stream = new IO.ReadableStream(new IO.FilePushDevice(input));
    stream.pushFilter(new IO.GunzipFilter(), toUtf16());
    const output = file();
    const sink = new IO.FileSinkDevice(output);
    stream.pipe(sink);
    for (const [delay, action] of plan) {
      stream.resume();
      await sleep(delay);
      if (action === 'listen') stream.on('data', listener);
      if (action === 'unlisten') stream.off('data', listener);
      if (action === 'pause') await stream.pause();
      if (action === 'reset') await stream.reset().then(() => sink.seek(0, 'begin'));
    }
    await stream.resume();
    assert(fs.readFileSync(output).equals(expected));
  };
  await fc.assert(fc.asyncProperty(plans, check), { seed: 1, numRuns: 12 });
});
