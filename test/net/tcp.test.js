'use strict';

const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const net = require('node:net');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { IO, Net } = require('nexus-parallel');
const { HOST, dial, ipv6Only, readAll, serveNode, serveTcp } = require('../support/net.js');
const { isWine } = require('../support/platform.js');
const { until } = require('../support/probes.js');
const { streamOf } = require('../support/streams.js');

const INVALID_STATE = { code: 'ERR_NEXUS_INVALID_STATE' };
const HUNG_UP = { code: 'ERR_NEXUS_DISCONNECTED' };

/** One of our sockets, and Node's at its other end. */
async function pair(t, options) {
  const server = net.createServer({ allowHalfOpen: true });
  const port = await serveNode(t, server);
  const ours = new Net.TCP.Socket(options);
  t.after(() => ours.cancel().then(() => ours.close()));
  const [[theirs]] = await Promise.all([once(server, 'connection'), ours.connect(HOST, port)]);
  return { ours, theirs };
}

test('bind and listen are synchronous, and fail with the cause', async (t) => {
  const { port } = serveTcp(t, () => {});
  const acceptor = new Net.TCP.Acceptor();
  assert.throws(() => acceptor.listen(), INVALID_STATE);
  assert.throws(() => acceptor.bind(HOST, port), { code: 'EADDRINUSE', address: HOST, port });
  for (const args of [['localhost', 0], [HOST, 65536], [HOST, -1], [HOST], [HOST, 0, 1]]) {
    assert.throws(() => acceptor.bind(...args), { code: 'ERR_NEXUS_INVALID_ARGUMENT' });
  }
  assert.equal(acceptor.address(), null);
  assert.equal(acceptor.bind(HOST, '0'), acceptor);
  assert.throws(() => acceptor.bind(HOST, 0), INVALID_STATE);
  assert.throws(() => acceptor.listen(5).listen(), INVALID_STATE);
  assert.equal(await acceptor.close(), acceptor);
  assert.throws(() => new Net.SocketDevice(), INVALID_STATE);
});

for (const [name, echo] of Object.entries({
  'a pipe': (socket) => new IO.ReadableStream(socket).pipe(socket).catch(() => {}),
  listeners(socket) {
    socket.on('data', (chunk) => socket.write(chunk));
    socket.resume();
  },
})) {
  test(`an echo by ${name} gives every byte back before it closes`, async (t) => {
    const bytes = randomBytes(20_000_000);
    const client = net.connect(serveTcp(t, echo).port, HOST).end(bytes);
    assert(Buffer.concat(await client.toArray()).equals(bytes));
  });
}

test('a hang-up flushes the filters, emits end and error, and rejects resume()', async (t) => {
  const { ours, theirs } = await pair(t);
  const heard = [];
  const stream = new IO.ReadableStream(ours);
  stream.pushFilter(new IO.LineFilter(), new IO.UTF8StringFilter());
  for (const event of ['data', 'end', 'error'])
    stream.on(event, (value) => heard.push(value?.code ?? value ?? event));
  stream.on('end', async () => ours.write(Buffer.from(await sleep(20, 'bye'))));
  theirs.end('no line end');
  await Promise.all([
    assert.rejects(stream.resume(), HUNG_UP),
    assert.rejects(ours.resume(), HUNG_UP),
  ]);
  assert.deepEqual(heard, ['no line end', 'end', HUNG_UP.code]);
  assert.equal(String(await theirs.toArray()), 'bye');
  assert.deepEqual([ours.eof, ours.ready], [true, false]);
  await assert.rejects(ours.write(Buffer.from('a')), HUNG_UP);
});

test('a loop over a socket ends with its data, and can still answer', async (t) => {
  const { ours, theirs } = await pair(t);
  theirs.end('question');
  await ours.write(await readAll(ours));
  assert.equal(String(await theirs.toArray()), 'question');
});

test('a reset is an error and no end', {
  skip: isWine && "Wine 8 shows an early reset as an end, to Node's sockets too",
}, async (t) => {
  const { ours, theirs } = await pair(t);
  ours.on('end', assert.fail);
  theirs.resetAndDestroy();
  await assert.rejects(ours.resume(), { code: 'ECONNRESET' });
  await until(() => ours.eof);
});

test('a local close sends what was written, and resolves resume()', async (t) => {
  for (const how of ['socket', 'paused', 'stream', 'listener']) {
    const { ours, theirs } = await pair(t);
    const stream = new IO.ReadableStream(ours);
    const flows = [stream.resume(), ours.resume()];
    const bytes = randomBytes(8_000_000);
    ours.write(bytes);
    if (how === 'paused') await ours.pause();
    if (how === 'listener') stream.on('data', () => ours.close());
    else (how === 'stream' ? stream : ours).close();
    theirs.write('unread');
    assert(Buffer.concat(await theirs.toArray()).equals(bytes), how);
    assert.deepEqual(await Promise.all(flows), [stream, ours]);
    await assert.rejects(ours.write(bytes), INVALID_STATE);
    assert.equal(await ours.close(), ours);
  }
});

test('a paused socket holds its data, and a slow listener holds the peer back', async (t) => {
  const { ours, theirs } = await pair(t);
  theirs.write('hello');
  await until(() => ours.available === 5);
  let chunks = 0;
  ours.on('data', () => new Promise(() => chunks++));
  ours.resume();
  theirs.write(Buffer.alloc(64e6));
  await sleep(100);
  assert(chunks === 1 && theirs.writableLength > 0);
});

test('a file goes to a socket through filters, and write(null) does not end it', async (t) => {
  const { ours, theirs } = await pair(t);
  const bytes = randomBytes(2_000_000);
  const received = theirs.toArray();
  await streamOf(bytes, new IO.Base64EncodeFilter()).pipe(ours);
  assert.equal(ours.writeSync(Buffer.from('!')), 1);
  await ours.close();
  assert.equal(String(Buffer.concat(await received)), `${bytes.toString('base64')}!`);
});

test('connect() tells of each attempt, and writes wait for it', async (t) => {
  const { port } = serveTcp(t, (socket) =>
    new IO.ReadableStream(socket).pipe(socket).catch(() => {}),
  );
  const socket = new Net.TCP.Socket();
  const heard = [];
  for (const event of ['attempt', 'connected'])
    socket.on(event, (...args) => heard.push([event, ...args]));
  await assert.rejects(socket.write(Buffer.from('early')), INVALID_STATE);
  const connecting = socket.connect('localhost', String(port));
  socket.write(Buffer.from('queued'));
  socket.on('data', (chunk) => heard.push(String(Buffer.from(chunk))) && socket.close());
  await socket.resume();
  assert.equal(await connecting, socket);
  assert.deepEqual(heard.slice(-3), [
    ['attempt', HOST, String(port)],
    ['connected', HOST, port],
    'queued',
  ]);
});

test('a refused or cancelled connect() can be tried again', async (t) => {
  const gone = serveTcp(t, () => {});
  await gone.server.close();
  const socket = new Net.TCP.Socket();
  await assert.rejects(socket.connect(HOST, gone.port), { code: 'ECONNREFUSED', port: gone.port });
  const { port } = serveTcp(t, (peer) => peer.close());
  const cancelled = socket.connect(HOST, port);
  socket.cancel();
  await assert.rejects(cancelled, { code: 'ERR_NEXUS_CLOSED' });
  await socket.connect(HOST, port);
  await assert.rejects(socket.connect(HOST, port), INVALID_STATE);
  await assert.rejects(socket.resume(), HUNG_UP);
});

test('cancel() rejects what is pending, and loses no input', async (t) => {
  const { ours, theirs } = await pair(t);
  const pending = [ours.resume(), ours.write(Buffer.alloc(64e6)), ours.write(Buffer.alloc(1))];
  await sleep(10);
  await ours.cancel();
  for (const promise of pending) await assert.rejects(promise, { code: 'ERR_NEXUS_CLOSED' });
  theirs.end('later');
  assert.equal(String(await readAll(ours)), 'later');
});

test('a peer that takes nothing is cut after the writeTimeout', async (t) => {
  const { ours } = await pair(t, { writeTimeout: 100 });
  const heard = [];
  ours.on('error', ({ code }) => heard.push(code));
  await assert.rejects(ours.write(Buffer.alloc(64e6)), { code: 'ERR_NEXUS_TIMEOUT' });
  await until(() => heard.length > 0);
  assert.deepEqual([heard, ours.eof], [['ERR_NEXUS_TIMEOUT'], true]);
});

test('a socket that is only written to gives its seat back when the peer leaves', async (t) => {
  const { port } = serveTcp(t, (socket) => socket.write(Buffer.from('hi')), { maxConnections: 1 });
  for (let count = 0; count < 2; count++) {
    const client = dial(t, port);
    await until(() => client.text === 'hi');
    client.socket.destroy();
  }
});

test('a listener that fails resets its socket, and the acceptor tells of it', async (t) => {
  const failure = new Error('no');
  const { port, errors } = serveTcp(t, () => Promise.reject(failure));
  const client = dial(t, port);
  await client.closed;
  assert.deepEqual([client.error.code, errors], ['ECONNRESET', [failure]]);
});

test('sockets outlive their acceptor', async (t) => {
  const sockets = [];
  const { port, server } = serveTcp(t, (socket) => sockets.push(socket));
  const client = dial(t, port);
  await until(() => sockets.length > 0);
  await server.close();
  sockets[0].write(Buffer.from('still here'));
  sockets[0].close();
  assert.equal(await client.closed, 'still here');
});

test('it speaks IPv6', ipv6Only, async (t) => {
  const greet = (socket, peer) =>
    socket.write(Buffer.from(peer.address)).then(() => socket.close());
  const socket = await new Net.TCP.Socket().connect('::1', serveTcp(t, greet, {}, '::1').port);
  assert.equal(String(await readAll(socket)), '::1');
});

test('a listener can take its time to answer a peer that has ended its side', async (t) => {
  const { port } = serveTcp(t, async (socket) =>
    socket.write(await sleep(50, await readAll(socket))),
  );
  const client = dial(t, port);
  client.socket.end('question');
  assert.equal(await client.closed, 'question');
});
