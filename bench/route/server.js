'use strict';

// One Express app in the form of each contender, which is the first argument.

const cluster = require('node:cluster');
const fs = require('node:fs');
const express = require('express');
const { serve } = require('../harness/server.js');
const { THREADS, tunedPiscina } = require('../workers/rivals.js');
const { buildReport, summarise } = require('./work.js');

const LIMIT = { limit: '20mb' };

const handlers = {
  send: (_request, response) => response.json(buildReport()),
  receive: [express.json(LIMIT), (request, response) => response.json(summarise(request.body))],
  trivial: (_request, response) => response.json({ status: 'ok' }),
};

function withPiscina() {
  const pool = tunedPiscina(require.resolve('./piscina-worker.js'));
  return {
    async send(_request, response) {
      const { body, tag } = await pool.run(undefined, { name: 'send' });
      response.type('json').set('ETag', tag);
      response.send(Buffer.from(body.buffer, body.byteOffset, body.length));
    },
    receive: [
      express.raw({ ...LIMIT, type: 'json' }),
      async ({ body }, response) =>
        response.json(await pool.run(body, { name: 'receive', transferList: [body.buffer] })),
    ],
    trivial: async (_request, response) =>
      response.json(await pool.run(undefined, { name: 'trivial' })),
  };
}

function withNexus() {
  const { route } = require('../../lib/index.js');
  return Object.fromEntries(Object.entries(handlers).map(([name, each]) => [name, route(each)]));
}

/** @param {string} contender */
function makeApp(contender) {
  const routes = { Piscina: withPiscina, 'nexus-parallel': withNexus }[contender]?.() ?? handlers;
  const app = express();
  app.get('/light', handlers.trivial);
  app.get('/trivial', routes.trivial);
  app.get('/send', routes.send);
  app.post('/receive', routes.receive);
  app.post('/discard', (request, response) => request.resume().on('end', () => response.end()));
  // The milliseconds that the main thread has spent on a core, the kernel's work for it included.
  app.get('/main-thread-time', (_request, response) => {
    const figures = fs.readFileSync(`/proc/self/task/${process.pid}/schedstat`, 'utf8');
    response.json(Number.parseInt(figures, 10) / 1e6);
  });
  // wrk leaves in the middle of its last uploads, which is not worth a stack trace.
  app.use((_error, _request, response, _next) => response.sendStatus(500));
  return app;
}

const contender = process.argv[2];
if (contender !== 'node:cluster') {
  serve(makeApp(contender));
} else if (cluster.isWorker) {
  makeApp(contender).listen(0, '127.0.0.1');
} else {
  let listening = 0;
  for (let count = 0; count < THREADS; count++) cluster.fork();
  cluster.on('listening', (_worker, { port }) => ++listening === THREADS && process.send(port));
  process.on('disconnect', () => process.exit());
}
