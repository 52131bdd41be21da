'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const fc = require('fast-check');
const { routeOf } = require('../../lib/monitor/route-pattern.js');
const { EXPRESS, listen } = require('../support/http.js');

for (const [name, express] of Object.entries(EXPRESS)) {
  test(`${name}: a request has one name before, in and after its route`, async (t) => {
    const names = {};
    const end = (request, response, next) => {
      names.in = routeOf(request).name;
      if (request.query.fail) next(new Error('On purpose'));
      else response.end();
    };
    const app = express();
    app.use((request, response, next) => {
      names.before = routeOf(request).name;
      response.on('finish', () => {
        names.after = routeOf(request).name;
      });
      request.url = request.url.replace('/old/', '/plain/');
      next();
    });
    app.all('/plain/:id', (_request, _response, next) => next());
    app
      .get('/', end)
      .get('/plain/:id', end)
      .post('/plain/:other', end)
      .get(/^\/re\d$/, end);
    const orders = express.Router().get('/', end).get('/:id', end);
    app.use('/shop/orders', orders);
    app.use('/:region/v:version', express.Router().use('/users/:user/', orders));
    app.use('/admin/:team', express().use('/orders', orders));
    app.use('/graphql', end);
    app.use(/^\/reset\/[^/]+/, orders).use('/f/:name.json', orders);
    const inner = express.Router().get('/:item', end);
    app.use('/wrapped/:tenant', (...args) => inner(...args));
    app.use((_error, _request, response, _next) => response.end());
    const url = await listen(t, app);

    for (const [request, expected, early = expected] of [
      ['GET /?secret=1', 'GET /'],
      ['GET /plain/7', 'GET /plain/:id'],
      ['HEAD /plain/7', 'HEAD /plain/:id'],
      ['POST /plain/7', 'POST /plain/:other'],
      ['GET /re1', 'GET /^\\/re\\d$/'],
      ['GET /shop/orders', 'GET /shop/orders'],
      ['GET /shop/orders/7/', 'GET /shop/orders/:id'],
      ['GET /shop/orders/7?fail=1', 'GET /shop/orders/:id'],
      ['GET /users/v2/users/users/7', 'GET /:region/v:version/users/:user/:id'],
      ['GET /e%20u/vv/users/a%2Fb/7', 'GET /:region/v:version/users/:user/:id'],
      ['GET /admin/red/orders/7', 'GET /admin/:team/orders/:id', 'GET /admin/:team/*'],
      ['GET /old/7', 'GET /plain/:id', 'GET /*'],
      ['GET /SHOP/orders/7', 'GET /shop/orders/:id'],
      ['GET /reset/secret/7', 'GET /reset/*/:id'],
      ['GET /f/a.json/7', 'GET /f/:name.json/:id'],
      ['GET /wrapped/a/7', 'GET /wrapped/:tenant/:item', 'GET /wrapped/:tenant/*'],
      ['POST /graphql', 'POST /graphql'],
      ['POST /graphql/private', 'POST /graphql/*'],
    ]) {
      const [method, path] = request.split(' ');
      await (await fetch(url + path, { method })).text();
      assert.deepEqual(names, { before: early, in: expected, after: expected }, request);
    }
    for (const path of ['/nowhere/private', '/plain/%E0']) {
      await (await fetch(url + path)).text();
      assert.equal(names.after, 'GET /*');
    }
  });

  test(`${name}: no value of a mount's parameter gets into the name`, () => {
    const segment = fc.constantFrom('a', 'b', 'aa', '1', 'é');
    const part = fc.record({ isParameter: fc.boolean(), text: segment });
    fc.assert(
      fc.property(fc.array(part, { minLength: 1, maxLength: 5 }), (parts) => {
        const path = parts.map(({ text }) => `/${encodeURIComponent(text)}`);
        const mount = parts
          .map(({ isParameter }, index) => (isParameter ? `/:p${index}` : path[index]))
          .join('');
        const app = express().use(
          mount,
          express.Router().get('/end', () => {}),
        );
        // Earlier versions of Express 5 do not have this.
        for (const layer of (app._router ?? app.router).stack) delete layer.rawPath;
        assert.equal(
          routeOf({ app, method: 'GET', url: `${path.join('')}/end` }).name,
          `GET ${mount}/end`,
        );
      }),
      { seed: 15, numRuns: 200 },
    );
  });
}

test('a request that Express never saw is named by its method', () => {
  assert.equal(routeOf({ method: 'PUT', url: '/private' }).name, 'PUT /*');
});
