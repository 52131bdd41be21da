'use strict';

const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const https = require('node:https');
const path = require('node:path');
const { certificate } = require('../support/certificate.js');
const { ROOT, execute } = require('../support/child.js');
const { FETCH_ENV } = require('../support/platform.js');
const { scratchFolder } = require('../support/scratch.js');

const BIN = path.join(ROOT, 'lib', 'cli', 'main.js');

/** A folder of files, with a cache of its own and ways to run the command there. */
function project(files, env) {
  const folder = scratchFolder(files);
  const at = (name) => path.join(folder, name);
  const options = { cwd: folder, env: { NEXUS_CACHE_DIR: at('cache'), ...FETCH_ENV, ...env } };
  const run = (...args) => execute(process.execPath, [BIN, ...args], options);
  return {
    at,
    run,
    lock: (name = 'nexus-lock.json') => JSON.parse(fs.readFileSync(at(name), 'utf8')),
    dropCache: () => fs.rmSync(at('cache'), { recursive: true }),
    /** The lines of a run that has to succeed without a warning. */
    async lines(...args) {
      const { code, stdout, stderr } = await run(...args);
      if (code !== 0 || stderr) throw new Error(`Exit code ${code}\n${stdout}\n${stderr}`);
      return stdout.trimEnd().split('\n');
    },
  };
}

/** A server on loopback for one test. A route is a module's text, or a function of the response. */
async function host(t, routes, tls) {
  const requests = [];
  const server = tls ? https.createServer(tls) : http.createServer();
  server.on('request', ({ url }, response) => {
    requests.push(url);
    const route = routes[url];
    if (typeof route === 'function') route(response);
    else response.writeHead(route === undefined ? 404 : 200).end(route);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { requests, origin: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}` };
}

const redirect = (location) => (response) => response.writeHead(302, { location }).end();

module.exports = { BIN, certificate, host, project, redirect };
