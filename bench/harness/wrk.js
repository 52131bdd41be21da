'use strict';

const { execFile } = require('node:child_process');
const { promisify } = require('node:util');

/**
 * Saturates a URL with wrk, which leaves more of a small machine to the server than a load
 * generator in Node would.
 * @param {string} url
 * @param {{ connections: number, seconds: number, script?: string }} options
 * @returns {Promise<{ rate: number, requests: number }>} Requests a second, and in all. Any failed
 *   request is an error.
 */
async function saturate(url, { connections, seconds, script }) {
  const args = ['-t1', `-c${connections}`, `-d${seconds}s`, '--timeout', '20s', url];
  const { stdout } = await promisify(execFile)(
    'wrk',
    script ? ['-s', script, ...args] : args,
  ).catch((error) => {
    throw error.code === 'ENOENT' ? new Error('This benchmark needs wrk on the PATH') : error;
  });
  if (/Non-2xx|Socket errors/.test(stdout)) throw new Error(`Requests failed:\n${stdout}`);
  return {
    rate: Number(/Requests\/sec:\s+([\d.]+)/.exec(stdout)[1]),
    requests: Number(/(\d+) requests in/.exec(stdout)[1]),
  };
}

/**
 * The `rate` of `saturate`.
 * @param {Parameters<typeof saturate>} args
 */
async function requestsPerSecond(...args) {
  return (await saturate(...args)).rate;
}

module.exports = { requestsPerSecond, saturate };
