'use strict';

// A module hook has to answer at once, so it waits here while another thread downloads.

const { Worker, receiveMessageOnPort } = require('node:worker_threads');
const { NexusError } = require('../../errors.js');
const { LIMITS } = require('./download.js');
const { importError } = require('./errors.js');

/** @import { Download } from './download.js' */

/** How long after a download's own time limit the thread counts as dead. */
const GRACE = 10_000;

/** @type {Worker | undefined} It stays, and with it the connections that it has open. */
let thread;

function startThread() {
  // Without the process's flags, which could preload a module that imports a URL in turn.
  const worker = new Worker(require.resolve('./download-thread.js'), { execArgv: [] });
  worker.unref();
  return worker;
}

/**
 * @param {string} url
 * @returns {Download}
 */
function downloadSync(url) {
  const { port1, port2 } = new MessageChannel();
  const done = new Int32Array(new SharedArrayBuffer(4));
  thread ??= startThread();
  thread.postMessage({ url, done, port: port2 }, [port2]);
  Atomics.wait(done, 0, 0, LIMITS.milliseconds + GRACE);
  const answer = receiveMessageOnPort(port1)?.message;
  port1.close();
  if (!answer) {
    thread.terminate();
    thread = undefined;
    throw importError(url, 'the thread that downloads did not answer');
  }
  if (answer.code) throw new NexusError(answer.code, answer.message);
  return answer;
}

module.exports = { downloadSync };
