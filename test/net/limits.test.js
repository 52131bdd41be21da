'use strict';

// Clients that are slow, greedy or gone.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { IO, Net } = require('nexus-parallel');
const { dial, get, readAll, request, serveHttp } = require('../support/net.js');
const { until } = require('../support/probes.js');
const { descriptorsOn, file, linuxOnly } = require('../support/streams.js');

const echo = async ({ request, response }) => response.send(await readAll(request));
const post = (header, body) => `POST / HTTP/1.1\r\nHost: a\r\n${header}\r\n\r\n${body}`;

/** A file of a gigabyte that takes no room. */
function hugeFile() {
  const name = file('');
  fs.truncateSync(name, 2 ** 30);
  return name;
}

test('options are checked', () => {
  for (const options of [
    { port: 1 },
    { maxHeaderSize: 1e9 },
    { headersTimeout: 0 },
    { maxBodySize: '1' },
  ]) {
    assert.throws(() => new Net.HTTP.Server(options), { code: 'ERR_NEXUS_INVALID_ARGUMENT' });
  }
});

test('headers that trickle in get 408, as does silence', async (t) => {
  const { port, errors } = serveHttp(t, echo, { headersTimeout: 100 });
  const slow = dial(t, port, 'GET / HTTP/1.1\r\nA: ');
  const drip = setInterval(() => slow.socket.write('a'), 10);
  t.after(() => clearInterval(drip));
  assert.match(await slow.closed, /^HTTP\/1.1 408 /);
  assert.match(await dial(t, port).closed, /^HTTP\/1.1 408 /);
  assert.equal(errors[0].code, 'ERR_NEXUS_TIMEOUT');
});

test('a body that stalls gets 408, but a slow answer is no timeout', async (t) => {
  const limits = { requestTimeout: 100, headersTimeout: 500, keepAliveTimeout: 50 };
  const { port } = serveHttp(t, async (connection) => echo(connection, await sleep(600)), limits);
  const [stalled, whole] = ['a', 'ab'].map((body) =>
    dial(t, port, post('Content-Length: 2', body)),
  );
  assert.match(await stalled.closed, /^HTTP\/1.1 408 /);
  // The idle timeout is what closes this one.
  assert.match(await whole.closed, /^HTTP\/1.1 200 .*\r\n\r\nab$/s);
});

test('every timeout can be off', async (t) => {
  const names = [
    'headersTimeout',
    'requestTimeout',
    'keepAliveTimeout',
    'writeTimeout',
    'maxBodySize',
  ];
  const { url } = serveHttp(t, echo, Object.fromEntries(names.map((name) => [name, Infinity])));
  assert.equal(await (await fetch(url, { method: 'PUT', body: 'a' })).text(), 'a');
});

test('a body beyond maxBodySize gets 413, declared or not', async (t) => {
  const { port, url, errors } = serveHttp(t, echo, { maxBodySize: 100_000 });
  const chunk = `${(50_000).toString(16)}\r\n${'a'.repeat(50_000)}\r\n`;
  const chunks = (count) =>
    post('Connection: close\r\nTransfer-Encoding: chunked', `${chunk.repeat(count)}0\r\n\r\n`);
  assert.match(await dial(t, port, chunks(2)).closed, /^HTTP\/1.1 200 /);
  assert.match(await dial(t, port, chunks(30)).closed, /^HTTP\/1.1 413 /);
  assert.equal((await fetch(url, { method: 'PUT', body: Buffer.alloc(5e6) })).status, 413);
  assert.deepEqual([...new Set(errors.map(({ code }) => code))], ['ERR_NEXUS_TOO_LARGE']);
});

test('a body that is cut short is an error, in either framing', async (t) => {
  const { port, errors } = serveHttp(t, echo);
  for (const bytes of [
    post('Content-Length: 9', 'abc'),
    post('Transfer-Encoding: chunked', '1\r\na\r\n'),
  ]) {
    dial(t, port, bytes).socket.end();
  }
  await until(() => errors.length === 2);
  assert.deepEqual(
    errors.map(({ code }) => code),
    Array(2).fill('ERR_NEXUS_DISCONNECTED'),
  );
});

test('clients beyond maxConnections wait for a seat', async (t) => {
  const { port } = serveHttp(t, echo, { maxConnections: 2 });
  const seated = [dial(t, port, request()), dial(t, port, request())];
  await until(() => seated.every(({ text }) => text));
  const third = dial(t, port, request());
  await sleep(100);
  assert.equal(third.text, '');
  seated[0].socket.destroy();
  await until(() => third.text.startsWith('HTTP/1.1 200'));
});

test('a client that leaves is noticed while nothing is written', async (t) => {
  const heard = [];
  const responses = [];
  const { port } = serveHttp(t, (connection) => {
    responses.push(connection.response);
    connection.response.on('error', ({ code }) => heard.push(code));
    connection.on('close', () => heard.push('close'));
  });
  for (const [index, leave] of ['destroy', 'resetAndDestroy'].entries()) {
    const { socket } = dial(t, port, request());
    await until(() => responses[index]);
    socket[leave]();
    await until(() => heard.length > 0);
    assert.deepEqual(heard.splice(0), ['ERR_NEXUS_DISCONNECTED', 'close']);
  }
  responses[0].status(200).send('to nobody');
  await assert.rejects(responses[1].write('a'), { code: 'ERR_NEXUS_DISCONNECTED' });
  await responses[1].close();
});

test(
  'a client that stops reading holds its source back, hurts no other, and is cut',
  linuxOnly,
  async (t) => {
    const name = hugeFile();
    let [read, outcome] = [0];
    const listener = async ({ request, response }) => {
      if (request.url === '/small') return response.send('small');
      const stream = new IO.ReadableStream(new IO.FilePushDevice(name));
      stream.on('progress', ({ done }) => {
        read = done;
      });
      outcome = await stream.pipe(response).catch((error) => error);
    };
    const { port, url } = serveHttp(t, listener, { writeTimeout: 500 });
    dial(t, port, request()).socket.pause();
    await until(() => read > 0);
    assert.equal(String((await get(`${url}/small`)).body), 'small');
    await until(() => outcome);
    assert.equal(outcome.code, 'ERR_NEXUS_TIMEOUT');
    assert(read < 50e6, `${read} bytes were read`);
    assert.equal(descriptorsOn(name), 0);
  },
);

test(
  'files are given back when their clients leave, with no close() and no catch',
  linuxOnly,
  async (t) => {
    const name = hugeFile();
    const { port } = serveHttp(t, ({ request, response }) => {
      const stream = new IO.ReadableStream(new IO.FilePushDevice(name));
      if (request.url === '/1') stream.on('data', () => {});
      stream.pipe(new IO.WritableStream(response));
      stream.resume();
    });
    const clients = Array.from({ length: 20 }, async (_, n) => {
      const { socket } = dial(t, port, request(`/${n % 2}`));
      await new Promise((resolve) => socket.once('data', resolve));
      socket.destroy();
    });
    await Promise.all(clients);
    await until(() => descriptorsOn(name) === 0);
  },
);

test('writes that nobody awaits cannot fill the memory', async (t) => {
  let outcomes;
  const { port } = serveHttp(t, async ({ response }) => {
    const chunk = Buffer.alloc(2 ** 24);
    outcomes = await Promise.allSettled(Array.from({ length: 20 }, () => response.write(chunk)));
  });
  dial(t, port, request()).socket.pause();
  await until(() => outcomes);
  assert.equal(outcomes.at(-1).reason.code, 'ERR_NEXUS_OVERLOADED');
});
