'use strict';

// What an app can tell of its server is the same under `serve` as under plain Node.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const https = require('node:https');
const { text } = require('node:stream/consumers');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const Nexus = require('nexus-parallel');
const { fixture } = require('../support/child.js');
const { isWine, needsRealSpeed } = require('../support/platform.js');
const { freePort, launch } = require('../support/redis.js');
const { LOCAL, ask, moduleOf, open, start } = require('./support.js');

const ONE = { instances: 1 };

test("the server's options, events and counts are those of plain Node", async (t) => {
  const file = moduleOf(`
    const seen = [];
    const options = { highWaterMark: 1234, keepAlive: true, keepAliveTimeout: 7000 };
    const server = require('node:http').createServer(options, (request, response) => {
      if (request.url === '/hold') return response.flushHeaders();
      const { socket } = request;
      server.getConnections((error, count) => response.end(JSON.stringify({
        seen, count, isOwn: socket.server === server, mark: socket.writableHighWaterMark,
        listening: server.listening, ...server.address(), port: undefined,
        isPort: server.address().port === Number(process.env.PORT),
      })));
      server.maxConnections = 1;
    });
    for (const name of ['listening', 'connection']) server.on(name, () => seen.push(name));
    process.on('message', (message) => seen.push(message));
    server.listen(process.env.PORT, '127.0.0.1', () => console.log('up'));`);
  const observe = async (server) => {
    const held = await open(server, '/hold');
    const answer = await ask(server);
    const beyondLimit = await ask(server).catch(() => 'dropped');
    held.destroy();
    return { ...answer, beyondLimit };
  };
  const port = await freePort();
  const plain = await launch(process.execPath, [file], /up/, { env: { PORT: port } });
  t.after(() => plain.stop());
  const expected = await observe({ port });
  assert.deepEqual([expected.count, expected.beyondLimit], [2, 'dropped']);
  assert.deepEqual(await observe(await start(t, file, ONE)), expected);
});

test('an app can call itself as soon as it listens, before it has finished loading', async (t) => {
  const file = moduleOf(
    `import { once } from 'node:events';
    import http from 'node:http';
    ${isWine ? `import '${pathToFileURL(fixture('no-keep-alive.js'))}';` : ''}
    let count = 0;
    const server = http.createServer((request, response) => response.end(String(++count)));
    await once(server.listen(process.env.PORT, '127.0.0.1'), 'listening');
    await fetch('http://127.0.0.1:' + server.address().port);`,
    'app.mjs',
  );
  assert.equal(await ask(await start(t, file, { ...ONE, host: undefined })), 2);
});

test('an app that opens another port first, and then listens, is waited for', async (t) => {
  const file = moduleOf(`const http = require('node:http');
    http.createServer().listen(0, '127.0.0.1', () => setTimeout(() => {
      http.createServer((request, response) => response.end('1')).listen(process.env.PORT);
    }, 600));`);
  assert.equal(await ask(await start(t, file, ONE)), 1);
});

test('an app that never listens on the port is told what to do', needsRealSpeed, async () => {
  const code = 'ERR_NEXUS_INVALID_ARGUMENT';
  const port = await freePort();
  const elsewhere = moduleOf(`require('node:http').createServer().listen(${port}, '127.0.0.1')`);
  const busy = moduleOf('setInterval(() => {}, 1000)');
  await Promise.all([
    assert.rejects(Nexus.serve(elsewhere, { ...LOCAL, ...ONE }), {
      code,
      message: RegExp(`process.env.PORT, and not on ${port} alone`),
    }),
    assert.rejects(Nexus.serve(busy, { ...LOCAL, ...ONE, startTimeout: 4000 }), {
      code,
      message: /module\.exports = app/,
    }),
  ]);
});

test('an https.Server is served, counted and drained', async (t) => {
  // A pre-shared key needs no certificate.
  const tls = { ciphers: 'PSK', maxVersion: 'TLSv1.2' };
  const file = moduleOf(`
    const options = { ...${JSON.stringify(tls)}, pskCallback: () => Buffer.alloc(16, 1) };
    require('node:https')
      .createServer(options, (request, response) => response.end(String(request.socket.encrypted)))
      .listen(process.env.PORT);`);
  const server = await start(t, file, { ...ONE, drainTimeout: Infinity });
  const agent = new https.Agent({
    ...tls,
    keepAlive: true,
    pskCallback: () => ({ psk: Buffer.alloc(16, 1), identity: 'test' }),
    checkServerIdentity() {},
  });
  const { host, port } = server;
  const [response] = await once(https.get({ host, port, agent }), 'response');
  assert.equal(await text(response), 'true');
  await server.close();
  const { requests, connections } = await server.stats();
  assert.deepEqual([requests, connections], [1, 0]);
});
