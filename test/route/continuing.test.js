'use strict';

// A moved route as one part of an app: what it sees of earlier middleware, and what later code sees.

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { createHash } = require('node:crypto');
const { once } = require('node:events');
const http = require('node:http');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { EXPRESS } = require('../support/http.js');
const { PaymentError } = require('./fixtures/errors.js');
const { collectWarnings, fixture, request, serve, twins, until } = require('./support.js');

const storage = new AsyncLocalStorage();
Nexus.configure({ context: [storage] });

const TENANT = Symbol('tenant');

class User {
  constructor(name) {
    this.name = name;
    this.roles = new Set(['reader']);
  }

  can(role) {
    return this.roles.has(role);
  }
}

class Refusal extends Error {}

async function digestRest(req, res) {
  const hash = createHash('md5').update(Buffer.from(res.locals.start ?? '', 'hex'));
  req.on('data', (chunk) => hash.update(chunk));
  await once(req, 'end');
  res.send(hash.digest('hex'));
}

for (const [version, express] of Object.entries(EXPRESS)) {
  test(`${version}: it sees what earlier middleware did`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      app.locals.site = { name: 'Shop' };
      app.request.shout = function () {
        return this.path.toUpperCase();
      };
      Object.defineProperty(app.request, 'ip', { get: () => 'hidden', configurable: true });
      app.use(express.json(), (req, res, next) => {
        req.user = res.locals.user = new User('Ada');
        Object.assign(req, { [TENANT]: 'north', client: 'mobile', filter: { open: true } });
        req.headers['x-added'] = 'yes';
        res.locals.self = req;
        Object.defineProperty(req, 'query', { value: { page: 2 }, writable: true });
        res.status(202).set('X-Early', ['1']);
        app.locals.site.visits = (app.locals.site.visits ?? 0) + 1;
        storage.run({ id: 7 }, next);
      });
      const show = (req, res) =>
        res.append('X-Early', '2').json({
          user: [req.user instanceof User, req.user.can('reader'), req.user === res.locals.user],
          fields: [req.body, req.query, req[TENANT], req.get('x-added'), res.locals.self === req],
          clashing: [req.client, req.filter],
          app: [req.app.locals.site, req.shout(), req.ip],
          store: storage.getStore(),
        });
      app.post('/show', move([express.json(), show]));
    });
    const options = {
      body: '{"__proto__":{"a":1}}',
      headers: { 'content-type': 'application/json' },
    };
    assert.equal((await ask('/show', options)).status, 202);
    assert.match((await ask('/show', options)).text, /"visits":2/);
  });

  test(`${version}: next() goes on on the main thread, with the handler's changes`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      const originals = new WeakMap();
      app.use((req, res, next) => {
        req.user = new User('Ada');
        Object.assign(res.locals, { list: [{ a: 1 }, { b: 2 }, 3], gone: 1, when: new Date(0) });
        Object.assign(req, {
          map: new Map([['a', { n: 1 }]]),
          bytes: Buffer.from('abc'),
          log() {},
        });
        originals.set(req, [req.user, res.locals.list[1], req.log]);
        storage.run({ id: 7 }, next);
      });
      const change = (req, res, next) => {
        req.user.roles.add('writer');
        req.user.name += '!';
        req.map.get('a').n++;
        req.map.set('b', req.params.how);
        req.bytes[0] = 65;
        res.locals.list.shift();
        res.locals.list[0].b++;
        res.locals.when.setFullYear(2000);
        delete res.locals.gone;
        Object.assign(res.locals, { owner: req.user, log: req.log, rows: 'x'.repeat(100_000) });
        res.status(203).set('X-Set', 'here').removeHeader('X-Powered-By');
        next({ next: undefined, error: new Refusal('No') }[req.params.how] ?? req.query.to);
      };
      const show = (label) => (req, res) => {
        const { owner, list, log, rows, ...locals } = res.locals;
        const same = [owner, list[0], log].map((each, at) => each === originals.get(req)[at]);
        const fields = [req.user.name, [...req.user.roles], [...req.map], String(req.bytes)];
        res.json([label, same, fields, list, locals, rows.length, storage.getStore()]);
      };
      const router = express.Router();
      router.get('/:how', move(change), show('same route'));
      router.get('/:how', show('next route'));
      app.use(router, show('after the router'));
      app.use((error, req, res, _next) => show(error instanceof Refusal)(req, res));
    });
    assert.match((await ask('/next')).text, /^\["same route",\[true,true,true\]/);
    assert.match((await ask('/to?to=route')).text, /next route/);
    assert.match((await ask('/to?to=router')).text, /after the router/);
    assert.match((await ask('/error')).text, /^\[true/);
  });

  test(`${version}: it goes on with a response that has begun, and follows the app's changes`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      app.use((req, res, next) => {
        if (req.query.begun) res.write('[');
        if (req.query.spaces) app.set('json spaces', Number(req.query.spaces));
        next();
      });
      app.use(move((_req, res) => (res.headersSent ? res.end(']') : res.json([1]))));
    });
    assert.equal((await ask('/?begun=1')).text, '[]');
    for (const spaces of [1, 3])
      assert.equal((await ask(`/?spaces=${spaces}`)).text, JSON.stringify([1], null, spaces));
  });

  test(`${version}: an array of handlers runs as Express runs it`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      const handlers = () => [
        (req, _res, next) => next(req.query.first),
        [(_req, res, next) => next(void res.set('X-Second', '1'))],
        (error, _req, res, next) => (error === 'mend' ? next() : res.send(`caught ${error}`)),
        (req, res, next) => (req.query.file ? res.sendFile('/no/such/file') : next()),
        (_error, _req, res, _next) => res.send('the route caught it'),
      ];
      app.get('/routed', move(handlers()), (_req, res) => res.send('same route'));
      app.use('/used', move(handlers()));
      app.use((_req, res) => res.send('after'));
    });
    for (const base of ['/routed', '/used'])
      for (const query of ['', 'first=route', 'first=mend', 'first=bad', 'file=1'])
        await ask(`${base}?${query}`);
  });

  test(`${version}: a rejection goes to next, with its class`, async (t) => {
    const url = await serve(t, express, (app) => {
      app.get(
        '/handler',
        Nexus.route(async () => {
          throw new PaymentError('Later');
        }),
      );
      app.use(Nexus.route(fixture(`router${version.at(-1)}.js`)));
      app.use((error, _req, res, _next) =>
        res.json([error instanceof PaymentError, error.message]),
      );
    });
    assert.equal((await request(`${url}/handler`)).text, '[true,"Later"]');
    assert.equal((await request(`${url}/reject`)).text, '[false,"Later"]');
    assert.equal((await request(`${url}/pay`)).text, '[true,"No funds"]');
  });

  test(`${version}: what the handler did not read of a body is still readable`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      app.use('/waited', (_req, _res, next) => setTimeout(next, 50));
      const skip = (_req, _res, next) => next();
      const sniff = (req, res, next) =>
        req.once('readable', () => {
          res.locals.start = req.read(1).toString('hex');
          setTimeout(next, Number(req.query.wait));
        });
      const resume = (req, _res, next) => next(void process.nextTick(() => req.resume()));
      app.post(['/skip', '/waited/skip'], move(skip), digestRest);
      app.post(['/sniff', '/waited/sniff'], move(sniff), resume, digestRest);
      app.post('/twice', move(sniff), move(digestRest));
    });
    const large = Buffer.alloc(3_000_000, 'abcdefg');
    await Promise.all(
      ['abc', ['ab', 'cd', 'ef'], large].map(async (body) => {
        const expected = createHash('md5')
          .update(Array.isArray(body) ? body.join('') : body)
          .digest('hex');
        for (const path of ['/skip', '/waited/skip', '/sniff', '/waited/sniff', '/twice'])
          for (const wait of [0, 40])
            assert.equal((await ask(`${path}?wait=${wait}`, { body })).text, expected, path);
      }),
    );
  });

  test(`${version}: middleware that listens to the body hears all of it, once`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      app.use((req, res, next) => {
        res.locals.heard = 0;
        req.on('data', (chunk) => (res.locals.heard += chunk.length));
        next();
      });
      const count = async (req, res, next) => {
        res.locals.read = 0;
        req.on('data', (chunk) => (res.locals.read += chunk.length)).on('end', next);
      };
      app.post('/', move(count), (_req, res) => res.json(res.locals));
    });
    for (const body of ['abc', Buffer.alloc(2_000_000)])
      assert.equal(
        (await ask('/', { body })).text,
        `{"heard":${body.length},"read":${body.length}}`,
      );
  });

  test(`${version}: a connection is fit for the next request after a body nobody read`, async (t) => {
    const url = await serve(t, express, (app) => {
      app.post(
        '/',
        Nexus.route(async (req, res) => {
          if (req.query.start) await once(req, 'data');
          res.json(req.socket.remotePort);
        }),
      );
    });
    const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
    t.after(() => agent.destroy());
    const ports = new Set();
    for (const query of ['', '?start=1', '', '?start=1'])
      ports.add((await request(`${url}/${query}`, { agent, body: Buffer.alloc(3_000_000) })).text);
    assert.equal(ports.size, 1);
  });

  test(`${version}: listeners on the main thread see the route and its small fields`, async (t) => {
    const warnings = collectWarnings(t);
    const seen = [];
    const url = await serve(t, express, (app) => {
      app.use((req, res, next) => {
        res.on('finish', () =>
          seen.push([req.baseUrl + req.route.path, req.order, req.body?.length]),
        );
        next();
      });
      app.use('/shop', Nexus.route(fixture(`router${version.at(-1)}.js`)));
    });
    await request(`${url}/shop/orders/7`);
    const body = JSON.stringify(new Array(20_000).fill(1));
    await request(`${url}/shop/echo`, { body, headers: { 'content-type': 'application/json' } });
    await until(() => seen.length === 2);
    assert.deepEqual(seen, [
      ['/shop/orders/:id', { id: 7 }, undefined],
      ['/shop/echo', undefined, undefined],
    ]);
    // The large body stayed on the worker, which is said once in a process.
    if (version === 'Express 4')
      assert.match(warnings[0].message, /read req\.body as it was before/);
  });
}
