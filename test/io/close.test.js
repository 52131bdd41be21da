'use strict';

// What a close() that resolves stands for.

const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const fs = require('node:fs');
const net = require('node:net');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { gunzipSync } = require('node:zlib');
const { IO, Net } = require('nexus-parallel');
const { HOST, serveNode } = require('../support/net.js');
const { until } = require('../support/probes.js');
const { file, linuxOnly, memorySink } = require('../support/streams.js');

const BYTES = randomBytes(300_000);

/** A stream that gzips a socket whose peer sends BYTES and stays. `read` resolves when all have come. */
async function record(t, options) {
  const server = net.createServer((socket) => socket.write(BYTES));
  const socket = await new Net.TCP.Socket().connect(HOST, await serveNode(t, server));
  const stream = new IO.ReadableStream(socket);
  stream.pushFilter(new IO.GzipFilter(options));
  let bytes = 0;
  stream.on('progress', ({ done }) => {
    bytes = done;
  });
  // A listener keeps the flow in JavaScript, which reports the progress of every chunk.
  stream.device.on('data', () => {});
  return { socket, stream, read: () => until(() => bytes === BYTES.length) };
}

for (const what of ['stream', 'socket']) {
  test(`closing the ${what} of a flow resolves once its file is whole`, async (t) => {
    const [recording, name] = [await record(t), file()];
    const flow = Promise.resolve(recording.stream.pipe(new IO.FileSinkDevice(name)));
    await recording.read();
    await recording[what].close();
    assert(gunzipSync(fs.readFileSync(name)).equals(BYTES));
    await flow;
  });

  test(`a listener, a filter and a sink can each await closing the ${what}`, async (t) => {
    for (const place of ['data', 'end', 'filter', 'sink', 'inner filter']) {
      const { stream, ...parts } = await record(t, { flush: true });
      const close = async (chunk) => {
        await sleep(1);
        await (parts[what] ?? stream).close();
        return chunk;
      };
      const sink = memorySink();
      const target = new IO.WritableStream(sink);
      if (place === 'filter') stream.filters.unshift({ process: close });
      if (place === 'inner filter') target.pushFilter({ process: close });
      if (place === 'data' || place === 'end') stream.on(place, close);
      if (place === 'end') stream.once('progress', () => void close());
      await stream.pipe(target, ...(place === 'sink' ? [{ write: close }] : []));
      const output = gunzipSync(sink.bytes());
      assert(output.length > 0 && output.equals(BYTES.subarray(0, output.length)), place);
    }
  });
}

test('listeners hear the tails in order, though close() does not wait for them', async (t) => {
  const { stream, read } = await record(t);
  const heard = [];
  let busy = false;
  stream.on('data', async (chunk) => {
    assert(!busy);
    busy = true;
    heard.push(Buffer.from(await sleep(5, chunk)));
    busy = false;
  });
  const flow = stream.resume();
  await read();
  await stream.close();
  await flow;
  assert(gunzipSync(Buffer.concat(heard)).equals(BYTES));
});

test('close() rejects if what was still to be written is lost', linuxOnly, async (t) => {
  const full = () => new IO.FileSinkDevice('/dev/full');
  const { stream, read } = await record(t);
  stream.filters.unshift({ process: (chunk) => (chunk ? null : BYTES) });
  const flow = assert.rejects(async () => stream.pipe(full()), { code: 'ENOSPC' });
  await read();
  await assert.rejects(stream.close(), { code: 'ENOSPC' });
  assert.equal(stream.device.ready, false);
  await flow;

  for (const sink of [full(), new IO.WritableStream(full())]) {
    sink.write(BYTES).catch(() => {});
    await assert.rejects(sink.close(), { code: 'ENOSPC' });
  }
});

test('a stream cannot be started once close() has been called', async () => {
  const stream = new IO.ReadableStream({ type: 'pull', read: assert.fail });
  const closed = stream.close();
  await assert.rejects(stream.resume(), /The stream is closed/);
  await closed;
});

test('after a failure that has been reported, close() only cleans up', linuxOnly, async () => {
  const device = new IO.FileSinkDevice('/dev/full');
  const stream = new IO.WritableStream(device);
  await assert.rejects(stream.write(BYTES), { code: 'ENOSPC' });
  assert.equal(await stream.close(), device);
});
