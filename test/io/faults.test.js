'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { output, program } = require('../support/child.js');
const { until } = require('../support/probes.js');
const {
  descriptorsOn,
  file,
  linuxOnly,
  memorySink,
  sampleText,
  streamOf,
} = require('../support/streams.js');

const { IO } = Nexus;
const TEXT = sampleText(200_000);
const boom = new Error('boom');
const explode = () => Promise.reject(boom);
const full = (stream) => stream.pipe(new IO.FileSinkDevice('/dev/full'));
const ENOSPC = {
  code: 'ENOSPC',
  syscall: 'write',
  path: '/dev/full',
  message: 'ENOSPC: no space left on device, write',
};

for (const [name, [arrange, expected]] of Object.entries({
  'a full disk': [full, ENOSPC],
  'a full disk, with a listener': [(stream) => full(stream) && stream.on('data', () => {}), ENOSPC],
  'a native filter that fails': [
    (stream) =>
      stream.pushFilter(new IO.EncodingConversionFilter('utf8', 'ascii', { fatal: true })),
    { offset: 4 },
  ],
  'a filter that throws': [(stream) => stream.pushFilter({ process: explode }), boom],
  'a filter that returns nothing': [
    (stream) => stream.pushFilter({ process() {} }),
    /returned nothing/,
  ],
  'a sink that fails': [(stream) => stream.pipe({ write: explode }), boom],
  'a listener that throws': [(stream) => stream.on('data', explode), boom],
})) {
  const options = expected === ENOSPC ? linuxOnly : {};
  test(`${name} rejects once, stops the flow and leaks nothing`, options, async () => {
    const [input, copy] = [file(TEXT), file()];
    const stream = new IO.ReadableStream(new IO.FilePushDevice(input));
    const events = [];
    for (const event of ['error', 'end']) stream.on(event, () => events.push(event));
    stream.pipe(new IO.FileSinkDevice(copy));
    arrange(stream);
    await assert.rejects(stream.resume(), expected);
    assert.equal(descriptorsOn(input, copy, expected.path ?? copy), 0);
    await assert.rejects(stream.resume(), expected);
    await stream.close();
    assert.deepEqual([events, stream.device.state], [['error'], 'paused']);
  });
}

test('a disk that takes part of a write gives no success', linuxOnly, async () => {
  const main = async ({ IO }) => {
    for (const listens of [false, true]) {
      const stream = new IO.ReadableStream(new IO.FilePushDevice(process.env.INPUT));
      if (listens) stream.on('data', () => {});
      const sink = new IO.FileSinkDevice(process.env.OUTPUT);
      await stream.pipe(sink).catch(({ code }) => console.log(code));
      await sink.write(null).catch(({ code }) => console.log(code));
    }
  };
  const env = { INPUT: file(Buffer.alloc(5000)), OUTPUT: file() };
  const args = ['-c', 'ulimit -f 2; exec "$0" "$@"', process.execPath, ...program(main)];
  assert.deepEqual((await output('sh', args, { env })).split('\n'), Array(4).fill('EFBIG'));
});

for (const [name, [stop, expected]] of Object.entries({
  'a signal': [(_, controller) => controller.abort(boom), boom],
  'closing the stream': [(stream) => stream.close(), { code: 'ERR_NEXUS_CLOSED' }],
  'closing the device': [(stream) => stream.device.close(), { code: 'ERR_NEXUS_CLOSED' }],
  'Nexus.close': [() => Nexus.close({ timeout: 0 }), { code: 'ERR_NEXUS_CLOSED' }],
})) {
  test(`${name} ends an endless flow, in Rust or in JavaScript`, linuxOnly, async () => {
    for (const listens of name === 'Nexus.close' ? [false] : [false, true]) {
      const controller = new AbortController();
      const stream = new IO.ReadableStream(new IO.FilePushDevice('/dev/zero'), {
        signal: controller.signal,
      });
      stream.pushFilter(new IO.GzipFilter());
      if (listens) stream.on('data', () => {});
      stream.once('progress', () => stop(stream, controller));
      await assert.rejects(async () => stream.pipe(new IO.FileSinkDevice('/dev/null')), expected);
      await until(() => descriptorsOn('/dev/zero') === 0 && Nexus.stats().running === 0);
    }
  });
}

test('a filter serves one stream at a time', async () => {
  const filter = new IO.Base64EncodeFilter();
  const first = new IO.WritableStream(memorySink());
  first.pushFilter(filter);
  await first.write(Buffer.from('a'));
  await assert.rejects(streamOf('b', filter).resume(), /in use/);
  await first.write(null);
  const sink = memorySink();
  await streamOf('b', filter).pipe(sink);
  assert.deepEqual([first.device.bytes(), sink.bytes()].map(String), ['YQ==', 'Yg==']);
});

test('workers may be terminated, and the process may exit, amid pipelines', linuxOnly, async () => {
  const main = async () => {
    const { Worker } = require('node:worker_threads');
    const { until } = require('./test/support/probes.js');
    const { descriptorsOn } = require('./test/support/streams.js');
    const endless = `const { IO } = require('./lib');
      const stream = new IO.ReadableStream(new IO.FilePushDevice('/dev/zero'));
      stream.pushFilter(new IO.GzipFilter());
      stream.once('progress', () => require('node:worker_threads').parentPort.postMessage(0));
      stream.resume();`;
    const start = () =>
      new Promise((resolve) => {
        const worker = new Worker(endless, { eval: true }).on('message', () => resolve(worker));
      });
    for (let round = 0; round < 10; round++) await (await start()).terminate();
    await until(() => descriptorsOn('/dev/zero') === 0);
    await start();
    console.log('survived');
    process.exit();
  };
  assert.equal(await output(process.execPath, program(main)), 'survived');
});
