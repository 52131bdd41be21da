'use strict';

// Whatever happens to a buffer right after a call, the call sees the bytes that it was given.

const assert = require('node:assert/strict');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { scratchFolder } = require('../support/scratch.js');
const { effort } = require('./support.js');

const { IO, Net } = Nexus;
const HOST = '127.0.0.1';
const file = path.join(scratchFolder(), 'out');
const md5 = (bytes) => createHash('md5').update(new Uint8Array(bytes)).digest('hex');

/** By name: the memory for a number of bytes, and what befalls it. */
const FATES = {
  overwritten: [(size) => new ArrayBuffer(size), (view) => view.fill(0)],
  'shared and overwritten': [(size) => new SharedArrayBuffer(size), (view) => view.fill(0)],
  transferred: [
    (size) => new ArrayBuffer(size),
    ({ buffer }) => new Uint8Array(structuredClone(buffer, { transfer: [buffer] })).fill(0),
  ],
  shrunk: [
    (size) => new ArrayBuffer(size, { maxByteLength: size }),
    (view) => view.buffer.resize(0),
  ],
};

async function receive(device, length) {
  const chunks = [];
  let left = length;
  for await (const chunk of new IO.ReadableStream(device)) {
    chunks.push(Buffer.from(chunk));
    left -= chunk.byteLength;
    if (left <= 0) break;
  }
  return Buffer.concat(chunks);
}

/** Writes twice, so that the second call has to wait behind the first. */
async function writeFile(sink, give) {
  await Promise.all([sink.write(new Uint8Array(1)), give((bytes) => sink.write(bytes))]);
  await sink.close();
  return fs.readFileSync(file).subarray(1);
}

async function writeSocket(method, give, length) {
  const acceptor = new Net.TCP.Acceptor();
  const accepted = new Promise((resolve) => acceptor.on('connection', resolve));
  const client = new Net.TCP.Socket();
  await client.connect(HOST, acceptor.bind(HOST, 0).listen().address().port);
  const written = give((bytes) => client[method](bytes));
  const [received] = await Promise.all([receive(await accepted, length), written]);
  await Promise.all([client.close(), acceptor.close()]);
  return received;
}

async function respond(method, give) {
  const server = new Net.HTTP.Server();
  server.on('connection', async ({ response }) => {
    await give((bytes) => response[method](bytes));
    await response.close();
  });
  const { port } = server.bind(HOST, 0).listen().address();
  const body = await (await fetch(`http://${HOST}:${port}/`)).arrayBuffer();
  await server.close();
  return body;
}

const identity = Nexus.task((bytes) => bytes);

/** Each makes its call through `give`, and resolves to bytes that depend on all of the input. */
const CALLS = {
  hash: (give) => give((bytes) => Nexus.hash('sha1', bytes)),
  base64: async (give) => Buffer.from(await give(Nexus.base64.encode)),
  transcode: (give) => give((bytes) => Nexus.transcode(bytes, 'latin1', 'utf-8')),
  image: (give) => give((bytes) => Nexus.image.resize(bytes, { width: 20 })),
  qr: (give) =>
    give((bytes) => Nexus.qrcode.toBuffer([{ data: bytes.subarray(0, 99), mode: 'byte' }])),
  task: (give) => give(identity),
  filter: (give) => give((bytes) => new IO.HashFilter('md5').process(bytes)),
  file: (give) => writeFile(new IO.FileSinkDevice(file), give),
  stream: (give) => writeFile(new IO.WritableStream(new IO.FileSinkDevice(file)), give),
  'socket.write': (give, length) => writeSocket('write', give, length),
  'socket.writeSync': (give, length) => writeSocket('writeSync', give, length),
  'response.send': (give) => respond('send', give),
  'response.write': (give) => respond('write', give),
  async datagram(give) {
    const [receiver, sender] = [await new Net.UDPSocket().bind(HOST, 0), new Net.UDPSocket()];
    await give((bytes) => sender.send(bytes.subarray(0, 999), receiver.address()));
    await sender.close();
    return receive(receiver, 1);
  },
};

// Shared memory reaches a task as the same memory.
const isMeantToShow = (name, fate) => name === 'task' && fate.startsWith('shared');

for (const [name, call] of Object.entries(CALLS)) {
  test(`${name} is done with its input when the call returns`, { timeout: 300_000 }, async () => {
    const png = await Nexus.qrcode.toBuffer('a');
    // The largest is more than a socket takes at once.
    for (const size of effort([2000, 300_000], [2000, 40_000, 300_000, 20_000_000])) {
      const input = Buffer.concat([png, Buffer.alloc(size, 'padding')]);
      const expected = md5(await call((use) => use(input), input.length));
      for (const [fate, [allocate, spoil]] of Object.entries(FATES)) {
        if (isMeantToShow(name, fate)) continue;
        const give = (use) => {
          const view = new Uint8Array(allocate(input.length));
          view.set(input);
          const result = use(view);
          spoil(view);
          return result;
        };
        assert.equal(md5(await call(give, input.length)), expected, `${size} bytes, ${fate}`);
      }
    }
  });
}
