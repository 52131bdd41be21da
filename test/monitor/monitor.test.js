'use strict';

const assert = require('node:assert/strict');
const { pbkdf2Sync } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const { Session } = require('node:inspector/promises');
const net = require('node:net');
const { test } = require('node:test');
const { setImmediate: nextTurn, setTimeout: sleep } = require('node:timers/promises');
const Nexus = require('nexus-parallel');
const { EXPRESS, listen } = require('../support/http.js');
const { until } = require('../support/probes.js');

const THRESHOLD = 100;
const LONG = 150;

function spin(milliseconds) {
  for (const end = Date.now() + milliseconds; Date.now() <= end; );
}

/** Starts a monitor. `during` gives the blocks of the requests that a function makes. */
async function watch(t) {
  const monitor = Nexus.monitor({ threshold: THRESHOLD, stuckAfter: Infinity });
  t.after(() => monitor.stop());
  const blocks = [];
  monitor.on('block', (block) => blocks.push(block));
  async function during(action) {
    await sleep(5);
    blocks.length = 0;
    await action();
    await sleep(5);
    return blocks.filter(({ route }) => route !== null);
  }
  return { blocks, during, monitor };
}

const get = (url, options) => fetch(url, options).then((response) => response.text());
const ownFrames = ({ stack }) =>
  stack.filter(({ file }) => file === __filename).map((frame) => frame.function);
const routesOf = (blocks) => blocks.map(({ route }) => route);

for (const [name, express] of Object.entries(EXPRESS)) {
  test(`${name}: the request that blocks is blamed, wherever it does so`, async (t) => {
    const { during } = await watch(t);
    const block = (response) => {
      spin(LONG);
      response.end();
    };
    const waiting = [];
    const shop = express.Router();
    shop.get('/sync/:id', (_request, response) => block(response));
    shop.get('/await/:id', async (_request, response) => {
      await sleep(5);
      block(response);
    });
    shop.get('/callback/:id', (_request, response) =>
      fs.stat(__filename, () => setTimeout(block, 1, response)),
    );
    shop.post('/body/:id', express.text({ limit: '1mb' }), (_request, response) => block(response));
    shop.get('/waits', (_request, response) => waiting.push(response));
    const url = await listen(t, express().use('/shops/:shop', shop));
    // The body parser loads its character sets on first use, which is a block of its own.
    await get(`${url}/shops/7/body/8`, { method: 'POST', body: 'a' });
    const waiter = get(`${url}/shops/7/waits`);
    await until(() => waiting.length === 1);

    for (const route of ['GET sync', 'GET await', 'GET callback', 'POST body']) {
      const [method, path] = route.split(' ');
      const body = method === 'POST' ? 'a'.repeat(500_000) : undefined;
      const blocks = await during(() => get(`${url}/shops/7/${path}/8?key=9`, { method, body }));
      assert.deepEqual(routesOf(blocks), [`${method} /shops/:shop/${path}/:id`]);
      assert(blocks[0].duration >= LONG - 20, `${blocks[0].duration} ms`);
      assert.deepEqual(ownFrames(blocks[0]).slice(0, 2), ['spin', 'block']);
    }
    waiting[0].end();
    await waiter;
  });
}

test('what counts as one block', async (t) => {
  const { blocks: all, during } = await watch(t);
  const app = EXPRESS['Express 5']();
  const url = await listen(t, app);

  await t.test('awaits that never reach the event loop add up', async () => {
    app.get('/awaits', async (_request, response) => {
      for (let count = 0; count < 15; count++) await spin(10);
      response.end();
    });
    assert.deepEqual(routesOf(await during(() => get(`${url}/awaits`))), ['GET /awaits']);
  });

  await t.test('work that yields to the event loop does not', async () => {
    app.get('/yields', async (_request, response) => {
      for (let count = 0; count < 30; count++) await nextTurn(spin(5));
      response.end();
    });
    assert.deepEqual(await during(() => get(`${url}/yields`)), []);
  });

  await t.test('requests that resume back to back are each charged their own time', async () => {
    const gate = new EventTarget();
    let arrived = 0;
    for (const [path, time] of Object.entries({ '/before': 1, '/heavy': LONG, '/after': 1 })) {
      app.get(path, async (_request, response) => {
        const opened = once(gate, 'open');
        if (++arrived === 3) setTimeout(() => gate.dispatchEvent(new Event('open')));
        await opened;
        spin(time);
        response.end();
      });
    }
    const blocks = await during(() =>
      Promise.all(['/before', '/heavy', '/after'].map((path) => get(url + path))),
    );
    assert.deepEqual(routesOf(blocks), ['GET /heavy']);
  });

  await t.test('work that a request leaves behind is still its own', async () => {
    let done;
    app.get('/later/:id', (_request, response) => {
      response.end();
      done = sleep(20).then(() => spin(LONG));
    });
    assert.deepEqual(routesOf(await during(() => get(`${url}/later/1`).then(() => done))), [
      'GET /later/:id',
    ]);
  });

  await t.test('a connection and an interval are not the request’s that made them', async (t) => {
    const echo = net.createServer((socket) => socket.pipe(socket)).listen(0, '127.0.0.1');
    t.after(() => echo.close());
    await once(echo, 'listening');
    let socket;
    let job = () => {};
    app.get('/opens', (_request, response) => {
      const interval = setInterval(() => job(interval), 5);
      socket = net.connect(echo.address().port, '127.0.0.1', () => response.end());
    });
    await get(`${url}/opens`);
    const blocks = await during(async () => {
      await once(
        socket
          .on('data', function onData() {
            spin(LONG);
          })
          .end('a'),
        'close',
      );
      // On Windows the loop may not have polled yet, and the two would then be one block.
      await sleep(20);
      await new Promise((resolve) => {
        job = (interval) => resolve(clearInterval(interval), spin(LONG));
      });
    });
    assert.deepEqual(blocks, []);
    const outside = all.flatMap(ownFrames);
    assert(outside.includes('onData') && outside.includes('job'), outside.join());
  });
});

test('a native call is found', async (t) => {
  const rows = Array.from({ length: 300_000 }, (_, index) => ({ index, share: index / 7 }));
  const { during } = await watch(t);
  const app = EXPRESS['Express 5']();
  app.get('/derive', function derive(_request, response) {
    response.end(pbkdf2Sync('secret', 'salt', 600_000, 32, 'sha512'));
  });
  app.get('/serialise', function serialise(_request, response) {
    response.end(String(JSON.stringify([rows, rows, rows, rows]).length));
  });
  const url = await listen(t, app);
  for (const name of ['derive', 'serialise']) {
    const [block] = await during(() => get(`${url}/${name}`));
    assert.equal(block.route, `GET /${name}`);
    const frame = block.stack.find(({ file }) => file === __filename);
    assert.equal(frame.function, name);
    assert.match(
      fs.readFileSync(__filename, 'utf8').split('\n')[frame.line - 1],
      /pbkdf2Sync|JSON/,
    );
  }
});

test('an idle loop is no block, though signals make libuv forget that it slept', async (t) => {
  const { blocks } = await watch(t);
  const session = new Session();
  session.connect();
  t.after(() => session.disconnect());
  await session.post('Profiler.enable');
  await session.post('Profiler.start');
  await sleep(20);
  blocks.length = 0;
  await sleep(800);
  assert(blocks.length < 2, JSON.stringify(blocks));
});

test('stop reports the block that it ends, and nothing after it', async (t) => {
  const { blocks, monitor } = await watch(t);
  spin(LONG);
  monitor.stop();
  assert.deepEqual(routesOf(blocks), [null]);
  await sleep(1);
  spin(LONG);
  await sleep(10);
  assert.equal(blocks.length, 1);
});

test('bad options are refused by name', () => {
  for (const [options, message] of [
    [{ threshold: 0 }, /threshold must be/],
    [{ threshold: '50' }, /threshold must be/],
    [{ threshold: Infinity }, /threshold must be/],
    [{ stuckAfter: -1 }, /stuckAfter must be/],
    [{ treshold: 5 }, /no option "treshold"/],
  ]) {
    assert.throws(() => Nexus.monitor(options), { code: 'ERR_NEXUS_INVALID_ARGUMENT', message });
  }
});
