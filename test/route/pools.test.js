'use strict';

// Routes with the rest of the package: pools, warm-up, set-ups, `sameThread` and `serve`.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const { text } = require('node:stream/consumers');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { threadId } = require('node:worker_threads');
const Nexus = require('nexus-parallel');
const { pidsOf, start } = require('../serve/support.js');
const { EXPRESS } = require('../support/http.js');
const { makeRouter } = require('./fixtures/build.js');
const { fixture, request, serve, until } = require('./support.js');

class Counter {
  #count = 0;
  next() {
    return ++this.#count;
  }
}

test("a pool's route runs there, and warm loads it ahead or says what is wrong", async (t) => {
  const pool = Nexus.pool({ threads: 1 });
  t.after(() => pool.close());
  const where = pool.route(pathToFileURL(fixture('handler.mjs')));
  await Nexus.warm(where);
  assert.equal(pool.stats().threads, 1);
  const url = await serve(t, EXPRESS['Express 5'], (app) => app.use(where));
  assert.equal((await request(url)).text, '{"isMainThread":false}');
  await until(() => pool.stats().completed === 1);

  await assert.rejects(pool.warm(pool.route(fixture('absent.js'))), { code: 'MODULE_NOT_FOUND' });
  await assert.rejects(pool.warm(pool.route(() => t.name)), { code: 'ERR_NEXUS_CAPTURE' });
});

test('a reload of serve lets a moved request finish', async (t) => {
  const server = await start(t, fixture('served.js'), { instances: 1, drainTimeout: Infinity });
  const upload = http.request({
    host: '127.0.0.1',
    port: server.port,
    method: 'POST',
    agent: false,
  });
  upload.write('before');
  const [response] = await once(upload, 'response');
  const [old] = await pidsOf(server);
  const reloaded = server.reload();
  await until(async () => (await pidsOf(server)).some((pid) => pid !== old));
  upload.end(' and after');
  assert.equal(await text(response), 'before and after');
  await reloaded;
});

for (const [version, express] of Object.entries(EXPRESS)) {
  test(`${version}: what a set-up made is the worker's own, wherever the route finds it`, async (t) => {
    const pool = Nexus.pool({ threads: 1 });
    t.after(() => pool.close());
    const router = Nexus.setup(() => makeRouter(express));
    const services = Nexus.setup(() => ({ counter: new Counter(), thread: threadId }));
    const url = await serve(t, express, (app) => {
      app.set('services', services);
      app.locals.counter = services.counter;
      app.use((req, _res, next) => next(void Object.assign(req, { context: { services } })));
      app.use('/shop', pool.route(router));
      app.use(
        pool.route((req, res) => {
          const found = [req.app.get('services'), req.app.locals, req.context.services, services];
          res.json([found.map(({ counter }) => counter.next()), services.thread === threadId]);
        }),
      );
    });
    assert.equal((await request(`${url}/shop/orders/7`)).status, 200);
    assert.equal((await request(url)).text, '[[1,2,3,4],true]');
  });

  test(`${version}: sameThread calls the very handler, and refuses the same things`, async (t) => {
    Nexus.configure({ sameThread: true });
    t.after(() => Nexus.configure({ sameThread: false }));
    const find = t.mock.fn((id) => ({ id }));
    const url = await serve(t, express, (app) => {
      app.set('views', fixture('views')).set('view engine', 'ejs');
      Object.assign(app.locals, { site: 'Shop', user: 'Ada', money: t.mock.fn(() => 'free') });
      app.use((req, _res, next) => next(void Object.assign(req, { log: () => {} })));
      app.post('/', Nexus.route([express.json(), (req, res) => res.json(find(req.body.id))]));
      app.get(
        '/page',
        Nexus.route((_req, res) => res.render('page', { title: 'Hi' })),
      );
      app.get(
        '/log',
        Nexus.route((req) => req.log()),
      );
      app.use('/module', Nexus.route(fixture('handler.mjs')));
      app.use('/shop', Nexus.route(fixture(`router${version.at(-1)}.js`)));
    });
    const headers = { 'content-type': 'application/json' };
    assert.equal((await request(url, { body: '{"id":7}', headers })).text, '{"id":7}');
    assert.equal(find.mock.callCount(), 1);
    assert.match((await request(`${url}/page`)).text, /Shop for Ada: free/);
    assert.match((await request(`${url}/log`)).text, /used req\.log,/);
    assert.equal((await request(`${url}/module`)).text, '{"isMainThread":true}');
    assert.match((await request(`${url}/shop/reject`)).text, /RangeError/);
  });
}
