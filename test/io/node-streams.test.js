'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { PassThrough, Readable, Writable } = require('node:stream');
const { buffer, text } = require('node:stream/consumers');
const { pipeline } = require('node:stream/promises');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const zlib = require('node:zlib');
const { IO } = require('nexus-parallel');
const { listen } = require('../support/http.js');
const { until } = require('../support/probes.js');
const { file, memorySink, sampleText, streamOf } = require('../support/streams.js');

const TEXT = sampleText(50_000);

test('transform fits in a pipeline, and passes errors on', async () => {
  const through = (chunks, ...filters) =>
    pipeline(Readable.from(chunks), IO.transform(...filters), buffer);
  const packed = await pipeline(
    fs.createReadStream(file(TEXT)),
    IO.transform(new IO.GzipFilter()),
    buffer,
  );
  assert(
    String(await through([packed], new IO.GunzipFilter(), new IO.UTF8StringFilter())) === TEXT,
  );
  assert.equal((await through(['\uD83D', '\uDE3B'])).toString('hex'), 'f09f98bb');
  await assert.rejects(through([packed.subarray(0, 99)], new IO.GunzipFilter()), { offset: 99 });
  await assert.rejects(through(['a'], { process: () => Promise.reject(null) }), /must be an error/);
  await assert.rejects(through(['a'], { process: () => ({}) }), /must be bytes or a string/);
});

test('transform holds back what nobody reads, even within one chunk', async () => {
  const stream = IO.transform(new IO.GunzipFilter()).end(zlib.gzipSync(Buffer.alloc(2e7)));
  await until(() => stream.readableLength > 0);
  await sleep(50);
  assert(stream.readableLength < 2 ** 21);
  assert.equal((await buffer(stream)).length, 2e7);
});

test('Node streams, web streams and iterables are sources', async () => {
  const generate = async function* () {
    yield Buffer.from(TEXT);
  };
  for (const source of [fs.createReadStream(file(TEXT)), new Blob([TEXT]).stream(), generate()]) {
    const sink = memorySink();
    await new IO.ReadableStream(source).pipe(sink);
    assert(String(sink.bytes()) === TEXT);
  }
  const missing = new IO.ReadableStream(fs.createReadStream(file()));
  await sleep(10);
  await assert.rejects(missing.resume(), { code: 'ENOENT' });
});

test('Node streams and web streams are sinks', async () => {
  const [output, web] = [file(), new TransformStream()];
  const [read] = await Promise.all([
    text(web.readable),
    streamOf(TEXT).pipe(fs.createWriteStream(output), web.writable),
  ]);
  assert(read === TEXT && fs.readFileSync(output, 'utf8') === TEXT);
  const broken = new Writable({ write: (_, __, done) => done(new Error('boom')) });
  await assert.rejects(async () => streamOf(TEXT).pipe(broken), /boom/);
});

test('a source that waits for ever can be paused and closed', async () => {
  const source = new PassThrough();
  const stream = new IO.ReadableStream(source);
  const done = stream.resume();
  await sleep(5);
  await stream.pause();
  await stream.close();
  await assert.rejects(done, { code: 'ERR_NEXUS_CLOSED' });
  assert(source.destroyed);
});

test('a response that fails midway is cut off, and a client that leaves stops the flow', async (t) => {
  const errors = [];
  const cut = zlib.gzipSync(TEXT).subarray(0, -1);
  const url = await listen(t, (request, response) => {
    const stream =
      request.url === '/cut' ? streamOf(cut, new IO.GunzipFilter()) : streamOf(Buffer.alloc(4e7));
    stream.pipe(response).catch((error) => errors.push(error.code));
  });
  await assert.rejects(async () => (await fetch(`${url}/cut`)).text(), TypeError);
  await (await fetch(url)).body.cancel();
  await until(() => errors.length === 2);
  assert.equal(errors[0], 'ERR_NEXUS_INVALID_ARGUMENT');
});

test('a response gets small chunks, since a client that stalls holds on to one', async (t) => {
  const sizes = [];
  const url = await listen(t, (_, response) => {
    const stream = streamOf(TEXT);
    stream.on('data', (chunk) => sizes.push(chunk.byteLength));
    stream.pipe(new IO.WritableStream(response)).then();
  });
  assert((await (await fetch(url)).text()) === TEXT);
  assert.equal(Math.max(...sizes), 128 * 1024);
});

test('for await gives every chunk, throws failures, and closes on break', async () => {
  let all = '';
  for await (const chunk of streamOf(TEXT, new IO.UTF8StringFilter())) all += chunk;
  assert(all === TEXT);
  await assert.rejects(buffer(streamOf('plain', new IO.GunzipFilter())), /not gzip/);
  const stream = streamOf(TEXT);
  for await (const _ of stream) break;
  assert.equal(stream.device.ready, false);
});
