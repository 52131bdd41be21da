'use strict';

// The oracle of these tests is the same app with its handlers inline.

const assert = require('node:assert/strict');
const http = require('node:http');
const net = require('node:net');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const Nexus = require('nexus-parallel');
const { listen } = require('../support/http.js');
const { PATIENCE } = require('../support/platform.js');

const fixture = (name) => path.join(__dirname, 'fixtures', name);

/**
 * Makes a request, and gives all that the client saw but the date.
 * @param {string} url
 * @param {http.RequestOptions & { body?: string | Buffer | (string | Buffer)[] }} [options]
 *   A body that is a list is sent in chunks, with a pause after each.
 */
function request(url, { body, ...options } = {}) {
  return new Promise((resolve) => {
    const interim = [];
    const method = body === undefined ? 'GET' : 'POST';
    const outgoing = http.request(url, { method, agent: false, ...options }, async (response) => {
      const chunks = [];
      try {
        for await (const chunk of response) chunks.push(chunk);
      } catch {
        return resolve({ isCut: true });
      }
      const { statusCode: status, statusMessage: message, rawHeaders, trailers } = response;
      const { date, ...headers } = response.headers;
      const bytes = Buffer.concat(chunks);
      const names = rawHeaders.filter((_, index) => index % 2 === 0);
      resolve({ status, message, names, headers, trailers, interim, bytes, text: String(bytes) });
    });
    outgoing.on('information', ({ statusCode, headers }) => interim.push([statusCode, headers]));
    outgoing.on('error', () => resolve({ isCut: true }));
    if (!Array.isArray(body)) return outgoing.end(body);
    (async () => {
      for (const chunk of body) await sleep(5, outgoing.write(chunk));
      outgoing.end();
    })();
  });
}

/** Answers with what an error handler on the main thread can see of an error. */
function showError(error, _req, res, next) {
  if (res.headersSent) return next(error);
  const { name, message, code } = Object(error);
  res.status(error.status ?? 500).json({ name, message: message ?? error, code });
}

/** Serves an app whose errors show in its answers. */
function serve(t, express, build) {
  const app = express();
  app.set('env', 'test');
  build(app);
  app.use(showError);
  return listen(t, app);
}

/**
 * Serves an app twice: `build` gets a `move` that changes nothing, and then `Nexus.route`.
 * @returns A function that makes a request of both, checks that they agree, and gives the answer.
 */
async function twins(t, express, build) {
  const inline = (handler) => (typeof handler === 'string' ? require(handler) : handler);
  const urls = [
    await serve(t, express, (app) => build(app, inline)),
    await serve(t, express, (app) => build(app, Nexus.route)),
  ];
  return async (target, options = {}) => {
    const headers = { host: 'a.b.example.com', ...options.headers };
    const [expected, actual] = await Promise.all(
      urls.map((url) => request(url + target, { ...options, headers })),
    );
    // The text first, since a difference is easiest to read there.
    if (expected.bytes?.length < 10_000) assert.equal(actual.text, expected.text, target);
    assert.deepEqual({ ...actual, bytes: 0, text: 0 }, { ...expected, bytes: 0, text: 0 }, target);
    assert(actual.isCut || actual.bytes.equals(expected.bytes), `${target} has another body`);
    return actual;
  };
}

/** Opens a connection, and sends it some text. */
function connect(t, url, text) {
  const socket = net.connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  t.after(() => socket.destroy());
  socket.write(text);
  return socket;
}

async function until(condition) {
  for (const end = Date.now() + 30_000 * PATIENCE; !(await condition()); await sleep(5))
    assert(Date.now() < end, `Gave up waiting for ${condition}`);
}

/** Gathers the process's warnings until the test ends. */
function collectWarnings(t) {
  const warnings = [];
  t.mock.method(process, 'emitWarning', (message, { code }) => warnings.push({ code, message }));
  return warnings;
}

module.exports = { collectWarnings, connect, fixture, request, serve, twins, until };
