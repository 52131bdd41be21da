'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { listen } = require('../support/http.js');
const { ask, load, moduleOf, reports, start, until } = require('./support.js');

const NO_HOST = { host: undefined, instances: 1 };
const PRELUDE = `const http = require('node:http');
  const { PORT } = process.env;
  const app = (request, response) => response.end(JSON.stringify(process.pid));
  const server = http.createServer(app);`;
const appThat = (code) => moduleOf(`${PRELUDE}\n${code}`);

/** Linux and Windows answer on all of 127.0.0.0/8, so a second loopback address stands for the outside. */
const OTHER = '127.0.0.2';
const skip = process.platform === 'darwin' && `needs ${OTHER}`;

async function isOpen({ port }, host) {
  const socket = net.connect(port, host);
  const connected = once(socket, 'connect').then(
    () => true,
    () => false,
  );
  return connected.finally(() => socket.destroy());
}

for (const [kind, code] of [
  ['as an argument', `server.listen(PORT, '127.0.0.1', 100, () => {})`],
  ['as an option', `server.listen({ port: PORT, host: '127.0.0.1', exclusive: true })`],
  ['after it has loaded', `setTimeout(() => server.listen(PORT, '127.0.0.1'), 50)`],
  [
    'after it has exported itself',
    `module.exports = app; setTimeout(() => server.listen(PORT, '127.0.0.1'), 50)`,
  ],
  [
    'only as the main module',
    `module.exports = app; if (require.main === module) server.listen(PORT, '127.0.0.1')`,
  ],
  [
    'only as the main module, by a default',
    `const host = process.env.NO_SUCH_HOST || '127.0.0.1'; module.exports = app;
    const main = () => server.listen({ port: 80, host }); if (!module.parent) main()`,
  ],
  ['for its export, on another port', `module.exports = app; server.listen(0, '127.0.0.1')`],
  ['for its exported server, on another port', `module.exports = server.listen(0, '127.0.0.1')`],
]) {
  test(`an app that asks for loopback ${kind} gets only that`, { skip }, async (t) => {
    const reported = reports(t);
    const server = await start(t, appThat(code), NO_HOST);
    assert.deepEqual([server.host, await isOpen(server, OTHER)], ['127.0.0.1', false]);
    assert(await ask(server));
    assert.deepEqual(reported(), []);
  });
}

test('the port is not exposed while the app loads', { skip }, async (t) => {
  const file = appThat(`
    require('node:net').connect(PORT, '${OTHER}').on('error', () => server.listen(PORT, 'localhost'));`);
  const { host } = await start(t, file, { ...NO_HOST, instances: 2 });
  assert.match(host, /^(127\.0\.0\.1|::1)$/);
});

for (const [kind, code] of [
  ['names no host', 'server.listen(PORT)'],
  [
    'has an export, and something else on loopback',
    `module.exports = app; http.createServer().listen(0, '127.0.0.1');
    process.on('beforeExit', () => process.exit(1))`,
  ],
]) {
  test(`an app that ${kind} is served on all addresses`, { skip }, async (t) => {
    const server = await start(t, appThat(code), NO_HOST);
    assert(await ask(server, '/', { host: OTHER }));
  });
}

test('an export that asks for loopback long after loading is never exposed', {
  skip,
}, async (t) => {
  const file = appThat(`module.exports = app;
    setTimeout(() => server.listen(PORT, '127.0.0.1'), 600_000);`);
  const server = await start(t, file, NO_HOST);
  assert.deepEqual([server.host, await isOpen(server, OTHER)], ['127.0.0.1', false]);
});

test('an export whose host cannot be read is served on loopback', { skip }, async (t) => {
  const file = appThat(`module.exports = app; console.error = () => {};
    if (require.main === module) server.listen(PORT, require('./settings.js').host)`);
  assert.equal((await start(t, file, NO_HOST)).host, '127.0.0.1');
});

test('an explicit host wins', { skip }, async (t) => {
  const file = appThat(`server.listen(PORT, '127.0.0.1')`);
  const server = await start(t, file, { host: OTHER, instances: 1 });
  assert(await ask(server, '/', { host: OTHER }));
  assert(!(await isOpen(server, '127.0.0.1')));
});

test('two servers on two addresses each get their own connections', { skip }, async (t) => {
  const file = appThat(`server.listen(PORT, '127.0.0.1', () =>
    http.createServer((request, response) => response.end('"second"')).listen(PORT, '${OTHER}'))`);
  const server = await start(t, file, NO_HOST);
  await until(async () => (await ask(server, '/', { host: OTHER }).catch(String)) === 'second');
  assert.equal(typeof (await ask(server)), 'number');
});

test('a port in use is refused, even if the app would go on without it', async (t) => {
  const { port } = new URL(await listen(t, () => {}));
  const file = appThat(`server.listen(PORT, '127.0.0.1').on('error', () => {})`);
  await assert.rejects(Nexus.serve(file, { port, instances: 1, signals: false }), {
    code: 'EADDRINUSE',
    syscall: 'listen',
  });
});

test('a reload narrows the port to loopback, and never widens it', { skip }, async (t) => {
  const reported = reports(t);
  const file = appThat('server.listen(PORT)');
  const server = await start(t, file, NO_HOST);
  const deploy = (code) => {
    fs.writeFileSync(file, `${PRELUDE}\n${code}`);
    return server.reload();
  };

  const broken = `server.listen(PORT, '127.0.0.1', () => { throw new Error('bad release') })`;
  await assert.rejects(deploy(broken), /bad release/);
  assert(await isOpen(server, OTHER));

  // Under load, the old instance holds the wide socket too.
  const stop = load(server);
  await deploy(`server.listen(PORT, '127.0.0.1')`);
  await stop();
  assert.deepEqual([server.host, await isOpen(server, OTHER)], ['127.0.0.1', false]);

  await deploy('server.listen(PORT)');
  assert(!(await isOpen(server, OTHER)));
  assert(await ask(server));
  assert.match(reported().join('\n'), /now asks for 127\.0\.0\.1.*\n.*stays on 127\.0\.0\.1/);
});

test('an export that asks for loopback while it serves loses the rest', { skip }, async (t) => {
  reports(t);
  const file = appThat(`module.exports = server;
    server.once('request', () => server.listen(PORT, '127.0.0.1'));`);
  const server = await start(t, file, NO_HOST);
  await ask(server);
  await until(() => server.host === '127.0.0.1');
  assert(!(await isOpen(server, OTHER)));
  assert(await ask(server));
});
