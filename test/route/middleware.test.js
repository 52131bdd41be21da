'use strict';

// Moved routes among the middleware that real apps use.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { gunzipSync } = require('node:zlib');
const compression = require('compression');
const cookieParser = require('cookie-parser');
const cors = require('cors');
const session = require('express-session');
const helmet = require('helmet');
const morgan = require('morgan');
const multer = require('multer');
const Nexus = require('nexus-parallel');
const { Passport } = require('passport');
const pinoHttp = require('pino-http');
const { EXPRESS } = require('../support/http.js');
const { collectWarnings, fixture, request, serve, twins, until } = require('./support.js');

const { Cookie } = session;
const sessions = () => session({ secret: 'test', resave: false, saveUninitialized: false });
const cookieOf = ({ headers }) => ({ cookie: headers['set-cookie'][0].split(';')[0] });

function assertRefused({ status, text }, name, fix = /Nexus\.onMain/) {
  const { code, message } = JSON.parse(text);
  assert.deepEqual([status, code], [500, 'ERR_NEXUS_UNCLONEABLE'], text);
  assert(message.includes(`${name},`), message);
  assert.match(message, fix);
}

for (const [version, express] of Object.entries(EXPRESS)) {
  test(`${version}: compression, helmet, cors, cookie-parser and morgan`, async (t) => {
    const logs = [];
    const ask = await twins(t, express, (app, move) => {
      const lines = [];
      logs.push(lines);
      const stream = { write: (line) => lines.push(line) };
      app.use(morgan(':method :url :status :res[content-type] :res[content-encoding]', { stream }));
      app.use(helmet(), cors({ origin: true }), compression(), cookieParser('secret'));
      const send = (req, res) =>
        res.cookie('b', '2', { signed: true }).send(req.cookies.a.repeat(req.query.n));
      app.get('/', move(send));
    });
    const headers = { 'accept-encoding': 'gzip', origin: 'https://example.org', cookie: 'a=xy' };
    assert.equal((await ask('/?n=2', { headers })).text, 'xyxy');
    assert.equal(gunzipSync((await ask('/?n=500000', { headers })).bytes).length, 1_000_000);
    await until(() => logs.flat().length === 4);
    assert.deepEqual(logs[1], logs[0]);
  });

  test(`${version}: a file that multer took, before the route or inside it`, async (t) => {
    const upload = Nexus.setup(() => multer().single('report'));
    const ask = await twins(t, express, (app, move) => {
      const show = (req, res) =>
        res.json([req.body, req.file.originalname, String(req.file.buffer)]);
      app.post('/before', multer().single('report'), move(show));
      app.post('/inside', move([upload, show]));
    });
    const part = (header, text) =>
      `--b\r\nContent-Disposition: form-data; ${header}\r\n\r\n${text}\r\n`;
    const body = `${part('name="a"', '1')}${part('name="report"; filename="r.csv"', 'x,y')}--b--\r\n`;
    const headers = { 'content-type': 'multipart/form-data; boundary=b' };
    for (const path of ['/before', '/inside'])
      assert.equal((await ask(path, { body, headers })).text, '[{"a":"1"},"r.csv","x,y"]');
  });

  test(`${version}: changes to a session are saved, and its methods are refused by name`, async (t) => {
    const url = await serve(t, express, (app) => {
      app.use(sessions());
      const routes = {
        add(req, res) {
          req.session.cart ??= [];
          req.session.cart.push({ item: req.query.item });
          req.session.cookie.maxAge = 60_000;
          res.write(String(req.session.id === req.sessionID));
          req.session.late = req.session.cart.length;
          res.end();
        },
        show: (req, res) =>
          res.json({ ...req.session, cookie: req.session.cookie.originalMaxAge > 0 }),
        destroy: (req, res) => req.session.destroy(() => res.end()),
        callback(req, res) {
          req.session.onDone = () => {};
          res.end();
        },
      };
      for (const [name, handler] of Object.entries(routes))
        app.get(`/${name}`, Nexus.route(handler));
    });
    const first = await request(`${url}/add?item=a`);
    assert.equal(first.text, 'true');
    assert.match(first.headers['set-cookie'][0], /Expires=/);
    const headers = cookieOf(first);
    await request(`${url}/add?item=b`, { headers });
    assert.deepEqual(JSON.parse((await request(`${url}/show`, { headers })).text), {
      cookie: true,
      cart: [{ item: 'a' }, { item: 'b' }],
      late: 2,
    });
    assertRefused(await request(`${url}/destroy`, { headers }), 'req.session.destroy');
    const lost = JSON.parse((await request(`${url}/callback`, { headers })).text);
    assert.equal(lost.code, 'ERR_NEXUS_CAPTURE_CHANGED');
    assert.match(lost.message, /changed req\.session\.onDone/);
  });

  test(`${version}: passport's user crosses, and its methods work through handles`, async (t) => {
    const passport = new Passport();
    passport.serializeUser((user, done) => done(null, user.id));
    passport.deserializeUser((id, done) => done(null, { id, name: 'Ada' }));
    const url = await serve(t, express, (app) => {
      app.use(sessions(), passport.initialize(), passport.session());
      app.get('/login', (req, res) => req.login({ id: 7 }, () => res.end()));
      app.get(
        '/user',
        Nexus.route((req, res) => res.json(req.user)),
      );
      const check = Nexus.route(async (req, res) => res.json(await req.isAuthenticated()));
      app.get('/check', check);
      const lend = (req, _res, next) => {
        req.isAuthenticated = Nexus.onMain(req.isAuthenticated.bind(req));
        next();
      };
      app.get('/lent', lend, check);
    });
    const headers = cookieOf(await request(`${url}/login`));
    assert.equal((await request(`${url}/user`, { headers })).text, '{"id":7,"name":"Ada"}');
    assertRefused(await request(`${url}/check`, { headers }), 'req.isAuthenticated');
    assert.equal((await request(`${url}/lent`, { headers })).text, 'true');
    assert.equal((await request(`${url}/lent`)).text, 'false');
  });

  test(`${version}: pino-http logs the request, and req.log works through a handle`, async (t) => {
    const lines = [];
    const url = await serve(t, express, (app) => {
      app.use(pinoHttp({}, { write: (line) => lines.push(JSON.parse(line)) }));
      const log = Nexus.route((req, res) => {
        req.log.info({ rows: 3 }, 'exported');
        res.status(201).json(req.id);
      });
      app.get('/plain', log);
      app.get(
        '/lent',
        (req, _res, next) => next(void Object.assign(req, { log: Nexus.onMain(req.log) })),
        log,
      );
    });
    assertRefused(await request(`${url}/plain`), 'req.log');
    assert.equal((await request(`${url}/lent`)).text, '2');
    await until(() => lines.length === 3);
    assert.deepEqual(
      lines.slice(1).map(({ msg, req, res, rows }) => [msg, req.id, res?.statusCode ?? rows]),
      [
        ['exported', 2, 3],
        ['request completed', 2, 201],
      ],
    );
  });

  test(`${version}: views, with the app's engines, locals and helpers`, async (t) => {
    const { readFile } = require('node:fs');
    const build = (app, move) => {
      app.set('views', fixture('views')).set('view engine', 'ejs');
      app.engine('txt', (file, { name }, done) =>
        readFile(file, 'utf8', (error, text) => done(error, text?.replace('#name#', name))),
      );
      Object.assign(app.locals, { site: 'Shop', money: (cents) => `$${cents / 100}` });
      app.use((_req, res, next) => {
        Object.assign(res.locals, { user: '<Ada>', log: new (require('node:events'))() });
        next();
      });
      app.get(
        '/:view',
        move((req, res) => res.render(req.params.view, { title: 'Hi', name: 'Bo' })),
      );
    };
    const ask = await twins(t, express, build);
    assert.match((await ask('/page')).text, /Shop for &lt;Ada&gt;: \$12\.34/);
    assert.equal((await ask('/greeting.txt')).text, 'Hello, Bo\n');
    assert.equal((await ask('/absent')).status, 500);
    const url = await serve(t, express, (app) => build(app, Nexus.route));
    assertRefused(await request(`${url}/logger`), 'res.locals.log');
  });

  test(`${version}: a package's instance that holds functions keeps its getters and methods`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      app.use((req, _res, next) => {
        req.limits = Object.assign(new Cookie({ maxAge: 5 }), { onExpiry() {} });
        next();
      });
      app.use(move((req, res) => res.json([req.limits.data.httpOnly, req.limits.toJSON().path])));
    });
    assert.equal((await ask('/')).text, '[true,"/"]');
  });

  test(`${version}: a wrapper of res.json or res.send is not bypassed`, async (t) => {
    const ask = await twins(t, express, (app, move) => {
      app.use('/:method', (req, res, next) => {
        const { method } = req.params;
        const original = res[method];
        res[method] = (body) =>
          original.call(res, method === 'json' ? { data: body } : `${body}\n`);
        next();
      });
      app.use(move((_req, res) => res.status(201).set('X-A', '1').json([1])));
    });
    assert.equal((await ask('/json')).text, '{"data":[1]}');
    assert.equal((await ask('/send')).text, '[1]\n');
  });

  test(`${version}: a large body that was parsed on the main thread warns once`, async (t) => {
    const warnings = collectWarnings(t);
    const url = await serve(t, express, (app) => {
      app.use(express.json({ limit: '5mb' }));
      const count = (req, res) => res.json(req.body.length);
      // Each version has a line of its own, since a warning names its route by that.
      if (version === 'Express 4') app.post('/', Nexus.route(count));
      else app.post('/', Nexus.route(count));
    });
    const post = async (length) => {
      const body = JSON.stringify(Array.from({ length }, (_, id) => ({ id })));
      const answer = await request(url, { body, headers: { 'content-type': 'application/json' } });
      assert.equal(answer.text, String(length));
    };
    await post(100);
    assert.deepEqual(warnings, []);
    await post(30_000);
    await post(30_000);
    assert.deepEqual(
      warnings.map(({ code }) => code),
      ['NEXUS_ROUTE_PARSED_BODY'],
    );
    assert.match(warnings[0].message, /middleware\.test\.js:\d+ .*Nexus\.route\(\[express\.json\(/);
  });
}
