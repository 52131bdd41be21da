'use strict';

// Generated requests go to node:http and to our server. Whatever Node serves, we serve alike.

const assert = require('node:assert/strict');
const http = require('node:http');
const { test } = require('node:test');
const { setImmediate: tick, setTimeout: sleep } = require('node:timers/promises');
const { isDeepStrictEqual } = require('node:util');
const fc = require('fast-check');
const { dial, readAll, request, serveHttp, serveNode } = require('../support/net.js');
const { until } = require('../support/probes.js');

const RUNS = Number(process.env.NEXUS_HTTP_RUNS ?? 600);
const BYTES = Array.from({ length: 256 }, (_, code) => String.fromCharCode(code));
const oneOf = fc.constantFrom;
const mostly = (usual, ...odd) => fc.oneof({ weight: 6, arbitrary: usual }, oneOf(...odd));
const text = (unit, maxLength) => fc.string({ unit, maxLength });
const printable = oneOf(...BYTES.slice(0x21, 0x7f));

const target = fc
  .tuple(
    mostly(oneOf('/', '/a?q=', '/#'), '*', 'http://a', 'ws://a:1/', 'a', '?', ''),
    text(printable, 6),
  )
  .map((parts) => parts.join(''));
const requestLine = fc
  .tuple(
    mostly(oneOf(''), '\r\n', '\n', '\r', ' '),
    mostly(
      oneOf(...http.METHODS.filter((name) => name !== 'CONNECT' && name !== 'HEAD')),
      'get',
      'BREW',
    ),
    mostly(oneOf(' '), '  ', '\t'),
    target,
    mostly(
      oneOf(' HTTP/1.1'),
      ' HTTP/1.0',
      '  HTTP/1.1',
      ' HTTP/0.9',
      ' HTTP/2.0',
      ' HTTP/1.2',
      '',
      ' ',
      ' HTTP/1.1 ',
    ),
  )
  .map((parts) => parts.join(''));
const header = fc.oneof(
  fc
    .tuple(
      mostly(oneOf('X-'), ...BYTES),
      text(oneOf(..."a1_.!#'~"), 3),
      oneOf(':', ': ', ':\t '),
      text(mostly(printable, ...BYTES), 8),
    )
    .map((parts) => parts.join('')),
  oneOf(
    'Host: b',
    'Connection: keep-alive',
    'Connection: a, close',
    'Connection: upgrade\r\nUpgrade: h2c',
    'Proxy-Connection: keep-alive',
    'Expect: 100-Continue',
    'Expect: a, 100-continue',
    'Expect: a',
    'TE: trailers',
    `Cookie: ${'a'.repeat(16_300)}`,
    Array(1500).fill('a: b').join('\r\n'),
  ),
);
const content = text(
  oneOf('a', '0', '\r\n', '\r\n\r\n', '0\r\n\r\n', 'GET / HTTP/1.1\r\n', '\xff'),
  5,
);
const sized = fc
  .tuple(content, mostly(oneOf(''), '0', ' ', '+'), mostly(oneOf(''), ' ', '\t', ',1'))
  .map(([body, before, after]) => [`Content-Length: ${before}${body.length}${after}\r\n`, body]);
const chunked = fc
  .tuple(
    mostly(
      oneOf('chunked'),
      'Chunked ',
      'gzip, chunked',
      'gzip\r\nTransfer-Encoding: chunked',
      'chunked, gzip',
    ),
    fc.array(
      fc.tuple(
        content.map((each) => `${each}b`),
        mostly(oneOf(''), ';a', ';a="b c"', '\n'),
      ),
      { maxLength: 3 },
    ),
    mostly(oneOf(''), 'A: b\r\n', 'A:\xe9\r\n'.repeat(200), 'a b\r\n'),
  )
  .map(([coding, chunks, trailers]) => [
    `Transfer-Encoding: ${coding}\r\n`,
    `${chunks.map(([data, extra]) => `${data.length.toString(16)}${extra}\r\n${data}\r\n`).join('')}0\r\n${trailers}\r\n`,
  ]);
const requests = fc
  .tuple(
    requestLine,
    mostly(oneOf('Host: a\r\n'), '', 'Host:\r\n'),
    fc.array(header, { maxLength: 3 }),
    fc.oneof(oneOf(['', '']), sized, chunked),
  )
  .map(
    ([line, host, headers, [framing, body]]) =>
      `${line}\r\n${host}${headers.map((each) => `${each}\r\n`).join('')}${framing}\r\n${body}`,
  );

/** Node passes on about a thousand headers, and drops the rest. */
const describe = (method, url, version, headers, body) =>
  `<<${Buffer.from(JSON.stringify([method, url, version, headers.slice(0, 1000), body.toString('latin1')])).toString('hex')}>>`;

async function startBoth(t) {
  const theirs = http.createServer(async (req, res) => {
    const body = await req.toArray().catch(() => {});
    if (body)
      res.end(describe(req.method, req.url, req.httpVersion, req.rawHeaders, Buffer.concat(body)));
  });
  const ours = serveHttp(t, async ({ request, response }) => {
    const headers = request.headers.flatMap(({ name, value }) => [name, value]);
    response.send(
      describe(request.method, request.url, request.version, headers, await readAll(request)),
    );
  });
  return { ours: ours.port, theirs: await serveNode(t, theirs) };
}

const answers = (text) =>
  [...text.matchAll(/<<(\w+)>>/g)].map(([, hex]) => JSON.parse(Buffer.from(hex, 'hex')));

/** Gives what the server made of the request, or nothing if it refused. */
function ask(t, port, bytes, patience = 20_000) {
  const client = dial(t, port, bytes);
  client.socket.setTimeout(patience, () => client.socket.destroy());
  return new Promise((resolve) => {
    const look = () =>
      (/>>|HTTP\/1.1 [45]/.test(client.text) || client.socket.destroyed) &&
      resolve(answers(client.text)[0]);
    client.socket.on('data', look).on('close', look);
  }).finally(() => client.socket.destroy());
}

test('every generated request that node:http serves is served, and read in the same way', async (t) => {
  const { ours, theirs } = await startBoth(t);
  let served = 0;
  for (const bytes of fc.sample(requests, { seed: 1, numRuns: RUNS })) {
    // Node never answers an upgrade whose body is malformed.
    const expected = await ask(t, theirs, bytes, 300);
    // It also overlooks an Expect among the headers that it drops.
    if (!expected || /a: b\r\n.*Expect: a\r/s.test(bytes)) continue;
    served++;
    const shown = JSON.stringify(bytes.replace(/(a: b\r\n|a){50,}/g, '$1…'));
    assert(isDeepStrictEqual(await ask(t, ours, bytes), expected), shown);
  }
  assert(served > RUNS / 4 && served < RUNS, `${served} were served`);
});

test('every character that node:http takes in a target is passed on as it is', async (t) => {
  const { ours } = await startBoth(t);
  const all = BYTES.slice(0x21, 0x7f).join('');
  for (const url of [`/${all}`, `/?${all}`])
    assert.equal((await ask(t, ours, request(url)))[1], url);
});

test('bodies that look like framing never hide or make a request, however they are cut', async (t) => {
  const { ours } = await startBoth(t);
  const property = fc.asyncProperty(
    fc.array(fc.tuple(fc.array(content, { maxLength: 3 }), oneOf('sized', '', 'A: b\r\n')), {
      minLength: 1,
      maxLength: 4,
    }),
    oneOf(1, 2, 3, 7, 50, 1e6),
    async (plan, size) => {
      const bytes = plan.map(([parts, trailers]) => {
        const start = 'POST / HTTP/1.1\r\nHost: a\r\n';
        if (trailers === 'sized')
          return `${start}Content-Length: ${parts.join('').length}\r\n\r\n${parts.join('')}`;
        const chunks = parts
          .filter(Boolean)
          .map((part) => `${part.length.toString(16)}\r\n${part}\r\n`);
        return `${start}Transfer-Encoding: chunked\r\n\r\n${chunks.join('')}0\r\n${trailers}\r\n`;
      });
      const all = bytes.join('') + request('/', 'Connection: close\r\n');
      const client = dial(t, ours);
      client.socket.setNoDelay();
      for (let at = 0; at < all.length; at += size)
        await tick(client.socket.write(all.slice(at, at + size), 'latin1'));
      assert.deepEqual(
        answers(await client.closed).map((answer) => answer[4]),
        [...plan.map(([parts]) => parts.join('')), ''],
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: RUNS / 10, endOnFailure: true });
});

test('a large body of nothing but empty lines comes whole, or is skipped', async (t) => {
  const { port } = serveHttp(t, async ({ request, response }) =>
    response.send(`<${request.url === '/read' ? (await readAll(request)).length : ''}>`),
  );
  const body = '\r\n'.repeat(150_000);
  const post = (url) =>
    `POST ${url} HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n${body.length.toString(16)}\r\n${body}\r\n0\r\n\r\n`;
  const client = dial(t, port, post('/read'), post('/skip'), request('/', 'Connection: close\r\n'));
  assert.deepEqual((await client.closed).match(/<\d*>/g), ['<300000>', '<>', '<>']);
});

test('a body that has come whole can be read to its end after the client has left', async (t) => {
  const sizes = [];
  const { port } = serveHttp(t, async ({ request, response }) => {
    let size = 0;
    request.on('data', async (chunk) => {
      size += await sleep(30, chunk.byteLength);
    });
    const read = request.resume();
    response.send();
    sizes.push(await read.then(() => size, String));
  });
  const head = 'PUT / HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: 300000\r\n\r\n';
  await dial(t, port, head + 'a'.repeat(300_000)).closed;
  await until(() => sizes.length > 0);
  assert.deepEqual(sizes, [300_000]);
});

test('a client that does not wait for 100 Continue keeps its connection', async (t) => {
  const { port } = serveHttp(t, ({ response }) => response.status(403).send());
  const put = 'PUT / HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\nhi';
  const client = dial(t, port, put + request('/', 'Connection: close\r\n'));
  assert.deepEqual((await client.closed).match(/HTTP\/1.1 \d+/g), Array(2).fill('HTTP/1.1 403'));
});
