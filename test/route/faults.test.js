'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const Nexus = require('nexus-parallel');
const { EXPRESS } = require('../support/http.js');
const { blockUntil } = require('../support/work.js');
const { collectWarnings, connect, fixture, request, serve, until } = require('./support.js');

const express = EXPRESS['Express 5'];

async function failure(url, options) {
  const { status, text } = await request(url, options);
  return { status, ...JSON.parse(text) };
}

function poolFor(t, options) {
  const pool = Nexus.pool({ threads: 1, killAfter: 50, ...options });
  t.after(() => pool.close());
  return pool;
}

for (const [version, express] of Object.entries(EXPRESS)) {
  test(`${version}: a timeout or a dead worker goes to next, or cuts the connection`, async (t) => {
    const [pool, gate] = [poolFor(t), Nexus.atomic()];
    const url = await serve(t, express, (app) => {
      const fail = (req, res) => {
        // This much is sent at once, even by a handler that never yields.
        if (req.query.half) res.write(Buffer.alloc(65_536));
        if (req.query.held) blockUntil(gate, 1);
        if (req.path === '/exit') process.exit(3);
        for (;;);
      };
      app.get('/slow', pool.route(fail, { timeout: 200 }));
      app.get('/exit', pool.route(fail));
    });
    const { status, code } = await failure(`${url}/slow`);
    assert.deepEqual([status, code], [503, 'ERR_NEXUS_TIMEOUT']);
    assert.equal((await failure(`${url}/exit`)).code, 'ERR_NEXUS_WORKER_EXIT');
    for (const path of ['/slow', '/exit'])
      assert.deepEqual(await request(`${url}${path}?half=1`), { isCut: true });
    // In HTTP/1.0 the end of the connection is the end of the body, so it has to be a reset.
    const socket = connect(t, url, 'GET /exit?half=1&held=1 HTTP/1.0\r\n\r\n').resume();
    // Node may take a reset that comes together with the last bytes for an end.
    await until(() => socket.bytesRead > 65_536);
    gate.add();
    await assert.rejects(once(socket, 'end'), { code: 'ECONNRESET' });
  });
}

test('a full queue goes to next, and a route at its limit holds up no other', async (t) => {
  const pool = poolFor(t, { maxQueue: 1 });
  const gate = Nexus.atomic();
  const url = await serve(t, express, (app) => {
    const wait = async (_req, res) => {
      while (gate.value === 0) await sleep(1);
      res.send('done');
    };
    app.all('/limited', pool.route(wait, { concurrency: 1, name: 'limited' }));
    app.get(
      '/other',
      pool.route((_req, res) => res.send('other')),
    );
  });
  const first = request(`${url}/limited`);
  await until(() => pool.stats().running === 1);
  assert.equal((await request(`${url}/other`)).text, 'other');
  // A call holds a place until it has settled, which may be just after its answer.
  await until(() => pool.stats().completed === 1);
  const second = request(`${url}/limited`);
  await until(() => pool.stats().queued === 1);
  const { status, code } = await failure(`${url}/limited`, { body: 'unread' });
  assert.deepEqual([status, code], [503, 'ERR_NEXUS_OVERLOADED']);
  gate.store(1);
  assert.deepEqual([(await first).text, (await second).text], ['done', 'done']);
});

test('close() lets a request finish, with what its handler does after answering', async (t) => {
  const pool = poolFor(t);
  const [gate, audited] = [Nexus.atomic(), Nexus.atomic()];
  const url = await serve(t, express, (app) => {
    app.get(
      '/',
      pool.route(async (_req, res) => {
        res.write('a');
        while (gate.value === 0) await sleep(1);
        res.end('b');
        await sleep(50);
        audited.add();
      }),
    );
  });
  const answer = request(url);
  await until(() => pool.stats().running === 1);
  const closed = pool.close();
  assert.equal((await failure(url)).code, 'ERR_NEXUS_CLOSED');
  gate.store(1);
  await closed;
  assert.deepEqual([(await answer).text, audited.value], ['ab', 1]);
});

test('a failure after a whole answer spoils nothing, and is not lost', async (t) => {
  const warnings = collectWarnings(t);
  const pool = poolFor(t);
  const url = await serve(t, express, (app) => {
    app.get(
      '/',
      pool.route((_req, res) => {
        res.send('whole');
        process.exit(1);
      }),
    );
  });
  assert.equal((await request(url)).text, 'whole');
  await until(() => warnings.some(({ code }) => code === 'NEXUS_ROUTE_LATE_FAILURE'));
});

test('a write after the end goes to next, and does not end the worker', async (t) => {
  const errors = [];
  const url = await serve(t, express, (app) => {
    app.get(
      '/twice',
      Nexus.route(async (_req, res) => {
        res.end('once');
        res.write('more');
        await sleep(20);
      }),
    );
    app.use((error, _req, _res, _next) => errors.push(error.code));
  });
  assert.equal((await request(`${url}/twice`)).text, 'once');
  await until(() => errors.length > 0);
  assert.deepEqual(errors, ['ERR_STREAM_WRITE_AFTER_END']);
});

test('a change that no other thread would see fails the request before it is answered', async (t) => {
  const cache = new Map();
  const changes = {
    '"cache"': () => cache.set('a', 1),
    'app.locals.hits': (req) => req.app.locals.hits++,
    'app.locals.site.name': (req) => Object.assign(req.app.locals.site, { name: 'Other' }),
    'app.visits': (req) => req.app.visits++,
    'app.settings.etag': (req) => req.app.disable('etag'),
  };
  const url = await serve(t, express, (app) => {
    app.visits = 0;
    Object.assign(app.locals, { hits: 0, site: { name: 'Shop' } });
    for (const [index, change] of Object.values(changes).entries()) {
      app.get(
        `/${index}`,
        Nexus.route((req, res) => res.json(Boolean(change(req)))),
      );
    }
  });
  for (const [index, name] of Object.keys(changes).entries()) {
    const { code, message } = await failure(`${url}/${index}`);
    assert.equal(code, 'ERR_NEXUS_CAPTURE_CHANGED');
    assert(message.includes(`changed ${name},`), message);
  }
});

test('what stayed on the other thread is refused by name, and only if it is used', async (t) => {
  class Account {
    #secret = 1;
    id = 7;
    get secret() {
      return this.#secret;
    }
  }
  const uses = {
    'req.account.secret': (req) => req.account.secret,
    'req.context.pending': (req) => req.context.pending.constructor,
    'req.broken': (req) => req.broken,
    'res.ok': (req) => req.res.ok(),
    'app.settings.db': (req) => req.app.get('db').query(),
    'req.socket.server': (req) => req.socket.server.address(),
  };
  const url = await serve(t, express, (app) => {
    app.set('db', new Proxy({}, {}));
    app.use((req, res, next) => {
      req.account = new Account();
      req.context = { pending: Promise.resolve(), locale: 'de' };
      req.context.self = req.context;
      Object.defineProperty(req, 'broken', { get: () => assert.fail('No session') });
      res.ok = () => res.end();
      next();
    });
    for (const [index, use] of Object.values(uses).entries())
      app.get(`/${index}`, Nexus.route(use));
    app.get(
      '/data',
      Nexus.route((req, res) => res.json([req.account.id, req.context.self.locale])),
    );
    app.get(
      '/back',
      Nexus.route((req, _res, next) => next(void Object.assign(req, { render: () => {} }))),
      (req) => req.render(),
    );
  });
  assert.equal((await request(`${url}/data`)).text, '[7,"de"]');
  for (const [index, name] of Object.keys(uses).entries()) {
    const { code, message } = await failure(`${url}/${index}`);
    assert.equal(code, 'ERR_NEXUS_UNCLONEABLE', message);
    assert(message.startsWith(`A moved route used ${name}, `), message);
  }
  assert.match(
    (await failure(`${url}/back`)).message,
    /set req\.render, which stayed on its worker/,
  );
});

test('what cannot be moved is refused', async (t) => {
  const url = await serve(t, express, (app) => {
    const routes = {
      plain: (_req, res) => res.send('plain'),
      raw: (req) => req.socket.write('HTTP/1.1 200 OK\r\n\r\n'),
      switch: (_req, res) => res.writeHead(101).end(),
      captures: (_req, res) => res.json(app.locals),
      router: express.Router(),
      absent: fixture('absent.js'),
      exports: fixture('errors.js'),
    };
    for (const [name, handler] of Object.entries(routes)) app.get(`/${name}`, Nexus.route(handler));
  });
  const upgrade = (protocol) => ({ headers: { connection: 'Upgrade', upgrade: protocol } });
  assert.match((await failure(`${url}/plain`, upgrade('websocket'))).message, /WebSocket/);
  // Some clients offer HTTP/2 with every request, and go on without it.
  assert.equal((await request(`${url}/plain`, upgrade('h2c'))).text, 'plain');
  assert.match((await failure(`${url}/raw`)).message, /cannot write to its socket/);
  assert.match((await failure(`${url}/switch`)).message, /cannot switch protocols/);
  assert.equal((await failure(`${url}/captures`)).code, 'ERR_NEXUS_CAPTURE');
  assert.match((await failure(`${url}/router`)).message, /Router.*Nexus\.setup/s);
  assert.equal((await failure(`${url}/absent`)).code, 'MODULE_NOT_FOUND');
  assert.match((await failure(`${url}/exports`)).message, /It exports PaymentError/);
});

test('bad arguments are refused by name', () => {
  const handler = () => {};
  for (const [args, message] of [
    [[], /handler must be a function/],
    [[[]], /handler must be/],
    [[[handler, 42]], /but is 42/],
    [['./relative.js'], /absolute path/],
    [[(_error, _req, _res, _next) => {}], /error handler/],
    [[Nexus.task(handler)], /not a task/],
    [[handler, { timeout: -1 }], /timeout/],
    [[handler, { concurrency: 0 }], /concurrency/],
    [[handler, { signal: null }], /no option "signal"/],
  ])
    assert.throws(() => Nexus.route(...args), { code: 'ERR_NEXUS_INVALID_ARGUMENT', message });
  assert.throws(() => Nexus.route(handler)({}, {}, handler), /Express 4 and 5/);
});

test('a route that is called without next still passes its error on', async (t) => {
  const moved = Nexus.route(() => {
    throw Object.assign(new Error('No such report'), { code: 'MISSING', status: 404 });
  });
  for (const each of Object.values(EXPRESS)) {
    const url = await serve(t, each, (app) => app.get('/', (req, res) => moved(req, res)));
    const { status, code } = await failure(url);
    assert.deepEqual([status, code], [404, 'MISSING']);
  }
});
