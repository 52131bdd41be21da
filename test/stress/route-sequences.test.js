'use strict';

// Seeded random sequences of calls on `res`. The handler logs what each call gave or threw, and the
// log and the response have to be the same inline and moved.

const { test } = require('node:test');
const compression = require('compression');
const fc = require('fast-check');
const { SEED, effort } = require('./support.js');
const { EXPRESS } = require('../support/http.js');
const { twins } = require('../route/support.js');

const RUNS = effort(100, 5000);

const call = (method, ...args) => fc.tuple(fc.constant(method), ...args);
const name = fc.constantFrom(
  'X-A',
  'x-a',
  'X-B',
  'Set-Cookie',
  'ETag',
  'Vary',
  'X-Powered-By',
  'a b',
);
const value = fc.oneof(fc.constantFrom('1', 'é', '', 'a\nb', 7), fc.constant(['p', 'q']));
const status = fc.constantFrom(200, 201, 204, 205, 304, 404, 500);
const chunk = fc.oneof(
  fc.constantFrom('', 'a', 'héllo ✓'),
  fc.record({ repeat: fc.constantFrom(2000, 40_000, 200_000), isBuffer: fc.boolean() }),
);

// Node 22 and 24 send a corked response's last chunk after its end, so there inline is no oracle.
const corking = /^2[1-5]\./.test(process.versions.node) ? [] : [call('cork'), call('uncork')];

const step = fc.oneof(
  call('status', status),
  call('set', name, value),
  call('setHeader', name, value),
  call('append', name, value),
  call('appendHeader', name, value),
  call('removeHeader', fc.oneof(name, fc.constantFrom('Date', 'Content-Length'))),
  call('type', fc.constantFrom('json', 'txt', 'png')),
  call('cookie', fc.constantFrom('a', 'b'), fc.constantFrom('1', { c: 2 })),
  call('vary', fc.constantFrom('Origin', 'Accept')),
  call('writeHead', status),
  call(
    'writeHead',
    status,
    fc.constantFrom({ 'X-A': 7 }, { 'x-b': ['p', 'q'], Vary: 'é' }, ['X-A', '1']),
  ),
  call('writeHead', status, fc.constant('Fine')),
  call('flushHeaders'),
  call('write', chunk),
  call('write', chunk),
  ...corking,
  call('addTrailers', fc.constant({ 'X-T': '1' })),
  call('pause', fc.constantFrom('tick', 'turn')),
);
const ending = fc.oneof(
  call('end'),
  call('end', chunk),
  call('send', chunk),
  call('json', fc.constant({ a: [1] })),
  call('sendStatus', status),
  call('redirect', fc.constant('/there')),
  call('next'),
);

// In these, the first write decides how Node encodes a header that is not ASCII.
const EXAMPLES = [
  [
    [
      ['set', 'X-A', 'é'],
      ['write', ''],
      ['write', ''],
    ],
    ['end'],
    'GET',
  ],
  [
    [
      ['set', { 'X-A': 'é', 'Content-Length': 2 }],
      ['write', 'a'],
      ['write', 'b'],
    ],
    ['end'],
    'GET',
  ],
];

async function perform(req, res, next) {
  const log = [];
  const expand = (arg) => {
    if (!arg?.repeat || typeof arg === 'string') return arg;
    return arg.isBuffer ? Buffer.alloc(arg.repeat, 'xyz') : 'é'.repeat(arg.repeat);
  };
  for (const [method, ...args] of JSON.parse(req.query.steps)) {
    res.locals.log = [...log];
    if (method === 'next') return next();
    try {
      if (method !== 'pause') res[method](...args.map(expand));
      else await (args[0] === 'tick' ? undefined : new Promise(setImmediate));
      log.push(res.headersSent || res.statusCode);
    } catch (error) {
      log.push(error.code ?? error.message);
    }
  }
  // The last call was refused.
  if (!res.writableEnded) res.end(JSON.stringify(log));
}

for (const [version, express] of Object.entries(EXPRESS)) {
  for (const isCompressed of [false, true]) {
    const title = `${version}: random calls on res${isCompressed ? ', under compression' : ''}`;
    test(title, async (t) => {
      const ask = await twins(t, express, (app, move) => {
        if (isCompressed) app.use(compression({ level: 1 }));
        app.get('/', move(perform), (_req, res) => res.end(JSON.stringify(res.locals.log)));
      });
      const method = fc.constantFrom('GET', 'GET', 'GET', 'HEAD');
      const property = fc.asyncProperty(
        fc.array(step, { maxLength: 8 }),
        ending,
        method,
        async (steps, last, method) => {
          const query = encodeURIComponent(JSON.stringify([...steps, last]));
          await ask(`/?steps=${query}`, { method, headers: { 'accept-encoding': 'gzip' } });
        },
      );
      await fc.assert(property, { seed: SEED, numRuns: RUNS, examples: EXAMPLES });
    });
  }
}
