'use strict';

// The host that an app would ask for, as read from files whose `listen` has not run.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { realpathSync } = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { Worker } = require('node:worker_threads');
const { scratchFolder } = require('../support/scratch.js');

const LOOPBACK = '127.0.0.1';
const APP = `const http = require('node:http');
  const { PORT } = process.env;
  const app = Object.assign(() => {}, { listen() {} });
  module.exports = app;`;
const guarded = (code) => `${APP} if (require.main === module) { ${code} }`;
const later = (code) => `${APP} new Promise(() => {}).then(() => { ${code} });`;
const CONFIG = `module.exports = { port: 4000, web: { host: '${LOOPBACK}' }, get: () => '' }`;

/** By name: the host, the entry file, and any other files. */
const CASES = {
  literal: [LOOPBACK, later(`app.listen(PORT, '${LOOPBACK}', () => {})`)],
  'another port': [LOOPBACK, later(`http.createServer(app).listen(80, '${LOOPBACK}')`)],
  'an exported server': [
    LOOPBACK,
    `${APP} const server = http.createServer(app); module.exports.server = server;
    const start = () => server.listen(app.get('port'), '${LOOPBACK}')`,
  ],
  default: [
    'localhost',
    guarded(`const { NO_HOST = 'localhost' } = process.env; app.listen(PORT, NO_HOST)`),
  ],
  condition: [
    LOOPBACK,
    guarded(`app.listen(PORT, process.env.MODE === 'live' ? '::' : '${LOOPBACK}')`),
  ],
  branch: ['all', guarded(`if (!process.env.MODE) app.listen(PORT, '::1'); else app.listen(PORT)`)],
  options: [
    LOOPBACK,
    guarded(`const at = { host: '${LOOPBACK}' }; app.listen({ ...at, port: +PORT })`),
  ],
  module: [
    LOOPBACK,
    `const config = require('./config.cjs'); ${guarded('app.listen(config.port, config.web.host)')}`,
    { 'config.cjs': CONFIG },
  ],
  'another file': [
    LOOPBACK,
    `${APP} require('./boot.cjs')(app)`,
    {
      'boot.cjs': `module.exports = (x) => () => x.listen(Number(process.env.PORT), '${LOOPBACK}')`,
    },
  ],
  'imports.mjs': [
    LOOPBACK,
    `import { web } from './settings.mjs'; import config from './config.cjs';
    export default function app() {}
    if (import.meta.main) app.listen(config.port, web.host);`,
    { 'config.cjs': CONFIG, 'settings.mjs': `export const web = { host: '${LOOPBACK}' }` },
  ],
  callback: ['all', guarded('function done() {} app.listen(PORT, done)')],
  'a call as the callback': ['all', guarded(`app.listen(PORT, console.log('http://localhost'))`)],
  wildcard: ['all', guarded(`app.listen(PORT, process.env.NO_HOST ?? '0.0.0.0')`)],
  'another server': ['all', later(`http.createServer().listen(9100, '${LOOPBACK}')`)],
  'another server too': [
    'all',
    guarded(`app.listen(PORT); http.createServer().listen(9100, '::1')`),
  ],
  'a helper': ['all', `${APP} const open = (server, port, host) => server.listen(port, host)`],
  'a call that was passed over': ['all', `${APP} if (Date.now() < 0) app.listen(PORT, '::1')`],
  'a call for the host': ['unknown', later(`app.listen(PORT, settings.get('host'))`)],
  'changed options': [
    'unknown',
    guarded('const at = { port: PORT }; at.host = pick(); app.listen(at)'),
  ],
  'either of two': [
    'unknown',
    guarded(`if (isLive()) app.listen(PORT); else app.listen(PORT, '::1')`),
  ],
};

/** Runs in a thread of its own, which has loaded no other app. */
async function readHost({ workerData: { reader, entry }, parentPort }) {
  const { default: app } = await import(require('node:url').pathToFileURL(entry));
  const { UNKNOWN, plannedHost } = require(reader);
  const { host = 'all' } = await plannedHost(entry, app, 4000);
  parentPort.postMessage(host === UNKNOWN ? 'unknown' : host);
}

for (const [name, [expected, code, others]] of Object.entries(CASES)) {
  test(`the planned host: ${name}`, async () => {
    const file = name.endsWith('.mjs') ? 'app.mjs' : 'app.cjs';
    const entry = realpathSync(path.join(scratchFolder({ [file]: code, ...others }), file));
    const worker = new Worker(`(${readHost})(require('node:worker_threads'))`, {
      eval: true,
      env: { PORT: '4000', MODE: 'test' },
      workerData: { reader: require.resolve('../../lib/serve/child/planned-host.js'), entry },
    });
    assert.deepEqual(await once(worker, 'message'), [expected]);
  });
}
