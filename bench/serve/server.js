'use strict';

// Serves the app on PORT, in the way that WAY names.

const cluster = require('node:cluster');
const { availableParallelism } = require('node:os');
const { Worker, isMainThread, workerData } = require('node:worker_threads');

const address = { host: '127.0.0.1', port: Number(process.env.PORT) };
const cores = availableParallelism();
const listen = (options) => require('./app.js').listen(options);

const WAYS = {
  nexus: () => require('../../lib/index.js').serve(require.resolve('./app.js'), address),
  single: () => listen(address),
  cluster() {
    if (cluster.isWorker) listen(address);
    else for (let count = 0; count < cores; count++) cluster.fork();
  },
  // Node 20 has no `reusePort`, so the threads accept from one descriptor.
  threads() {
    if (!isMainThread) return listen({ fd: workerData });
    const server = listen(address).on('listening', () => {
      for (let count = 1; count < cores; count++) {
        new Worker(__filename, { workerData: server._handle.fd });
      }
    });
  },
};

WAYS[process.env.WAY]();
