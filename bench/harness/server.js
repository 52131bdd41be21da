'use strict';

// A benchmark's server is a process of its own, on loopback. Both ends of that are here.

const { fork } = require('node:child_process');
const { once } = require('node:events');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { cpuTime } = require('./measure.js');

/**
 * @param {string} file A script that calls `serve`, or sends its port and calls `answerParent`.
 * @param {string[]} args
 */
async function startServer(file, args) {
  const child = fork(file, args, { env: { ...process.env, NODE_ENV: 'production' } });
  const died = once(child, 'exit').then(() => Promise.reject(new Error(`${file} ${args} exited`)));
  died.catch(() => {});
  /** @returns {Promise<any>} */
  const reply = async () => (await Promise.race([once(child, 'message'), died]))[0];
  /** @param {string} question */
  const ask = (question) => {
    child.send(question);
    return reply();
  };
  return {
    url: `http://127.0.0.1:${await reply()}`,
    /** The 95th percentile of the event loop's lateness since the last call, in milliseconds. */
    loopDelay: () => ask('loopDelay'),
    /** The microseconds of CPU time that all its threads have used so far. */
    cpuTime: () => ask('cpuTime'),
    stop: () => child.kill('SIGKILL'),
  };
}

/**
 * Answers the questions of `startServer`, and ends this process with its parent.
 * @param {Record<string, () => number>} [more] Answers besides `cpuTime`.
 */
function answerParent(more) {
  const answers = { cpuTime, ...more };
  process.on('message', (question) => process.send(answers[question]()));
  process.on('disconnect', () => process.exit());
}

/** @param {import('node:http').RequestListener} app */
function serve(app) {
  const resolution = 10;
  const delay = monitorEventLoopDelay({ resolution });
  answerParent({
    loopDelay() {
      const lateness = Math.max(0, delay.percentile(95) / 1e6 - resolution);
      delay.reset();
      delay.enable();
      return lateness;
    },
  });
  const server = require('node:http').createServer(app);
  server.listen(0, '127.0.0.1', () => process.send(server.address().port));
}

module.exports = { answerParent, serve, startServer };
