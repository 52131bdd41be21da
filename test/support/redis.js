'use strict';

// A Redis of a test's own, and workers for it.

const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const net = require('node:net');
const { Redis } = require('ioredis');
const { fixture } = require('./child.js');
const { isWine } = require('./platform.js');
const { until } = require('./probes.js');
const { scratchFolder } = require('./scratch.js');
const { spawnOnHost } = require('./wine.js');

const hasRedis = isWine || spawnSync('redis-server', ['--version']).status === 0;
/** For `test` and `describe`. In CI nothing is skipped, so a missing Redis is a failure. */
const skip = !hasRedis && !process.env.CI && 'needs redis-server';

const children = new Set();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
});

/** Starts a program, and waits until it prints that it is ready. */
async function launch(program, args, ready, options) {
  const start = isWine && program === 'redis-server' ? spawnOnHost : spawn;
  const child = start(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  children.add(child);
  const ended = once(child, 'close').then(([code, signal]) => {
    children.delete(child);
    return { code, signal };
  });
  const handle = {
    output: '',
    ended,
    signal: (name) => child.kill(name),
    stop(name = 'SIGKILL') {
      child.kill(name);
      return ended;
    },
  };
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        handle.output += text;
        if (ready.test(handle.output)) resolve();
      });
    }
    ended.then(() => reject(new Error(`${program} ended early:\n${handle.output}`)), reject);
  });
  return handle;
}

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Sends one command, on a connection of its own. */
async function command(url, [name, ...args]) {
  const client = new Redis(url, { enableReadyCheck: false }).on('error', () => {});
  return client.call(name, ...args).finally(() => client.disconnect());
}

/** Starts Redis on a free loopback port. `settings` are its own, such as `{ appendonly: 'yes' }`. */
async function startRedis(settings = {}) {
  const port = await freePort();
  const all = { bind: '127.0.0.1', port, dir: scratchFolder(), save: '', ...settings };
  const args = Object.entries(all).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const login = all.requirepass ? `:${encodeURIComponent(all.requirepass)}@` : '';
  let server;
  const redis = {
    port,
    url: `redis://${login}127.0.0.1:${port}`,
    /** Starts it again, on the same port and files. */
    async start() {
      server = await launch('redis-server', args, /Ready to accept connections/);
    },
    command: (...args) => command(redis.url, args),
    signal: (name) => server.signal(name),
    stop: (name) => server.stop(name),
  };
  await redis.start();
  return redis;
}

/** Starts a primary, its replica and a Sentinel that knows them as `main`. */
async function startSentinel() {
  const settings = { 'repl-diskless-sync-delay': 0 };
  const [primary, replica] = await Promise.all([startRedis(settings), startRedis(settings)]);
  await replica.command('REPLICAOF', '127.0.0.1', primary.port);
  await until(async () => /state=online/.test(await primary.command('INFO', 'replication')));
  const port = await freePort();
  const lines = [
    'bind 127.0.0.1',
    `port ${port}`,
    `sentinel monitor main 127.0.0.1 ${primary.port} 1`,
    'sentinel down-after-milliseconds main 1500',
    'sentinel failover-timeout main 5000',
  ];
  const cwd = scratchFolder({ 'sentinel.conf': lines.join('\n') });
  const sentinel = await launch('redis-server', ['sentinel.conf', '--sentinel'], /\+slave /, {
    cwd,
  });
  return {
    primary,
    replica,
    port,
    command: (...args) => command(`redis://127.0.0.1:${port}`, args),
    stop: () => Promise.all([sentinel, primary, replica].map((each) => each.stop())),
  };
}

/** Starts `nexus worker`. `NEXUS_TEST_WORKER_NODE` names another Node to run it on. */
function startWorker(args, { env, ...options } = {}) {
  const node = process.env.NEXUS_TEST_WORKER_NODE ?? process.execPath;
  return launch(node, [fixture('remote/worker.js'), ...args], /Serving the queue/, {
    env: { ...process.env, NODE_TEST_CONTEXT: undefined, ...env },
    ...options,
  });
}

module.exports = { freePort, launch, skip, startRedis, startSentinel, startWorker };
