'use strict';

// Requests that overlap with others, or with what the main thread and the client do meanwhile.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const { Writable } = require('node:stream');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const compression = require('compression');
const express = require('express');
const Nexus = require('nexus-parallel');
const { collectWarnings, connect, request, serve, twins, until } = require('./support.js');

Nexus.configure({ threads: 1 });

async function reach(counter, count) {
  while (counter.value < count) await sleep(1);
}

test('a handler that answers and stops reading frees its place', async (t) => {
  const readers = {
    async leaves(req) {
      for await (const _ of req) break;
    },
    async pauses(req) {
      req.on('data', () => req.pause());
      await once(req, 'pause');
    },
    unpipes: (req) =>
      once(
        req.pipe(new Writable({ write: (_chunk, _encoding, done) => done(new Error()) })),
        'close',
      ).catch(() => {}),
  };
  const url = await serve(t, express, (app) => {
    const refuse = async (req, res) => {
      await readers[req.params.how](req);
      res.sendStatus(413);
    };
    app.post('/:how', Nexus.route(refuse, { concurrency: 1 }));
  });
  for (const how of [...Object.keys(readers), 'leaves']) {
    // The connection stays open, and its body unfinished.
    const socket = connect(
      t,
      url,
      `POST /${how} HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf`,
    );
    assert.match(
      String(await once(socket, 'data', { signal: AbortSignal.timeout(20_000) })),
      /413/,
    );
  }
  await until(() => Nexus.stats().running === 0);
});

test("requests that change one shared object do not undo each other's changes", async (t) => {
  const store = { orders: [] };
  const arrived = Nexus.atomic();
  const url = await serve(t, express, (app) => {
    app.use((req, _res, next) => next(void Object.assign(req, { store })));
    const order = async (req, res) => {
      arrived.add();
      await reach(arrived, 2);
      res.json(req.store.orders.push(req.path));
    };
    app.use(Nexus.route(order));
  });
  const answers = await Promise.all([request(`${url}/a`), request(`${url}/b`)]);
  assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 500]);
  assert.match(
    answers.find(({ status }) => status === 500).text,
    /changed req\.store\.orders\[0\]/,
  );
  assert.equal(store.orders.length, 1);
});

test("a change to the app's data fails the request that made it, and no other", async (t) => {
  const step = Nexus.atomic();
  const url = await serve(t, express, (app) => {
    app.locals.stats = { hits: 0 };
    const handle = async (req, res) => {
      step.add();
      await reach(step, req.query.changes ? 2 : 3);
      if (req.query.changes) step.add(++req.app.locals.stats.hits);
      res.json(req.app.locals.stats.hits);
    };
    app.use(Nexus.route(handle));
  });
  const changer = request(`${url}/?changes=1`);
  await until(() => step.value === 1);
  assert.equal((await request(url)).text, '0');
  assert.match((await changer).text, /changed app\.locals\.stats\.hits/);
});

test('an answer that other middleware has beaten is dropped, and spares the connection', async (t) => {
  const warnings = collectWarnings(t);
  const url = await serve(t, express, (app) => {
    app.get('/port', (req, res) => res.json(req.socket.remotePort));
    const giveUp = (req, res, next) => {
      next();
      res.status(503).json(req.socket.remotePort);
    };
    app.use(
      giveUp,
      Nexus.route((_req, res) => res.json('late')),
    );
  });
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  t.after(() => agent.destroy());
  const { text: port } = await request(url, { agent });
  await until(() => warnings.length > 0 && Nexus.stats().running === 0);
  assert.match(warnings[0].message, /other middleware had answered/);
  assert.equal((await request(`${url}/port`, { agent })).text, port);
});

test('next() from a callback goes on after the client has left', async (t) => {
  const seen = [];
  const started = Nexus.atomic();
  const url = await serve(t, express, (app) => {
    const handle = (_req, res, next) => {
      res.on('close', () => setTimeout(next, 20));
      res.locals.count = started.add();
    };
    app.use(Nexus.route(handle), (_req, res) => seen.push(res.locals.count));
  });
  const socket = connect(t, url, 'GET / HTTP/1.1\r\nHost: a\r\n\r\n');
  await until(() => started.value === 1);
  socket.destroy();
  await until(() => seen.length > 0);
  assert.deepEqual(seen, [1]);
});

test('what a handler notes after its answer comes back', async (t) => {
  let locals;
  const url = await serve(t, express, (app) => {
    app.use((_req, res, next) => {
      ({ locals } = res);
      next();
    });
    app.use(Nexus.route((_req, res) => Object.assign(res.end().locals, { rows: 3 })));
  });
  await request(url);
  await until(() => locals.rows === 3);
});

test('middleware that wraps the response on one thread is never bypassed in silence', async (t) => {
  const warnings = collectWarnings(t);
  const compress = Nexus.setup(() => compression());
  const url = await serve(t, express, (app) => {
    app.use('/send', (_req, res, next) =>
      next(void Object.assign(res, { send: res.send.bind(res) })),
    );
    const handle = (req, res, next) => (req.path === '/send' ? res.send('a') : next(new Error()));
    app.use(Nexus.route([compress, handle]));
  });
  assert.match((await request(`${url}/send`)).text, /own middleware that wraps res\.writeHead/);
  await request(`${url}/fails`);
  assert.deepEqual(
    warnings.map(({ code }) => code),
    ['NEXUS_ROUTE_LEFT_BEHIND'],
  );
});

test('a copy is right, or refuses to be used', async (t) => {
  class Price {
    #cents = 5;
    [Symbol.toPrimitive]() {
      return this.#cents;
    }
  }
  const fill = (req, _res, next) => {
    req.price = new Price();
    req.allowed = Promise.resolve(false);
    req.record = Object.defineProperty({ a: 1 }, 'hidden', { value: 2 });
    next();
  };
  const ask = await twins(t, express, (app, move) => {
    const show = (req, res) => {
      res.shouldKeepAlive = false;
      res.json([req.price instanceof Price, req.record, req.record.hidden]);
    };
    app.use(fill, move(show));
  });
  assert.equal(
    (await ask('/', { headers: { connection: 'keep-alive' } })).text,
    '[true,{"a":1},2]',
  );
  const url = await serve(t, express, (app) => {
    app.use(
      fill,
      Nexus.route(async (req, res) =>
        res.json(req.query.price ? req.price > 3 : await req.allowed),
      ),
    );
  });
  assert.match(
    (await request(`${url}/?price=1`)).text,
    /used req\.price\[Symbol\(Symbol\.toPrimitive\)\]/,
  );
  assert.match((await request(url)).text, /used req\.allowed,/);
});
