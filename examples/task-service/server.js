'use strict';

// POST Markdown to /render for its HTML. GET /primes?below=N counts primes, reports its progress as
// server-sent events, and stops when the client leaves.

const express = require('express');
const { marked } = require('marked');
const Nexus = require('nexus-parallel');

const STEPS = 20;
const LARGEST = 1e9;

const render = Nexus.task((/** @type {string} */ markdown) => marked.parse(markdown));

/** @param {number} n */
function isPrime(n) {
  for (let divisor = 2; divisor * divisor <= n; divisor++) if (n % divisor === 0) return false;
  return n > 1;
}

const countPrimes = Nexus.task(function* (/** @type {number} */ below) {
  const { signal } = Nexus.current;
  let primes = 0;
  for (let step = 1, n = 0; step <= STEPS; step++) {
    for (; n < (below * step) / STEPS; n++) {
      signal.throwIfAborted();
      if (isPrime(n)) primes++;
    }
    yield { percent: (100 * step) / STEPS, primes };
  }
});

const app = express();
app.get('/stats', (_request, response) => response.json(Nexus.stats()));
app.use(Nexus.middleware({ cancelOnDisconnect: true }));

// The HTML goes back as JSON: `marked` does not sanitise what it is given.
app.post('/render', express.text({ type: '*/*', limit: '5mb' }), async (request, response) => {
  response.json({ html: await render(request.body ?? '') });
});

app.get('/primes', async (request, response) => {
  const below = Number(request.query.below);
  if (!(below >= 0 && below <= LARGEST)) {
    return response.status(400).json({ error: `below must be a number from 0 to ${LARGEST}` });
  }
  response.type('text/event-stream').set('Cache-Control', 'no-store').flushHeaders();
  try {
    for await (const progress of countPrimes(below)) {
      response.write(`data: ${JSON.stringify(progress)}\n\n`);
    }
    response.end('event: done\ndata: {}\n\n');
  } catch (error) {
    if (!response.locals.signal.aborted) throw error;
  }
});

const server = app.listen(Number(process.env.PORT || 3000), '127.0.0.1', (error) => {
  if (error) throw error;
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  console.log(`Try: curl -N http://127.0.0.1:${port}/primes?below=20000000`);
});
