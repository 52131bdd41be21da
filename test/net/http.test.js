'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { randomBytes } = require('node:crypto');
const fs = require('node:fs');
const { test } = require('node:test');
const { gunzipSync } = require('node:zlib');
const { IO, Net, stats } = require('nexus-parallel');
const { HOST, dial, get, ipv6Only, readAll, request, serveHttp } = require('../support/net.js');
const { until } = require('../support/probes.js');
const { file, sampleText, streamOf } = require('../support/streams.js');

const INVALID_STATE = { code: 'ERR_NEXUS_INVALID_STATE' };

test('send() gives a status, headers and a length', async (t) => {
  let seen;
  const { url, port, server } = serveHttp(t, (connection, peer, from) => {
    const { request, response } = connection;
    response.status(201).set('X-A', 1).set('x-a', 2).set('Set-Cookie', ['a=1', 'b=2']);
    response.set('Content-Length', 1).send('naïve');
    seen = { connection, peer, from, request, response };
  });
  const answer = await fetch(`${url}/a%20b?c`);
  assert.deepEqual([answer.status, await answer.text()], [201, 'naïve']);
  assert.deepEqual([answer.headers.get('x-a'), answer.headers.get('content-length')], ['2', '6']);
  assert.deepEqual(answer.headers.getSetCookie(), ['a=1', 'b=2']);
  assert.equal(answer.headers.get('keep-alive'), 'timeout=5');

  const { connection, peer, from, request, response } = seen;
  assert.deepEqual([request.method, request.url, request.version], ['GET', '/a%20b?c', '1.1']);
  assert(
    request.connection === connection && response.connection === connection && from === server,
  );
  assert(connection instanceof Net.SocketDevice && server instanceof Net.TCP.Acceptor);
  assert.deepEqual([peer.address, server.address()], [HOST, { address: HOST, port }]);
  assert.deepEqual([response.status(), response.headersSent, response.ready], [201, true, false]);
  assert.throws(() => response.status(500), INVALID_STATE);
  assert.throws(() => response.set('a', 'b'), INVALID_STATE);
  assert.throws(() => response.send('again'), INVALID_STATE);
  await assert.rejects(response.write('more'), INVALID_STATE);
  assert.deepEqual([await response.write(null), await response.close()], [0, response]);
});

test('a header cannot carry a line break, or break the framing', async (t) => {
  const { url } = serveHttp(t, ({ response }) => {
    const invalid = { code: 'ERR_NEXUS_INVALID_ARGUMENT' };
    for (const value of ['a\r\nB: c', 'a\n', 'a\0', 'a\u010a', ['a', 'b\r']]) {
      assert.throws(() => response.set('A', value), invalid);
    }
    for (const name of ['', 'a b', 'a:', 'a\n', 1])
      assert.throws(() => response.set(name, 1), invalid);
    for (const length of [-1, '1, 1', 1.5, [1, 1]]) {
      assert.throws(() => response.set('Content-Length', length), invalid);
    }
    assert.throws(() => response.set('Transfer-Encoding', 'gzip'), invalid);
    for (const status of [100, 1000, '200', undefined])
      assert.throws(() => response.status(status), invalid);
    assert.throws(() => response.send({}), invalid);
    response.set('A', 'é').set('Transfer-Encoding', 'chunked').send('fine');
  });
  const { headers, body } = await get(url);
  assert.deepEqual(
    [headers.a, headers['transfer-encoding'], String(body)],
    ['é', undefined, 'fine'],
  );
});

test('writes are chunked and in order, and HTTP/1.0 and HEAD get no chunks', async (t) => {
  const { url, port, errors } = serveHttp(t, async (connection) => {
    const { response } = connection;
    const reused = Buffer.from('a');
    response.write(reused);
    response.write(reused.fill('b'));
    assert.equal(response.writeSync(reused.fill('c')), 1);
    reused.fill('x');
    assert.deepEqual([await response.write('é'), await response.write('')], [2, 0]);
    await response.close();
    await connection.close();
  });
  const { headers, body } = await get(url);
  assert.deepEqual([headers['transfer-encoding'], String(body)], ['chunked', 'abcé']);
  assert.match(await dial(t, port, 'GET / HTTP/1.0\r\n\r\n').closed, /GMT\r\n\r\nabc\xc3\xa9$/);
  const both = `HEAD / HTTP/1.1\r\nHost: a\r\n\r\n${request('/', 'Connection: close\r\n')}`;
  assert.match(
    await dial(t, port, both).closed,
    /^HTTP\/1.1 200.*?\r\n\r\nHTTP\/1.1 200.*0\r\n\r\n$/s,
  );
  assert.deepEqual(errors, []);
});

test('a Content-Length is held to', async (t) => {
  const { url, errors } = serveHttp(t, async ({ request, response }) => {
    response.set('Content-Length', request.url.slice(1));
    await streamOf('hello').pipe(response);
  });
  const { headers, body } = await get(`${url}/5`);
  assert.deepEqual([headers['content-length'], String(body)], ['5', 'hello']);
  await assert.rejects(get(`${url}/6`), { code: 'ECONNRESET' });
  assert.equal((await get(`${url}/4`)).statusCode, 500);
  await until(() => errors.length === 2);
  assert.deepEqual(
    errors.map(({ message }) => message.match(/shorter|longer/)[0]),
    ['shorter', 'longer'],
  );
});

test('a file goes through filters to the client in Rust', async (t) => {
  const text = sampleText(100_000);
  let runs;
  const { url } = serveHttp(t, async ({ response }) => {
    const before = stats().completed;
    const output = new IO.WritableStream(response);
    output.pushFilter(new IO.GzipFilter({ level: 1 }));
    const input = streamOf(text, new IO.EncodingConversionFilter('UTF-8', 'UTF-16LE'));
    const disconnect = input.pipe(output);
    response.set('X-Late', 'yes');
    await input.resume();
    await disconnect();
    await output.close();
    runs = stats().completed - before;
  });
  const { headers, body } = await get(url);
  assert.equal(headers['x-late'], 'yes');
  assert(gunzipSync(body).equals(Buffer.from(text, 'utf16le')));
  await until(() => runs !== undefined);
  assert.equal(runs, 1);
});

test('an empty file is an empty response', async (t) => {
  const { url } = serveHttp(t, ({ response }) => streamOf('').pipe(response));
  const { statusCode, body } = await get(url);
  assert.deepEqual([statusCode, body.length], [200, 0]);
});

test('a body is held until it is asked for, and goes to a file or back', async (t) => {
  const [bytes, saved] = [randomBytes(3_000_000), file()];
  const { url, errors } = serveHttp(t, async ({ request, response }) => {
    await new Promise((resolve) => setTimeout(resolve, 20));
    if (request.url === '/echo') return new IO.ReadableStream(request).pipe(response);
    if (request.url === '/read') return response.send(await readAll(request));
    await new IO.ReadableStream(request).pipe(new IO.FileSinkDevice(saved));
    response.send('saved');
  });
  const send = async (route, body) => {
    const answer = await fetch(url + route, { method: 'POST', body, duplex: 'half' });
    return Buffer.from(await answer.arrayBuffer());
  };
  for (const body of [() => bytes, () => new Blob([bytes]).stream()]) {
    assert((await send('/echo', body())).equals(bytes));
    assert((await send('/read', body())).equals(bytes));
    assert.equal(String(await send('/', body())), 'saved');
    assert(fs.readFileSync(saved).equals(bytes));
  }
  assert.deepEqual(errors, []);
});

test('a body that is not read is skipped, and one that is read late is kept or refused', async (t) => {
  const bodies = {};
  const { port } = serveHttp(t, async ({ request, response }) => {
    response.send(`<${request.url}>`);
    if (request.url === '/late') await new Promise((resolve) => setTimeout(resolve, 20));
    if (request.url !== '/skip')
      bodies[request.url] = await readAll(request).then(
        ({ length }) => length,
        ({ code }) => code,
      );
  });
  const post = (url) =>
    `POST ${url} HTTP/1.1\r\nHost: a\r\nContent-Length: 900000\r\n\r\n${'a'.repeat(9e5)}`;
  const client = dial(
    t,
    port,
    post('/skip'),
    post('/now'),
    post('/late'),
    request('/skip', 'Connection: close\r\n'),
  );
  assert.deepEqual((await client.closed).match(/<.*?>/g), [
    '</skip>',
    '</now>',
    '</late>',
    '</skip>',
  ]);
  await until(() => Object.keys(bodies).length === 2);
  assert.deepEqual(bodies, { '/now': 900_000, '/late': 'ERR_NEXUS_INVALID_STATE' });
});

test('100 Continue is sent only when the body is wanted', async (t) => {
  const { port } = serveHttp(t, async ({ request, response }) =>
    request.url === '/no' ? response.status(403).send() : response.send(await readAll(request)),
  );
  const head = (url) =>
    `PUT ${url} HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n`;
  assert.match(await dial(t, port, head('/no')).closed, /^HTTP\/1.1 403 /);
  const client = dial(t, port, head('/'));
  await until(() => client.text.includes('100 Continue'));
  client.socket.write('hi');
  await until(() => client.text.endsWith('\r\n\r\nhi'));
});

test('a listener that fails gives a 500 and an error event, or a response that visibly breaks', async (t) => {
  const failure = new Error('secret');
  const { url, port, errors } = serveHttp(t, async ({ request, response }) => {
    response.set('Cache-Control', 'max-age=60');
    if (request.url === '/midway') await response.write('part');
    if (request.url === '/after') response.send('whole');
    throw failure;
  });
  const { statusCode, headers, body } = await get(url);
  assert.deepEqual(
    [statusCode, headers['cache-control'], String(body)],
    [500, undefined, 'Internal Server Error'],
  );
  assert.match(await dial(t, port, request('/midway')).closed, /\r\n4\r\npart\r\n$/);
  const old = dial(t, port, 'GET /midway HTTP/1.0\r\n\r\n');
  await old.closed;
  assert(old.error?.code === 'ECONNRESET' || old.text.endsWith('part'));
  assert.equal(String((await get(`${url}/after`)).body), 'whole');
  assert.deepEqual(errors, Array(4).fill(failure));
});

test('a stream that fails never becomes a whole response', async (t) => {
  const { url } = serveHttp(t, async ({ request, response }) => {
    const content = request.url === '/midway' ? `${'a'.repeat(500_000)}\xff` : '\xff';
    const strict = new IO.EncodingConversionFilter('UTF-8', 'UTF-16LE', { fatal: true });
    const flow = streamOf(Buffer.from(content, 'latin1'), strict)
      .pipe(response)
      .catch(() => {});
    if (request.url === '/unwatched') return;
    await flow;
    if (request.url === '/handled') response.status(422).send('bad text');
    await response.close();
  });
  assert.equal((await get(`${url}/handled`)).statusCode, 422);
  assert.equal((await get(`${url}/closed`)).statusCode, 500);
  assert.equal((await get(`${url}/unwatched`)).statusCode, 500);
  await assert.rejects(get(`${url}/midway`), { code: 'ECONNRESET' });
});

test('close() on a connection drops the socket only if the response is not complete', async (t) => {
  let closes = 0;
  const { port } = serveHttp(t, async (connection) => {
    connection.on('close', () => closes++);
    connection.response.write('part');
    if (connection.request.url === '/whole') connection.response.write(null);
    await Promise.all([connection.close(), connection.close()]);
  });
  const text = await dial(t, port, request('/whole') + request('/cut') + request()).closed;
  assert.match(text, /^HTTP.*part\r\n0\r\n\r\nHTTP.*part\r\n$/s);
  assert.equal(closes, 2);
});

test('close() on the server frees the port, and lets requests in flight finish', async (t) => {
  const waiting = [];
  const { server, port } = serveHttp(t, ({ request, response }) =>
    request.url === '/' ? response.send('quick') : waiting.push(response),
  );
  const [idle, silent, busy] = [
    dial(t, port, request()),
    dial(t, port),
    dial(t, port, request('/wait')),
  ];
  await until(() => waiting.length === 1 && idle.text);
  const closing = server.close();
  await Promise.all([idle.closed, silent.closed]);
  const late = dial(t, port);
  await late.closed;
  assert.equal(late.error.code, 'ECONNREFUSED');
  waiting[0].send('slow');
  assert.match(await busy.closed, /Connection: close\r\n.*slow$/s);
  assert.deepEqual([await closing, await server.close(), server.address()], [server, server, null]);
  assert.equal(server.bind(HOST, port, true).listen().address().port, port);
});

test('close() cuts what is left after its timeout', async (t) => {
  const heard = [];
  const { server, port } = serveHttp(t, ({ response }) => {
    heard.push('request');
    response.on('error', ({ code }) => heard.push(code));
  });
  const client = dial(t, port, request());
  await until(() => heard.length > 0);
  await server.close({ timeout: 20 });
  assert.deepEqual([await client.closed, heard], ['', ['request', 'ERR_NEXUS_CLOSED']]);
});

test('each request has an async context of its own', async (t) => {
  const store = new AsyncLocalStorage();
  const listener = async ({ request, response }) => {
    const before = store.getStore();
    store.enterWith(request.url);
    await readAll(request);
    response.send(`${before} ${store.getStore()}`);
  };
  const { url } = store.run('server', () => serveHttp(t, listener));
  const routes = Array.from({ length: 50 }, (_, n) => `/${n}`);
  const answers = await Promise.all(
    routes.map(async (route) => String((await get(url + route)).body)),
  );
  assert.deepEqual(
    answers,
    routes.map((route) => `server ${route}`),
  );
});

test('it serves IPv6', ipv6Only, async (t) => {
  const { url } = serveHttp(t, ({ response }, peer) => response.send(peer.address), {}, '::1');
  assert.equal(String((await get(url)).body), '::1');
});

test("a request's listener that throws gives a 500, though nobody awaits the flow", async (t) => {
  const { url } = serveHttp(t, ({ request }) => {
    request.on('end', () => JSON.parse('{'));
    request.resume().catch(() => {});
  });
  for (const body of [undefined, 'a'])
    assert.equal((await fetch(url, { method: 'PUT', body })).status, 500);
});
