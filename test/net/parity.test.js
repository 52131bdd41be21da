'use strict';

// The same raw bytes go to node:http and to our server, and the answers are compared.

const assert = require('node:assert/strict');
const http = require('node:http');
const { test } = require('node:test');
const { dial, readAll, request, serveHttp, serveNode } = require('../support/net.js');

const CLOSE = 'Connection: close\r\n';
const LAST = request('/last', CLOSE);
const post = (headers, body) => `POST / HTTP/1.1\r\nHost: a\r\n${headers}\r\n${body}`;
const chunked = (body) => post('Transfer-Encoding: chunked\r\n', body);

/** With the statuses that both must give, when a last request follows on the same connection. */
const CASES = {
  'a plain request': [request(), 200, 200],
  'empty lines in front': [`\r\n\r\n${request()}`, 200, 200],
  'an absolute target': [request('http://a/b?c'), 200, 200],
  'OPTIONS *': ['OPTIONS * HTTP/1.1\r\nHost: a\r\n\r\n', 200, 200],
  'headers in their order and case': [
    request('/', 'b: 1\r\nA:  2 \r\nB:\xe9\xa0\r\nc:\r\n'),
    200,
    200,
  ],
  '150 headers': [request('/', 'A: b\r\n'.repeat(150)), 200, 200],
  '15 KB of headers': [request('/', `A: ${'b'.repeat(15_000)}\r\n`), 200, 200],
  '17 KB of headers': [request('/', `A: ${'b'.repeat(17_000)}\r\n`), 431],
  'a 17 KB target': [request(`/${'a'.repeat(17_000)}`), 431],
  'a body with a length': [post('Content-Length: 5\r\n', 'GET /'), 200, 200],
  'a body in chunks': [chunked('2;a=b\r\nhe\r\n3\r\nllo\r\n0\r\nA: b\r\n\r\n'), 200, 200],
  'a length and chunks': [
    post('Content-Length: 5\r\nTransfer-Encoding: chunked\r\n', '0\r\n\r\n'),
    400,
  ],
  'chunks and a length': [
    post('Transfer-Encoding: chunked\r\nContent-Length: 5\r\n', '0\r\n\r\n'),
    400,
  ],
  'two equal lengths': [post('Content-Length: 1\r\nContent-Length: 1\r\n', 'a'), 400],
  'two lengths': [post('Content-Length: 1\r\nContent-Length: 2\r\n', 'ab'), 400],
  'a list of lengths': [post('Content-Length: 1, 1\r\n', 'a'), 400],
  'a signed length': [post('Content-Length: +1\r\n', 'a'), 400],
  'an enormous length': [post(`Content-Length: ${'9'.repeat(30)}\r\n`, 'a'), 400],
  'chunked before another coding': [post('Transfer-Encoding: chunked, gzip\r\n', '0\r\n\r\n'), 400],
  'a chunk size that is no number': [chunked('x\r\n\r\n'), 400],
  'a chunk that is too long': [chunked('1\r\nab\r\n0\r\n\r\n'), 400],
  'a bare LF after a chunk size': [chunked('1\na\r\n0\r\n\r\n'), 400],
  'a 20 KB chunk extension': [chunked(`1;${'a'.repeat(20_000)}\r\na\r\n0\r\n\r\n`), 413],
  'no Host': ['GET / HTTP/1.1\r\n\r\n', 400],
  'an unknown method': ['BREW / HTTP/1.1\r\nHost: a\r\n\r\n', 400],
  'a method in lower case': ['get / HTTP/1.1\r\nHost: a\r\n\r\n', 400],
  'an unknown Expect': [request('/', `Expect: gold\r\n${CLOSE}`), 417],
  'Expect: 100-continue': [
    post('Expect: 100-continue\r\nContent-Length: 1\r\n', 'a'),
    100,
    200,
    200,
  ],
  'a bare LF': ['GET / HTTP/1.1\r\nHost: a\nA: b\r\n\r\n', 400],
  'a folded header': [request('/', 'A: b\r\n c\r\n'), 400],
  'a space before the colon': [request('/', 'A : b\r\n'), 400],
  'NUL in a value': [request('/', 'A: \0\r\n'), 400],
  'a TLS greeting': ['\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03', 400],
  HEAD: ['HEAD / HTTP/1.1\r\nHost: a\r\n\r\n', 200, 200],
  204: [request('/204'), 204, 200],
  304: [request('/304'), 304, 200],
  'an Upgrade that nobody takes': [request('/', `Upgrade: h2c\r\n`), 200, 200],
  'HTTP/1.0': ['GET / HTTP/1.0\r\n\r\n', 200],
  'pipelined requests, the first the slowest': [
    request('/slow') + request('/2').repeat(20),
    ...Array(22).fill(200),
  ],
};

async function describe(method, url, version, headers, body) {
  if (url === '/slow') await new Promise((resolve) => setTimeout(resolve, 30));
  const text = JSON.stringify([method, url, version, headers, String(body)]);
  return [Number(url.match(/^\/(\d{3})$/)?.[1] ?? 200), `<${text}>`];
}

async function startBoth(t) {
  const theirs = http.createServer(async (req, res) => {
    const body = await req.toArray().catch(() => {});
    if (!body) return;
    const args = [req.method, req.url, req.httpVersion, req.rawHeaders, Buffer.concat(body)];
    const [status, text] = await describe(...args);
    res.statusCode = status;
    res.end(text);
  });
  const ours = serveHttp(t, async ({ request, response }) => {
    const headers = request.headers.flatMap(({ name, value }) => [name, value]);
    const args = [request.method, request.url, request.version, headers, await readAll(request)];
    const [status, text] = await describe(...args);
    response.status(status).send(text);
  });
  return { ours, theirs: await serveNode(t, theirs) };
}

const digest = (text) => ({
  statuses: [...text.matchAll(/HTTP\/1\.[01] (\d{3}) /g)].map(([, status]) => Number(status)),
  bodies: text.match(/<\[.*?\]>/g),
});

for (const [name, [bytes, ...statuses]] of Object.entries(CASES)) {
  test(`as node:http does: ${name}`, async (t) => {
    const { ours, theirs } = await startBoth(t);
    const served = statuses.length > 1;
    const ask = async (port) => digest(await dial(t, port, bytes + (served ? LAST : '')).closed);
    const expected = await ask(theirs);
    assert.deepEqual(expected.statuses, statuses);
    assert.deepEqual(await ask(ours.port), expected);
  });
}

test('nothing is served after a refused request, and the server tells of it', async (t) => {
  const { ours } = await startBoth(t);
  const refused = Object.values(CASES).filter(([, status]) => status >= 400);
  for (const [bytes, status] of refused) {
    const { statuses } = digest(await dial(t, ours.port, request() + bytes + LAST).closed);
    assert.deepEqual(statuses, [200, status]);
  }
  assert(ours.errors.length >= refused.length);
  for (const { message } of ours.errors) assert.match(message, /^The request /);
});

test('a request may come a byte at a time', async (t) => {
  const { ours } = await startBoth(t);
  const bytes = CASES['a body in chunks'][0] + LAST;
  const client = dial(t, ours.port);
  client.socket.setNoDelay();
  for (const byte of bytes)
    await new Promise((resolve) => client.socket.write(byte, () => setImmediate(resolve)));
  assert.deepEqual(digest(await client.closed), digest(await dial(t, ours.port, bytes).closed));
});

test('a client that ends its side after the request still gets the answer', async (t) => {
  const { ours } = await startBoth(t);
  const client = dial(t, ours.port, request('/slow') + request());
  client.socket.end();
  assert.deepEqual(digest(await client.closed).statuses, [200, 200]);
});

test('seeded damage to requests never stops the server or leaves a connection open', async (t) => {
  const { ours } = await startBoth(t);
  const sound = Object.values(CASES)
    .map(([bytes]) => bytes)
    .filter(({ length }) => length < 200);
  let seed = 1;
  const random = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  for (let round = 0; round < 20; round++) {
    const clients = Array.from({ length: 25 }, () => {
      const bytes = Buffer.from(sound[random(sound.length)] + LAST, 'latin1');
      for (let count = 1 + random(3); count > 0; count--) bytes[random(bytes.length)] = random(256);
      const client = dial(t, ours.port);
      client.socket.end(bytes);
      return client.closed;
    });
    await Promise.all(clients);
  }
  assert.deepEqual(
    ours.errors.filter(({ code }) => code === 'ERR_NEXUS_INTERNAL'),
    [],
  );
  assert.deepEqual(digest(await dial(t, ours.port, LAST).closed).statuses, [200]);
});
