'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { createGunzip } = require('node:zlib');
const compression = require('compression');
const express = require('express');
const Nexus = require('nexus-parallel');
const { connect, request, serve, until } = require('./support.js');

Nexus.configure({ threads: 1 });

const get = (path) => `GET ${path} HTTP/1.1\r\nHost: a\r\n\r\n`;
const isIdle = () => Nexus.stats().running === 0;
const ping = Nexus.route((_req, res) => res.send('pong'));

/** Waits until a count has stopped growing, and gives it. */
async function plateau(read) {
  let last;
  await until(async () => {
    last = read();
    await sleep(150);
    return last > 0 && last === read();
  });
  return last;
}

test('a stalled client stops its handler, and holds no worker', async (t) => {
  const written = Nexus.atomic();
  const url = await serve(t, express, (app) => {
    app.get('/ping', ping);
    app.get(
      '/',
      Nexus.route(async (_req, res) => {
        for (;;) {
          written.add(65_536);
          if (!res.write(Buffer.alloc(65_536))) await once(res, 'drain');
        }
      }),
    );
  });
  const socket = connect(t, url, get('/')).pause();
  const stalledAt = await plateau(() => written.value);
  // Nearly all of that is in the kernel's buffers.
  assert(stalledAt < 32 * 2 ** 20, `${stalledAt} bytes were written`);
  assert.equal((await request(`${url}/ping`)).text, 'pong');
  socket.resume();
  await until(() => written.value > stalledAt * 2);
  // The handler now waits for a drain that never comes. Its call ends all the same.
  socket.destroy();
  await until(isIdle);
});

test('a handler that reads slowly stops its client', async (t) => {
  const url = await serve(t, express, (app) => {
    app.post(
      '/',
      Nexus.route((req) => req.once('data', () => req.pause())),
    );
  });
  const socket = connect(
    t,
    url,
    `POST / HTTP/1.1\r\nHost: a\r\nContent-Length: ${2 ** 30}\r\n\r\n`,
  );
  let sent = 0;
  const pump = () => {
    do sent += 65_536;
    while (socket.write(Buffer.alloc(65_536)));
  };
  socket.on('drain', pump);
  pump();
  const stalledAt = await plateau(() => sent);
  assert(stalledAt < 32 * 2 ** 20, `${stalledAt} bytes were sent`);
  t.after(() => until(isIdle));
});

test('each server-sent event arrives before the next is made, even compressed', async (t) => {
  const received = Nexus.atomic();
  const url = await serve(t, express, (app) => {
    app.use(compression());
    app.get(
      '/',
      Nexus.route(async (_req, res) => {
        res.type('text/event-stream').flushHeaders();
        for (let n = 1; n <= 3; n++) {
          res.write(`data: ${n}\n\n`);
          res.flush();
          while (received.value < n) await sleep(1);
        }
        res.end();
      }),
    );
  });
  const [response] = await once(
    http.get(url, { headers: { 'accept-encoding': 'gzip' } }),
    'response',
  );
  for await (const event of response.pipe(createGunzip()))
    assert.equal(String(event), `data: ${received.add()}\n\n`);
  assert.equal(received.value, 3);
});

test('more open streams than calls may overlap on a worker leave room for others', async (t) => {
  const url = await serve(t, express, (app) => {
    app.get('/ping', ping);
    app.get(
      '/',
      Nexus.route((_req, res) => res.write('open')),
    );
  });
  const sockets = Array.from({ length: 300 }, () => connect(t, url, get('/')));
  await Promise.all(sockets.map((socket) => once(socket, 'data')));
  assert.equal((await request(`${url}/ping`)).text, 'pong');
  for (const socket of sockets) socket.destroy();
  await until(isIdle);
});

test('a client that leaves fires close and the signal, and cancels nothing', async (t) => {
  const events = [];
  const note = Nexus.onMain((event) => events.push(event));
  const double = Nexus.task((n) => n * 2);
  const url = await serve(t, express, (app) => {
    app.use(Nexus.middleware());
    app.post(
      '/',
      Nexus.route(async (req, res) => {
        req.on('aborted', () => note('aborted')).on('error', ({ code }) => note(code));
        res.locals.signal.addEventListener('abort', () => note('signal'));
        const closed = once(res, 'close');
        await note('started');
        // The signal fires even in a loop that never yields.
        while (!Nexus.current.signal.aborted);
        await closed;
        await note(`finished: ${res.writableFinished}, went on: ${await double(2)}`);
      }),
    );
  });
  const socket = connect(t, url, 'POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf');
  await until(() => events.length > 0);
  socket.destroy();
  await until(() => events.length === 5);
  assert.deepEqual(events.toSorted(), [
    'ECONNRESET',
    'aborted',
    'finished: false, went on: 4',
    'signal',
    'started',
  ]);
  await until(isIdle);
});

test('finish, close and the callback of end come once the real response is complete', async (t) => {
  const events = [];
  const note = Nexus.onMain((event) => events.push(event));
  const url = await serve(t, express, (app) => {
    app.get(
      '/',
      Nexus.route((req, res) => {
        res.end(Buffer.alloc(2 ** 25), () => note('callback'));
        res.on('finish', () => note('finish')).on('close', () => note('close'));
        req.on('close', () => note('request closed'));
        note('ended');
      }),
    );
  });
  const socket = connect(t, url, get('/')).pause();
  await plateau(() => events.length);
  assert.deepEqual(events, ['ended']);
  socket.resume();
  await until(() => events.length === 5);
  assert.deepEqual(events.toSorted(), ['callback', 'close', 'ended', 'finish', 'request closed']);
});

test('a body is read on after the answer, and after its client has left', async (t) => {
  const lengths = [];
  const note = Nexus.onMain((length) => lengths.push(length));
  const url = await serve(t, express, (app) => {
    app.post(
      '/',
      Nexus.route((req, res) => {
        let length = 0;
        req.on('data', (chunk) => (length += chunk.length)).on('end', () => note(length));
        res.sendStatus(202);
      }),
    );
  });
  const head = 'POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 4\r\n\r\n';
  const socket = connect(t, url, `${head}ab`);
  await once(socket, 'data');
  socket.write('cd');
  connect(t, url, `${head}abcd`).end();
  await until(() => lengths.length === 2);
  assert.deepEqual(lengths, [4, 4]);
  await until(isIdle);
});

test("a handler's own buffer is still its own once it is sent", async (t) => {
  const page = Buffer.alloc(300_000, 'a');
  const url = await serve(t, express, (app) => app.use(Nexus.route((_req, res) => res.send(page))));
  for (const _ of [1, 2]) assert(page.equals((await request(url)).bytes));
});

test('a body in a great many chunks arrives whole, with its trailers', async (t) => {
  const url = await serve(t, express, (app) => {
    const count = async (req, res) =>
      res.json([Buffer.concat(await req.toArray()).length, req.trailers]);
    app.post('/', Nexus.route(count));
  });
  const head = 'POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n';
  const socket = connect(t, url, `${head}${'1\r\na\r\n'.repeat(50_000)}0\r\nX-Sum: 7\r\n\r\n`);
  assert.match(String(await once(socket, 'data')), /\[50000,\{"x-sum":"7"\}\]$/);
});

test("no request gets another's bytes, on shared and pipelined connections", async (t) => {
  const url = await serve(t, express, (app) => {
    app.post(
      '/',
      Nexus.route((req, res) => req.pipe(res)),
    );
    app.get(
      '/:wait',
      Nexus.route(async (req, res) =>
        res.send(await sleep(+req.params.wait, `<${req.params.wait}>`)),
      ),
    );
  });
  const agent = new http.Agent({ keepAlive: true, maxSockets: 8 });
  t.after(() => agent.destroy());
  await Promise.all(
    Array.from({ length: 60 }, async (_, n) => {
      const body = Buffer.alloc(1 + n * n * 100, `${n},`);
      assert(body.equals((await request(url, { agent, body })).bytes), `request ${n}`);
    }),
  );
  let text = '';
  connect(t, url, [30, 0, 10].map((wait) => get(`/${wait}`)).join('')).on('data', (chunk) => {
    text += chunk;
  });
  await until(() => text.includes('<10>'));
  assert.deepEqual(text.match(/<\d+>/g), ['<30>', '<0>', '<10>']);
});
