'use strict';

// A wide table of handlers, each of which has to answer alike inline and moved.

const assert = require('node:assert/strict');
const { createHash } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const { Readable } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { createGzip, gzipSync } = require('node:zlib');
const { EXPRESS } = require('../support/http.js');
const { fixture, twins } = require('./support.js');

const LINES = fixture('lines.txt');
const MISSING = fixture('missing.txt');
const FOLDER = fixture('');
const LARGE = Buffer.alloc(3_000_000, 'abcdefg');

/** Each of these is asked with GET and with HEAD. */
const ANSWERS = {
  text: (_, res) => res.send('héllo ✓'),
  empty: (_, res) => res.send(),
  null: (_, res) => res.send(null),
  buffer: (_, res) => res.send(Buffer.from([0, 255, 1])),
  object: (_, res) => res.send({ when: new Date(0), nested: [1, undefined] }),
  json: (_, res) => res.status(201).json({ a: '<b>' }),
  undefinedJson: (_, res) => res.json(undefined),
  jsonp: (_, res) => res.jsonp({ a: 1 }),
  large: (_, res) => res.json(Array.from({ length: 50_000 }, (_, id) => ({ id }))),
  status: (_, res) => res.sendStatus(418),
  noContent: (_, res) => res.status(204).send('dropped'),
  reset: (_, res) => res.status(205).send('dropped'),
  redirect: (_, res) => res.redirect(301, '/a b?c=é'),
  cookies: (_, res) => res.cookie('a', { b: 1 }, { httpOnly: true }).clearCookie('c').end(),
  headers: (_, res) =>
    res
      .set({ A: 1, B: ['x', 'y'] })
      .append('B', 'z')
      .vary('Origin')
      .links({ next: '/2' })
      .end(),
  attachment: (_, res) => res.attachment('résumé ✓.pdf').send('x'),
  latin1Header: (_, res) => res.setHeader('X-Name', 'café').end('x'),
  format: (_, res) => res.format({ json: () => res.json(1), html: () => res.send('1') }),
  unacceptable: (_, res) => res.format({}),
  bare: (_, res) => res.end(),
  encoded: (_, res) => res.end('00ff', 'hex'),
  view: (_, res) => res.end(new Uint8Array([1, 2, 3, 4]).subarray(1, 3)),
  explicitHead: (_, res) => res.writeHead(202, 'Fine', { 'X-A': 1, 'X-B': ['1', '2'] }).end('x'),
  listedHead: (_, res) => res.writeHead(200, ['X-A', '1', 'X-B', '2']).end(),
  ownMessage(_, res) {
    res.statusMessage = 'Very well';
    res.end('x');
  },
  removed(_, res) {
    for (const name of ['X-Powered-By', 'Date', 'X-Absent']) res.removeHeader(name);
    res.end('x');
  },
  reordered(_, res) {
    res.set('X-A', '1').removeHeader('X-Powered-By');
    res.set('X-Powered-By', 'Express').end();
  },
  unframed(_, res) {
    res.removeHeader('Transfer-Encoding');
    res.write('a');
    res.end('b');
  },
  async chunks(_, res) {
    res.flushHeaders();
    for (const chunk of ['a', '', Buffer.from('b'), '✓']) await sleep(1, res.write(chunk));
    res.end();
  },
  callbacks: (_, res) => res.write('a', () => res.write('62', 'hex', () => res.end(() => {}))),
  async drains(_, res) {
    for (let n = 0; n < 500; n++) if (!res.write(`${n}`.repeat(2000))) await once(res, 'drain');
    res.end();
  },
  trailers(req, res) {
    if (req.method !== 'HEAD') res.setHeader('Trailer', 'X-Sum');
    res.write('a');
    res.addTrailers({ 'X-Sum': 97 });
    res.end();
  },
  hints(_, res) {
    res.writeEarlyHints({ link: '</a.css>; rel=preload; as=style' });
    res.writeProcessing();
    res.end('x');
  },
  piped: (_, res) => fs.createReadStream(LINES, { highWaterMark: 64 }).pipe(res),
  pipeline: (_, res) => pipeline(Readable.from(['a', 'b']), createGzip(), res),
  file: (_, res) => res.sendFile(LINES, { maxAge: 1000 }),
  download: (_, res) => res.download(LINES, 'report.txt'),
  missingFile: (_, res) => res.sendFile(MISSING),
  folder: (_, res) => res.sendFile(FOLDER),
  flags(_, res) {
    const flags = () => [res.headersSent, res.writableEnded, res.statusCode, res.getHeaderNames()];
    const before = flags();
    res.write('');
    res.end(JSON.stringify([before, flags()]));
  },
  socket(req, res) {
    req.setTimeout(60_000);
    req.socket.setNoDelay(true).setKeepAlive(true);
    res.json([
      req.socket.remoteAddress,
      req.socket.address().family,
      req.connection === res.socket,
    ]);
  },
  idle: (_, res) => res.setTimeout(20, () => res.status(504).end()),
  destroyed: (_, res) => res.destroy(),
  socketDestroyed: (req) => req.socket.destroy(),
  badHeader: (_, res) => res.set('X-A', 'a\nb').end(),
  badStatus: (_, res) => res.writeHead(42),
  badChunk: (_, res) => res.end(42),
  circular(_, res) {
    const loop = {};
    res.json(Object.assign(loop, { loop }));
  },
  lateHeader(_, res) {
    res.write('a');
    try {
      res.set('X-A', '1');
    } catch (error) {
      res.end(error.code);
    }
  },
  thrownText() {
    throw 'plain text';
  },
  failsAfterHeaders(_, res, next) {
    res.status(202).set('X-A', '1');
    next(Object.assign(new TypeError('No'), { status: 422, code: 'E_NO' }));
  },
  passes: (_, res, next) => next(void res.set('X-A', '1')),
};

function describeRequest(req, res) {
  const fields =
    `method url originalUrl baseUrl path params query headers headersDistinct rawHeaders
    httpVersion httpVersionMinor ip ips protocol secure hostname subdomains xhr fresh`.split(/\s+/);
  res.json({
    ...Object.fromEntries(fields.map((name) => [name, req[name]])),
    route: req.route.path,
    calls: [req.get('Referrer'), req.accepts('json', 'html'), req.is('json'), req.range(100)],
    links: [req.res === res, res.req === req, req.app === res.app, req.app.get('title')],
  });
}

/** Each of these is sent bodies of several sizes and framings. */
const READERS = {
  async iterate(req, res) {
    const hash = createHash('md5');
    for await (const chunk of req) hash.update(chunk);
    res.json([hash.digest('hex'), req.complete, req.readableEnded]);
  },
  listen(req, res) {
    let length = 0;
    req.setEncoding('utf8').on('data', (text) => (length += text.length));
    req.on('end', () => res.json(length));
  },
  readable(req, res) {
    let length = 0;
    req.on('readable', () => {
      for (let chunk = req.read(1000); chunk; chunk = req.read(1000)) length += chunk.length;
    });
    req.on('end', () => res.json(length));
  },
  echo: (req, res) => req.pipe(res),
  async late(req, res) {
    await sleep(30);
    res.json(Buffer.concat(await req.toArray()).length);
  },
};

for (const [version, express] of Object.entries(EXPRESS)) {
  test(`${version}: every way to answer`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      for (const [name, handler] of Object.entries(ANSWERS)) app.get(`/${name}`, move(handler));
    });
    for (const name of Object.keys(ANSWERS)) {
      await ask(`/${name}?callback=f`);
      await ask(`/${name}`, { method: 'HEAD' });
    }
    const { etag } = (await ask('/text')).headers;
    assert.equal((await ask('/text', { headers: { 'if-none-match': etag } })).status, 304);
    for (const [range, status] of [
      ['bytes=9-17', 206],
      ['bytes=-9', 206],
      ['bytes=5000-', 416],
    ])
      assert.equal((await ask('/file', { headers: { range } })).status, status);
  });

  test(`${version}: the request, and the app's settings`, async (t) => {
    const variants = [
      {},
      { 'trust proxy': true, 'json spaces': 2, etag: 'strong', 'query parser': 'extended' },
      { 'trust proxy': ['loopback'], 'json escape': true, etag: false, 'subdomain offset': 1 },
      { 'trust proxy': 1, 'query parser': false, 'x-powered-by': false, title: 'Shop' },
      {
        'trust proxy': (_address, hop) => hop < 2,
        etag: (body) => `"${body.length}"`,
        'query parser': (text) => ({ text }),
        'json replacer': (key, value) => (key === 'ip' ? `[${value}]` : value),
      },
    ];
    const headers = {
      'x-forwarded-for': '192.0.2.1, 192.0.2.2',
      'x-forwarded-proto': 'https',
      'x-forwarded-host': 'c.d.example.org',
      'x-twice': ['1', '<2>'],
      range: 'bytes=1-2',
      referer: '/from',
    };
    for (const settings of variants) {
      const ask = await twins(t, express, (app, move) => {
        for (const [name, value] of Object.entries(settings)) app.set(name, value);
        const inner = express().get('/items/:id', move(describeRequest));
        app.use('/shop', express.Router().get('/items/:id', move(describeRequest)));
        app.use('/inner', inner);
      });
      for (const base of ['shop', 'inner'])
        assert.equal((await ask(`/${base}/items/a%20b?x[y]=1&z=2&z=3`, { headers })).status, 200);
    }
  });

  test(`${version}: every way to read a body`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      app.use('/waited', (_req, _res, next) => setTimeout(next, 30));
      for (const [name, handler] of Object.entries(READERS))
        app.post([`/${name}`, `/waited/${name}`], move(handler));
    });
    const split = [Buffer.from('✓').subarray(0, 1), Buffer.from('✓').subarray(1), 'b'];
    await Promise.all(
      Object.keys(READERS).map(async (name) => {
        for (const body of ['', 'small ✓', split, LARGE])
          for (const base of ['', '/waited'])
            assert(!(await ask(`${base}/${name}`, { body })).isCut);
      }),
    );
  });

  test(`${version}: Express's parsers move with no mark`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      const parsers = [
        express.json({ limit: '1kb', reviver: (key, value) => (key === 'n' ? value * 2 : value) }),
        express.urlencoded({ extended: true }),
        express.text(),
        express.raw(),
      ];
      app.post('/', move([...parsers, (req, res) => res.json({ body: req.body })]));
    });
    const post = (type, body, headers) =>
      ask('/', { body, headers: { 'content-type': type, ...headers } });
    assert.equal((await post('application/json', '{"n":2}')).text, '{"body":{"n":4}}');
    await post('application/json', gzipSync('[1]'), { 'content-encoding': 'gzip' });
    assert.equal((await post('application/json', '{"n":')).status, 400);
    assert.equal((await post('application/json', `"${'a'.repeat(5000)}"`)).status, 413);
    assert.equal((await post('application/json', ['["', 'a'.repeat(5000), '"]'])).status, 413);
    await post('application/x-www-form-urlencoded', 'a[b]=1');
    await post('text/plain', 'héllo');
    await post('application/octet-stream', Buffer.from([1, 2]));
    await post('image/png', 'unparsed');
  });

  test(`${version}: a module's Router and app`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      app.set('trust proxy', true).set('json spaces', 1);
      app.use('/:shop/router', move(fixture(`router${version.at(-1)}.js`)));
      app.use('/app', move(fixture(`app${version.at(-1)}.js`)));
      app.use((req, res) => res.status(404).json([req.url, req.baseUrl, req.order, req.body]));
    });
    const json = { 'content-type': 'application/json' };
    assert.equal((await ask('/s/router/orders/7?a=1')).status, 200);
    await ask('/s/router/orders/7', { method: 'OPTIONS' });
    await ask('/s/router/orders/%E0');
    await ask('/s/router/echo', { body: '{"a":1}', headers: json });
    await ask('/s/router/elsewhere', { body: '{"a":1}', headers: json });
    for (const path of ['pay', 'out']) await ask(`/s/router/${path}`);
    assert.equal((await ask('/s/router/nested')).status, 200);
    assert.match((await ask('/app', { headers: { 'x-forwarded-for': '192.0.2.1' } })).text, /192/);
    await ask('/app/elsewhere');
  });
}
