'use strict';

// What the network does to the life of a process.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { execute, output, program } = require('../support/child.js');
const { linuxOnly } = require('../support/streams.js');

const run = (main, ...flags) =>
  output(process.execPath, [...flags, ...program(main)], { timeout: 30_000 });

test('a process lives while it listens or reads, and not for a paused socket', async () => {
  const main = async ({ Net }) => {
    const server = new Net.TCP.Acceptor().bind('127.0.0.1', 0).listen();
    server.on('connection', async (socket) => {
      await server.close();
      setTimeout(() => socket.write(Buffer.from('late')), 50).unref();
    });
    const udp = await new Net.UDPSocket().bind('127.0.0.1', 0);
    const client = await new Net.TCP.Socket().connect('127.0.0.1', server.address().port);
    client.on('data', (chunk) => {
      console.log(String(Buffer.from(chunk)));
      client.pause();
      udp.pause();
    });
    client.resume();
    await udp.resume();
  };
  assert.equal(await run(main), 'late');
});

test('peers that leave cause no unhandled rejection, however careless the program', async () => {
  const main = async ({ IO, Net }) => {
    const net = require('node:net');
    const flood = (sink) => {
      const stream = new IO.WritableStream(sink);
      setInterval(() => [sink, stream].map((each) => each.write(Buffer.alloc(1e4))), 5).unref();
    };
    const [tcp, http] = [new Net.TCP.Acceptor(), new Net.HTTP.Server()];
    tcp.on('connection', (socket) => flood(socket, new IO.ReadableStream(socket).resume()));
    http.on('connection', ({ request, response }) => flood(response, request.resume()));
    for (const server of [tcp, http]) {
      const { port } = server.bind('127.0.0.1', 0).listen().address();
      for (const leave of ['end', 'destroy', 'resetAndDestroy']) {
        const client = net.connect(port, '127.0.0.1').on('error', () => {});
        client.write('PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nabc');
        await new Promise((resolve) => client.once('data', resolve));
        client[leave]();
      }
    }
    await new Promise((resolve) => setTimeout(resolve, 200));
    await Promise.all([tcp.close(), http.close()]);
    console.log('alive');
  };
  assert.equal(await run(main), 'alive');
});

test('without an error listener, what a listener throws is printed', async () => {
  const main = async ({ Net }) => {
    const server = new Net.HTTP.Server().bind('127.0.0.1', 0).listen();
    server.on('connection', () => null.x);
    console.log((await fetch(`http://127.0.0.1:${server.address().port}`)).status);
    await server.close();
  };
  const { code, stdout, stderr } = await execute(process.execPath, program(main));
  assert.deepEqual([code, stdout], [0, '500\n']);
  assert.match(stderr, /TypeError/);
});

test('a socket that is dropped is closed', async () => {
  const main = ({ Net }) => {
    const server = new Net.TCP.Acceptor().bind('127.0.0.1', 0).listen();
    server.on('connection', () => {});
    const client = require('node:net').connect(server.address().port, '127.0.0.1');
    client.resume().write('unread');
    client.on('close', () => server.close().then(() => console.log('closed')));
    setInterval(globalThis.gc, 20).unref();
  };
  assert.equal(await run(main, '--expose-gc'), 'closed');
});

test('a worker that is terminated gives its ports back', async () => {
  const main = async () => {
    const { once } = require('node:events');
    const { Worker } = require('node:worker_threads');
    const code = `const server = new (require('nexus-parallel').Net.HTTP.Server)();
      server.on('connection', ({ response }) => response.write('a'));
      require('node:worker_threads').parentPort.postMessage(server.bind('127.0.0.1', 0).listen().address());`;
    const worker = new Worker(code, { eval: true });
    const url = `http://127.0.0.1:${(await once(worker, 'message'))[0].port}`;
    const answer = await fetch(url);
    await worker.terminate();
    console.log(await answer.text().catch(({ message }) => message));
    console.log(await fetch(url).catch(({ message }) => message));
  };
  assert.equal(await run(main), 'terminated\nfetch failed');
});

test('running out of descriptors hurts no open connection, and passes', linuxOnly, async () => {
  const main = async ({ Net }) => {
    const [fs, net, { once }] = ['fs', 'net', 'events'].map((name) => require(`node:${name}`));
    const server = new Net.HTTP.Server().bind('127.0.0.1', 0).listen();
    server.on('connection', ({ response }) => response.send('ok'));
    const ask = async (socket) => {
      socket.write('GET / HTTP/1.1\r\nHost: a\r\n\r\n');
      console.log(String(await once(socket, 'data')).slice(-2));
      return socket;
    };
    const connect = () => net.connect(server.address().port, '127.0.0.1');
    const first = await ask(connect());
    const taken = [];
    try {
      for (;;) taken.push(fs.openSync('/dev/null'));
    } catch {
      fs.closeSync(taken.pop());
    }
    const second = ask(connect());
    console.log((await new Promise((resolve) => server.once('error', resolve))).code);
    await ask(first);
    for (const descriptor of taken) fs.closeSync(descriptor);
    await second;
    process.exit();
  };
  const args = ['-c', 'ulimit -n 128; exec "$@"', 'sh', process.execPath, ...program(main)];
  assert.equal(await output('sh', args), 'ok\nEMFILE\nok\nok');
});
