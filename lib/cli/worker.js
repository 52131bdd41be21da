'use strict';

// `nexus worker`: runs the jobs of a queue on this machine.

const { createRequire } = require('node:module');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { checkInteger, fromText } = require('../checks.js');
const { invalidArgument, misuse } = require('../errors.js');

const USAGE = `Usage: nexus worker [options]

Runs the tasks that nexus-parallel/bullmq sends to a queue.

  --redis URL          redis://, rediss:// or redis+sentinel://. Default: $NEXUS_REDIS_URL,
                       which ps does not show
  --queue NAME         Default: nexus
  --module NAME=FILE   A module that callers may offload as NAME. Repeat it for more
  --concurrency N      Jobs held at once. Default: twice the threads ($NEXUS_THREADS, or the cores)
  --lease MS           How long a dead worker keeps its jobs. Default: 10000
  --grace MS           How long SIGTERM and SIGINT wait for running jobs. Default: 30000
  -h, --help           Show this`;

const OPTIONS = /** @type {const} */ ({
  redis: { type: 'string' },
  queue: { type: 'string' },
  module: { type: 'string', multiple: true },
  concurrency: { type: 'string' },
  lease: { type: 'string' },
  grace: { type: 'string' },
});

const SIGNALS = /** @type {const} */ (['SIGINT', 'SIGTERM']);
const DAY = 86_400_000;

/**
 * @param {string} name
 * @param {string | undefined} text
 * @param {number} least
 * @param {number} most
 */
function readInteger(name, text, least, most) {
  return text === undefined ? undefined : checkInteger(name, fromText(text), least, most);
}

/** @param {string[]} pairs */
function readModules(pairs) {
  const { checkModuleName } = require('../remote/names.js');
  /** @type {Map<string, string>} */
  const modules = new Map();
  for (const pair of pairs) {
    const [, name, file] = /^([^=]*)=(.+)$/s.exec(pair) ?? [];
    if (!file) throw invalidArgument('--module', 'NAME=FILE', pair);
    if (modules.has(checkModuleName(name))) throw misuse(`--module names "${name}" twice`);
    const absolute = path.resolve(file);
    try {
      modules.set(name, createRequire(absolute).resolve(absolute));
    } catch {
      throw misuse(`--module ${name}: there is no module at ${absolute}`);
    }
  }
  return modules;
}

/** Resolves at the first signal. A second one finds no listener, and ends the process. */
function stopRequested() {
  return new Promise((resolve) => {
    const stop = () => {
      for (const signal of SIGNALS) process.off(signal, stop);
      resolve(undefined);
    };
    for (const signal of SIGNALS) process.on(signal, stop);
  });
}

/**
 * Resolves once the worker has been told to stop, and has.
 * @param {string[]} args
 */
async function main(args) {
  // Node's own error for a stray argument shows it, and it may be a URL with a password.
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (positionals.length > 0) throw misuse('nexus worker takes only options, such as --redis URL');

  const { close } = require('../calls/ledger.js');
  const { threadCount } = require('../native/threads.js');
  const { checkQueue, endpointFrom } = require('../remote/endpoint.js');
  const { QueueWorker } = require('../remote/worker.js');
  const grace = readInteger('--grace', values.grace, 0, DAY) ?? 30_000;
  const settings = {
    queue: checkQueue('--queue', values.queue),
    modules: readModules(values.module ?? []),
    concurrency: readInteger('--concurrency', values.concurrency, 1, 10_000) ?? 2 * threadCount(),
    lease: readInteger('--lease', values.lease, 100, DAY) ?? 10_000,
    endpoint: endpointFrom('--redis', values.redis),
    log: console.error,
  };
  const worker = await QueueWorker.open(settings);
  const stopping = stopRequested();
  const names = [...settings.modules.keys()].join(', ') || 'none';
  console.log(
    `${settings.endpoint.describe('is connected')}. Serving the queue "${settings.queue}", ${settings.concurrency} jobs at a time. Modules: ${names}`,
  );

  await Promise.race([stopping, worker.run()]);
  console.log('Stopping once the running jobs are done');
  const timer = setTimeout(() => {
    console.error(`Could not stop within ${grace} ms. Unfinished jobs go to another worker`);
    process.exit(1);
  }, grace);
  await worker.close();
  await close();
  clearTimeout(timer);
}

module.exports = { USAGE, main };
