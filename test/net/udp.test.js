'use strict';

const assert = require('node:assert/strict');
const dgram = require('node:dgram');
const { once } = require('node:events');
const { test } = require('node:test');
const { IO, Net } = require('nexus-parallel');
const { HOST, ipv6Only } = require('../support/net.js');
const { until } = require('../support/probes.js');
const { streamOf } = require('../support/streams.js');

async function bound(t, host = HOST) {
  const socket = await new Net.UDPSocket().bind(host, 0);
  t.after(() => socket.close());
  return socket;
}

/** Node's socket, which keeps what it gets. */
async function listener(t, host = HOST) {
  const socket = dgram.createSocket(host === HOST ? 'udp4' : 'udp6');
  const got = [];
  socket.on('message', (message) => got.push(message));
  await once(socket.bind(0, host), 'listening');
  t.after(() => socket.close());
  return { socket, got, port: socket.address().port };
}

for (const [host, options] of [
  [HOST, {}],
  ['::1', ipv6Only],
]) {
  test(
    `each datagram on ${host} comes whole with its sender, and can be answered`,
    options,
    async (t) => {
      const [ours, theirs] = [await bound(t, host), await listener(t, host)];
      ours.on('data', (datagram, peer) => {
        assert.deepEqual(peer, { address: host, port: theirs.port });
        return ours.send(datagram, peer);
      });
      const datagrams = [0, 1, 2000, 9000].map((size) => Buffer.alloc(size, size));
      for (const datagram of datagrams) theirs.socket.send(datagram, ours.address().port, host);
      ours.resume();
      await until(() => theirs.got.length === datagrams.length);
      assert.deepEqual(theirs.got, datagrams);
    },
  );
}

test('writes go to the connected address, split at 65,507 bytes', async (t) => {
  const [ours, theirs] = [new Net.UDPSocket(), await listener(t)];
  t.after(() => ours.close());
  await assert.rejects(ours.write(Buffer.alloc(1)), { code: 'ERR_NEXUS_INVALID_STATE' });
  assert.equal(await ours.connect(HOST, theirs.port), ours);
  assert.equal(await ours.write(Buffer.alloc(70_000)), 70_000);
  await streamOf('from a file').pipe(ours);
  await until(() => theirs.got.length === 3);
  assert.deepEqual(
    theirs.got.map(({ length }) => length),
    [65_507, 4_493, 11],
  );
  const tooLarge = ours.send(Buffer.alloc(65_508), { address: HOST, port: theirs.port });
  await assert.rejects(tooLarge, { code: 'ERR_NEXUS_TOO_LARGE' });
});

test('a pause resolves resume(), and loses nothing', async (t) => {
  const [ours, theirs] = [await bound(t), await listener(t)];
  const stream = new IO.ReadableStream(ours);
  const heard = [];
  stream.pushFilter(new IO.UTF8StringFilter());
  stream.on('data', (...args) => heard.push(args));
  for (const text of ['a', 'b']) {
    const flows = [stream.resume(), ours.resume()];
    await new Promise(setImmediate);
    await stream.pause();
    assert.deepEqual(await Promise.all(flows), [stream, ours]);
    theirs.socket.send(text, ours.address().port, HOST);
  }
  const last = stream.resume();
  await until(() => heard.length === 2);
  assert.deepEqual(heard, [['a'], ['b']]);
  await ours.close();
  assert.equal(await last, stream);
});

test('a port is taken until close() resolves', async (t) => {
  const first = await bound(t);
  const { port } = first.address();
  await assert.rejects(new Net.UDPSocket().bind(HOST, port), { code: 'EADDRINUSE', port });
  first.resume();
  await new Promise(setImmediate);
  await first.close();
  await (await new Net.UDPSocket().bind(HOST, port)).close();
});
