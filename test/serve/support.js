'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');
const Nexus = require('nexus-parallel');
const { fixture } = require('../support/child.js');
const { PATIENCE } = require('../support/platform.js');
const { scratchFolder } = require('../support/scratch.js');

const APP = fixture('serve/app.js');
const LOCAL = { host: '127.0.0.1', port: 0, instances: 2, signals: false };

/** Serves a file on loopback until the test ends. */
async function start(t, file, options) {
  const server = await Nexus.serve(file, { ...LOCAL, ...options });
  t.after(() => server.close({ timeout: 0 }));
  return server;
}

/** Resolves when the headers have come. Without an agent, each request has its own connection. */
async function open({ port }, route = '/', { body, ...options } = {}) {
  const request = http.request({ host: LOCAL.host, port, path: route, agent: false, ...options });
  return (await once(request.end(body), 'response'))[0];
}

async function read(server, route, options) {
  const response = await open(server, route, options);
  assert.equal(response.statusCode, 200);
  return text(response);
}

const ask = async (server, route, options) => JSON.parse(await read(server, route, options));

/** Keeps requests going, on kept and on new connections. Stopping gives every answer and failure. */
function load(server) {
  const agent = new http.Agent({ keepAlive: true });
  const outcome = { answers: [], failures: [] };
  let isGoing = true;
  const clients = [agent, agent, agent, agent, false, false, false, false].map(async (agent) => {
    while (isGoing) {
      await ask(server, '/', { agent }).then(
        (answer) => outcome.answers.push(answer),
        (error) => outcome.failures.push(error),
      );
    }
  });
  return async () => {
    isGoing = false;
    await Promise.all(clients);
    agent.destroy();
    return outcome;
  };
}

/** Writes a module into a folder of its own. */
function moduleOf(code, name = 'app.js') {
  return path.join(scratchFolder({ [name]: code }), name);
}

/** The code of the fixture app, answering with a version. */
function release(version) {
  return `(module.exports = require(${JSON.stringify(APP)})).locals.version = ${version};`;
}

async function until(condition) {
  for (let tries = 0; !(await condition()); tries++) {
    assert(tries < 3000 * PATIENCE, `It never came true: ${condition}`);
    await sleep(10);
  }
}

function isAlive(pid) {
  try {
    process.kill(pid, 0);
    // In a container, there may be nothing that reaps an orphan.
    return process.platform !== 'linux' || !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`));
  } catch {
    return false;
  }
}

const pidsOf = async (server) => (await server.stats()).instances.map(({ pid }) => pid);

/** Silences the parent's reports, and gives a way to read them. */
function reports(t) {
  const { mock } = t.mock.method(console, 'error', () => {});
  return () => mock.calls.map((call) => call.arguments.join(' '));
}

module.exports = {
  APP,
  LOCAL,
  ask,
  isAlive,
  load,
  moduleOf,
  open,
  pidsOf,
  read,
  release,
  reports,
  start,
  until,
};
