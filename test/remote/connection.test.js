'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const net = require('node:net');
const { pipeline } = require('node:stream');
const { test } = require('node:test');
const tls = require('node:tls');
const fc = require('fast-check');
const { Command } = require('ioredis');
const { encodeCommand } = require('../../lib/remote/command-writer.js');
const { readConnection } = require('../../lib/remote/connection-options.js');
const { certificate } = require('../support/certificate.js');
const { skip, startWorker } = require('../support/redis.js');
const { MODULE, settingFor } = require('./setting.js');

test('a command is encoded as ioredis encodes it', () => {
  const text = fc.string({ unit: fc.integer({ min: 0, max: 0xffff }).map(String.fromCharCode) });
  const argument = fc.oneof(fc.string(), text, fc.integer(), fc.uint8Array().map(Buffer.from));
  const agrees = (args) => {
    const command = new Command('evalsha', args);
    assert.deepEqual(encodeCommand(command.name, command.args), Buffer.from(command.toWritable()));
  };
  fc.assert(fc.property(fc.array(argument), agrees), { seed: 1, numRuns: 500 });
});

test('a Sentinel URL gives the options of ioredis', () => {
  const url = 'rediss+sentinel://app:a%2Fb@one:1,[::1],three/my%20set/4?sentinelPassword=c%40';
  assert.deepEqual(readConnection('it', url), {
    sentinels: [
      { host: 'one', port: 1 },
      { host: '::1', port: 26379 },
      { host: 'three', port: 26379 },
    ],
    name: 'my set',
    db: 4,
    username: 'app',
    password: 'a/b',
    sentinelPassword: 'c@',
    tls: {},
    sentinelTLS: {},
    enableTLSForSentinelMode: true,
  });
});

test('a malformed Sentinel URL is refused, and not shown', () => {
  for (const rest of [
    ':hunter2@host',
    ':hunter2@host/',
    ':hunter2@host,/name',
    ':hunter2@host:port/name',
    ':hunter2@host/name/db',
    ':hunter2@host/name?other=1',
    ':hunter2%@host/name',
    'hunter2/x@host/name',
    'hunter2/x#@host/name',
  ]) {
    assert.throws(
      () => readConnection('it', `redis+sentinel://${rest}`),
      ({ code, message }) => code === 'ERR_NEXUS_INVALID_ARGUMENT' && !message.includes('hunter2'),
      rest,
    );
  }
});

test('TLS works behind an endpoint that goes by the name asked for', { skip }, async (t) => {
  const [setting, { key, cert, file }] = await Promise.all([
    settingFor(t),
    certificate('DNS:localhost,DNS:tenant,IP:127.0.0.1'),
  ]);
  const names = new Set();
  const server = tls.createServer({ key, cert }, (peer) => {
    names.add(peer.servername);
    pipeline(peer, net.connect(setting.redis.port, '127.0.0.1'), peer, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  const { port } = server.address();
  const url = `rediss://localhost:${port}`;

  const env = { NODE_EXTRA_CA_CERTS: file };
  const worker = await startWorker(['--redis', url, ...MODULE], { env });
  t.after(() => worker.stop());
  assert.deepEqual([...names], ['localhost']);

  for (const [connection, name] of [
    [{ url, tls: { ca: cert } }, 'localhost'],
    [{ host: 'localhost', port, tls: { ca: cert } }, 'localhost'],
    [{ url, tls: { ca: cert, servername: 'tenant' } }, 'tenant'],
    [{ host: '127.0.0.1', port, tls: { ca: cert } }, false],
  ]) {
    names.clear();
    assert.equal(await setting.connect({ connection }).offload('tasks').square(3), 9);
    assert.deepEqual([...names], [name]);
  }

  await assert.rejects(setting.connect({ connection: url }).hash('md5', ''), {
    code: 'ERR_NEXUS_UNAVAILABLE',
    message: /refused the connection: self.signed certificate/,
  });
});
