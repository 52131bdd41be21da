'use strict';

// Gzip as a response needs it: what was written can be made to arrive, and little is held.

const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const { Readable } = require('node:stream');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const zlib = require('node:zlib');
const { IO, configure } = require('nexus-parallel');
const { dial, serveTcp } = require('../support/net.js');
const { until } = require('../support/probes.js');
const { memorySink, sampleText } = require('../support/streams.js');

configure({ threads: 8 });

const EVENTS = ['data: a\n\n', sampleText(20_000), 'data: b\n\n'];
const decoded = (bytes) =>
  String(zlib.gunzipSync(bytes, { finishFlush: zlib.constants.Z_SYNC_FLUSH }));

test("a transform's flush() passes on all that was written before it", async () => {
  const gzip = IO.transform(new IO.GzipFilter());
  const chunks = [];
  gzip.on('data', (chunk) => chunks.push(chunk));
  await new Promise((resolve) => gzip.flush(resolve));
  for (const [index, event] of EVENTS.entries()) {
    gzip.write(event);
    gzip.flush();
    await new Promise((resolve) => gzip.flush(zlib.constants.Z_SYNC_FLUSH, resolve));
    await until(
      () =>
        chunks.length > 0 && decoded(Buffer.concat(chunks)) === EVENTS.slice(0, index + 1).join(''),
    );
  }
  await Promise.all([once(gzip.end(), 'end'), new Promise((resolve) => gzip.flush(resolve))]);
  assert(String(zlib.gunzipSync(Buffer.concat(chunks))) === EVENTS.join(''));
});

test("a WritableStream's flush() does so too, and reaches a user's filter", async () => {
  const sink = memorySink();
  const stream = new IO.WritableStream(sink);
  const held = [];
  const gather = {
    process: (chunk) => chunk && held.push(chunk) && null,
    flush: () => held.splice(0).join(''),
  };
  stream.pushFilter(gather, new IO.UTF8StringFilter(), new IO.GzipFilter());
  for (const [index, event] of EVENTS.entries()) {
    await stream.write(event);
    assert((await stream.flush()) > 0);
    assert(decoded(sink.bytes()) === EVENTS.slice(0, index + 1).join(''));
  }
  await stream.close();
  assert(String(zlib.gunzipSync(sink.bytes())) === EVENTS.join(''));
  await assert.rejects(stream.flush(), /closed/);
});

test("a filter's own flush() cannot take bytes out of its stream", async () => {
  const [gzip, sink] = [new IO.GzipFilter(), memorySink()];
  const stream = new IO.WritableStream(sink);
  stream.pushFilter(gzip);
  await stream.write(Buffer.from('a'));
  await stream.flush();
  await stream.write(Buffer.from('b'));
  await assert.rejects(gzip.flush(), { code: 'ERR_NEXUS_INVALID_STATE', message: /in a stream/ });
  await stream.close();
  assert.equal(String(zlib.gunzipSync(sink.bytes())), 'ab');
  const alone = [await gzip.process(Buffer.from('c')), await gzip.flush()];
  assert.equal(decoded(Buffer.concat(alone.map((bytes) => Buffer.from(bytes)))), 'c');
});

test('with flush: true every chunk arrives, in JavaScript and in Rust', async (t) => {
  const { port } = serveTcp(t, async (socket) => {
    const stream = new IO.ReadableStream(socket);
    stream.pushFilter(new IO.GzipFilter({ flush: true }));
    await stream.pipe(socket).catch(() => {});
  });
  const client = dial(t, port);
  for (const [index, event] of EVENTS.entries()) {
    client.socket.write(event);
    await until(
      () =>
        client.text &&
        decoded(Buffer.from(client.text, 'latin1')) === EVENTS.slice(0, index + 1).join(''),
    );
  }
  assert.throws(() => new IO.GzipFilter({ flush: 1 }), /flush must be/);
});

test('a reader that has stalled holds back no more than two blocks a thread', async () => {
  const block = randomBytes(64 * 1024);
  let read = 0;
  const source = new Readable({
    read() {
      read += block.length;
      this.push(block);
    },
  });
  const gzip = source.pipe(IO.transform(new IO.GzipFilter()));
  await until(() => gzip.readableLength > 0);
  await sleep(200);
  assert(read <= 2 ** 21, `${read} bytes were read`);
  gzip.destroy();
});
