'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const Nexus = require('nexus-parallel');
const { ROOT, output, program } = require('../support/child.js');
const { listen } = require('../support/http.js');
const { scratchFolder } = require('../support/scratch.js');
const { APP, LOCAL, isAlive, moduleOf, read, start } = require('./support.js');

const LISTENER = "(request, response) => response.end('hello')";
const SERVER = `require('node:http').createServer(${LISTENER})`;
const ONE = { instances: 1 };

for (const [kind, code, name] of [
  ['a request listener', `module.exports = ${LISTENER}`],
  ['an http.Server', `module.exports = ${SERVER}`],
  ['a promise', `module.exports = Promise.resolve(${LISTENER})`],
  ['an export named app', `exports.app = ${LISTENER}`],
  ['an ES module that awaits', `await 0; export default ${LISTENER}`, 'app #1.mjs'],
  [
    'an Express 4 app that exports nothing and listens on PORT',
    `require(${JSON.stringify(require.resolve('express4'))})()
      .get('/', ${LISTENER}).listen(process.env.PORT, '127.0.0.1')`,
  ],
]) {
  test(`it serves ${kind}`, async (t) => {
    assert.equal(await read(await start(t, pathToFileURL(moduleOf(code, name)), ONE)), 'hello');
  });
}

test("the app's own server keeps its upgrade listener, and knows its address", async (t) => {
  const code = `
    let port;
    const server = ${SERVER}.listen(process.env.PORT, '127.0.0.1', () => ({ port } = server.address()));
    server.on('upgrade', (request, socket) =>
      socket.end('HTTP/1.1 101 OK\\r\\nConnection: Upgrade\\r\\nUpgrade: ' + port + '\\r\\n\\r\\n'));`;
  const { host, port } = await start(t, moduleOf(code), ONE);
  const headers = { connection: 'upgrade', upgrade: 'test' };
  const [response, socket] = await once(http.get({ host, port, headers }), 'upgrade');
  socket.destroy();
  assert.equal(response.headers.upgrade, String(port));
});

for (const [kind, code, expected, name] of [
  [
    'throws',
    "throw Object.assign(new RangeError('no key'), { code: 'E_KEY' })",
    { name: 'RangeError', message: 'no key', code: 'E_KEY', stack: /app\.js:1/ },
  ],
  [
    'throws an error that holds a socket',
    "throw Object.assign(new Error('no db'), { socket: new (require('node:net').Socket)() })",
    { message: 'no db', stack: /app\.js:1/ },
  ],
  ['has a syntax error', '\nconst = 1', { name: 'SyntaxError', stack: /app\.js:2/ }],
  [
    'is ES with a syntax error',
    '\nconst = 1',
    { name: 'SyntaxError', stack: /app\.mjs:2/ },
    'app.mjs',
  ],
  ['lacks a module', "require('./gone')", { code: 'MODULE_NOT_FOUND', message: /'\.\/gone'/ }],
  [
    'leaves a rejection unhandled',
    `Promise.reject(new Error('late')); module.exports = ${LISTENER}`,
    { message: 'late' },
  ],
  ['exits', 'process.exit(7)', { code: 'ERR_NEXUS_WORKER_EXIT', message: /code 7/ }],
  ['exports no app', '', { code: 'ERR_NEXUS_INVALID_ARGUMENT', message: /module\.exports = app/ }],
  [
    'serves itself',
    `module.exports = require(${JSON.stringify(require.resolve('nexus-parallel'))})
      .serve(__filename, ${JSON.stringify(LOCAL)})`,
    { code: 'ERR_NEXUS_INVALID_STATE', message: /require\.main === module/ },
  ],
]) {
  test(`it rejects if the app ${kind}`, async () => {
    await assert.rejects(Nexus.serve(moduleOf(code, name), { ...LOCAL, ...ONE }), expected);
  });
}

test('it rejects if the app does not load in time', async () => {
  const serving = Nexus.serve(moduleOf('for (;;);'), { ...LOCAL, ...ONE, startTimeout: 200 });
  await assert.rejects(serving, { code: 'ERR_NEXUS_TIMEOUT', message: /startTimeout/ });
});

test('if one instance fails to load, none is left', async () => {
  const file = moduleOf(`
    const fs = require('node:fs');
    const note = __filename + '.pid';
    if (process.env.NEXUS_INSTANCE === '0') fs.writeFileSync(note, String(process.pid));
    else {
      while (!fs.statSync(note, { throwIfNoEntry: false })?.size);
      throw new Error('the second');
    }
    module.exports = ${LISTENER}`);
  await assert.rejects(Nexus.serve(file, LOCAL), { message: 'the second' });
  assert(!isAlive(Number(fs.readFileSync(`${file}.pid`))));
});

test('it rejects if the port is in use', async (t) => {
  const { port } = new URL(await listen(t, () => {}));
  await assert.rejects(Nexus.serve(APP, { ...LOCAL, port }), { code: 'EADDRINUSE' });
});

test('a bad argument is named', async () => {
  const code = 'ERR_NEXUS_INVALID_ARGUMENT';
  await assert.rejects(
    Nexus.serve(() => {}, LOCAL),
    { code, message: /path of the app's file/ },
  );
  for (const [key, value] of [
    ['port', 65536],
    ['port', 'http'],
    ['host', 1],
    ['instances', 0],
    ['instances', 1025],
    ['startTimeout', -1],
    ['drainTimeout', '1s'],
    ['signals', 'no'],
    ['workers', 2],
  ]) {
    await assert.rejects(Nexus.serve(APP, { ...LOCAL, [key]: value }), {
      code,
      message: RegExp(key),
    });
  }
});

test("instances get Node's flags but not its script, and the parent exits after close", async () => {
  const file = moduleOf('module.exports = (request, response) => response.end(typeof gc)');
  const main = async (Nexus) => {
    const server = await Nexus.serve(process.env.APP, { host: '127.0.0.1', port: 0, instances: 1 });
    console.log(await (await fetch(`http://127.0.0.1:${server.port}`)).text());
    await server.close();
    console.log(process.listenerCount('SIGTERM'));
  };
  const printed = await output(process.execPath, ['--expose-gc', ...program(main)], {
    env: { APP: file },
  });
  assert.equal(printed, 'function\n0');
});

test('an app that listens by itself is the entry file, which tasks never run again', async (t) => {
  const folder = scratchFolder({
    'app.js': `const Nexus = require(${JSON.stringify(require.resolve('nexus-parallel'))});
      const helper = Nexus.offload(require.resolve('./helper.js'));
      require('node:http')
        .createServer(async (req, res) => res.end(await helper.greet().catch(String)))
        .listen(process.env.PORT, '127.0.0.1');`,
    'helper.js': "require('./app.js'); exports.greet = () => 'hello';",
  });
  const server = await start(t, path.join(folder, 'app.js'), ONE);
  assert.match(await read(server), /app\.js, which is the app's entry file/);
});

test('under tsx, an ES module in TypeScript is served by either of its names', async () => {
  const folder = scratchFolder({
    'package.json': '{ "type": "module" }',
    'app.ts': `const text: string = await Promise.resolve(import.meta.resolve('node:fs'));
      export default (request, response) => response.end(text);`,
  });
  const main = async (Nexus) => {
    for (const file of process.argv.slice(1)) {
      const server = await Nexus.serve(file, { host: '127.0.0.1', port: 0, instances: 1 });
      console.log(await (await fetch(`http://127.0.0.1:${server.port}`)).text());
      await server.close();
    }
  };
  const tsx = require.resolve('tsx', { paths: [path.join(ROOT, 'test', 'toolchains')] });
  const files = ['app.ts', 'app.js'].map((name) => path.join(folder, name));
  const args = ['--import', pathToFileURL(tsx).href, ...program(main), ...files];
  assert.equal(await output(process.execPath, args), 'node:fs\nnode:fs');
});
