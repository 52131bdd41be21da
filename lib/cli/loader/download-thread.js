'use strict';

// The other side of `download-sync.js`.

const { parentPort } = require('node:worker_threads');
const { download } = require('./download.js');

parentPort?.on('message', async ({ url, done, port }) => {
  port.postMessage(await download(url).catch(({ code, message }) => ({ code, message })));
  Atomics.store(done, 0, 1);
  Atomics.notify(done, 0);
});
