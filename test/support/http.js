'use strict';

const { spawn } = require('node:child_process');
const { once } = require('node:events');
const http = require('node:http');
const { createInterface } = require('node:readline');
// Under Wine, loading this is what makes `fetch` work.
require('./platform.js');

/** Serves an app on loopback until the test ends, and gives its URL. */
async function listen(t, app) {
  const server = http.createServer(app).listen(0, '127.0.0.1');
  t.after(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/** Runs a server script on a free port until the test ends, and gives the URL that it prints. */
async function startScript(t, file) {
  const env = { ...process.env, PORT: '0' };
  const child = spawn(process.execPath, [file], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  t.after(() => child.kill());
  for await (const line of createInterface(child.stdout)) {
    const url = /http:\/\/127\.0\.0\.1:\d+/.exec(line);
    if (url) return url[0];
  }
  throw new Error(`${file} printed no URL`);
}

const EXPRESS = { 'Express 4': require('express4'), 'Express 5': require('express') };

module.exports = { EXPRESS, listen, startScript };
