'use strict';

// A benchmark's server is a process of its own, on loopback. Both ends of that are here.

const { fork } = require('node:child_process');
const { once } = require('node:events');
const { monitorEventLoopDelay } = require('node:perf_hooks');

/**
 * @param {string} file A script that calls `serve`.
 * @param {string[]} args
 */
async function startServer(file, args) {
  const child = fork(file, args, { env: { ...process.env, NODE_ENV: 'production' } });
  const died = once(child, 'exit').then(() => Promise.reject(new Error(`${file} ${args} exited`)));
  died.catch(() => {});
  /** @returns {Promise<any>} */
  const reply = async () => (await Promise.race([once(child, 'message'), died]))[0];
  return {
    url: `http://127.0.0.1:${await reply()}`,
    /** The 95th percentile of the event loop's lateness since the last call, in milliseconds. */
    loopDelay() {
      child.send('loop delay');
      return reply();
    },
    stop: () => child.kill('SIGKILL'),
  };
}

/** @param {import('node:http').RequestListener} app */
function serve(app) {
  const resolution = 10;
  const delay = monitorEventLoopDelay({ resolution });
  process.on('message', () => {
    process.send(Math.max(0, delay.percentile(95) / 1e6 - resolution));
    delay.reset();
    delay.enable();
  });
  process.on('disconnect', () => process.exit());
  const server = require('node:http').createServer(app);
  server.listen(0, '127.0.0.1', () => process.send(server.address().port));
}

module.exports = { serve, startServer };
