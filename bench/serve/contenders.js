'use strict';

// Starts each way of serving the app, on loopback and with its files in a scratch folder.

const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const SERVER = require.resolve('./server.js');

/** Keeps pm2 from checking for updates and from reporting to its makers. */
const PM2_OFFLINE = {
  PM2_DISCRETE_MODE: 'true',
  PM2_DISABLE_VERSION_CHECK: 'true',
  PM2_NO_INTERACTION: 'true',
  PM2_PUBLIC_KEY: undefined,
  PM2_SECRET_KEY: undefined,
};

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** @param {number} port */
async function urlOnceUp(port) {
  const url = `http://127.0.0.1:${port}`;
  for (let tries = 0; tries < 200; tries++) {
    if (await fetch(`${url}/trivial`).catch(() => {})) return url;
    await sleep(50);
  }
  throw new Error(`Nothing answers at ${url}`);
}

/**
 * @param {number} port
 * @param {number[]} upstreams
 */
function nginxConfig(port, upstreams) {
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  return `daemon off; pid nginx.pid; worker_processes auto; events {}
    http {
      access_log off;
      keepalive_requests 1000000;
      ${folders.map((name) => `${name}_temp_path ${name};`).join(' ')}
      upstream app {
        least_conn; keepalive 64; keepalive_requests 1000000; keepalive_timeout 4s;
        ${upstreams.map((upstream) => `server 127.0.0.1:${upstream};`).join(' ')}
      }
      server {
        listen 127.0.0.1:${port};
        location / { proxy_pass http://app; proxy_http_version 1.1; proxy_set_header Connection ""; }
      }
    }`;
}

class Contenders {
  #folder = fs.mkdtempSync(path.join(os.tmpdir(), 'nexus-bench-'));
  #children = [];
  #env;

  /** @param {Record<string, string>} env For the app. */
  constructor(env) {
    this.#env = { ...process.env, NODE_ENV: 'production', ...env };
  }

  /** @returns {Promise<Record<string, string>>} The URL of each. */
  async start() {
    return {
      'nexus-parallel': await this.#node('nexus'),
      'One process': await this.#node('single'),
      'node:cluster': await this.#node('cluster'),
      'pm2 behind nginx': await this.#nginx(await this.#pm2()),
      'Worker threads': await this.#node('threads'),
    };
  }

  async stop() {
    const living = this.#children.filter((child) => child.kill('SIGTERM'));
    await Promise.all(living.map((child) => once(child, 'exit')));
    fs.rmSync(this.#folder, { recursive: true, force: true });
  }

  async #spawn(program, args, env) {
    const stdio = ['ignore', 'ignore', 'inherit'];
    const child = spawn(program, args, { cwd: this.#folder, env: { ...this.#env, ...env }, stdio });
    await once(child, 'spawn').catch((cause) => {
      throw new Error(`This benchmark needs ${program} on the PATH`, { cause });
    });
    this.#children.push(child);
  }

  #write(name, text) {
    const file = path.join(this.#folder, name);
    fs.writeFileSync(file, text);
    return file;
  }

  async #node(way) {
    const port = await freePort();
    await this.#spawn(process.execPath, [SERVER], { WAY: way, PORT: port });
    return urlOnceUp(port);
  }

  /** A process on a port of its own for each core, without pm2's instrumentation. */
  async #pm2() {
    const ports = await Promise.all(Array.from({ length: os.availableParallelism() }, freePort));
    const apps = ports.map((port) => {
      return {
        name: `app-${port}`,
        script: SERVER,
        pmx: false,
        env: { WAY: 'single', PORT: port },
      };
    });
    const config = this.#write('pm2.json', JSON.stringify({ apps }));
    const env = { ...PM2_OFFLINE, PM2_HOME: path.join(this.#folder, 'pm2') };
    await this.#spawn(process.execPath, [require.resolve('pm2/bin/pm2-runtime'), config], env);
    await Promise.all(ports.map(urlOnceUp));
    return ports;
  }

  async #nginx(upstreams) {
    const port = await freePort();
    const config = this.#write('nginx.conf', nginxConfig(port, upstreams));
    await this.#spawn('nginx', ['-p', this.#folder, '-c', config, '-e', 'stderr']);
    return urlOnceUp(port);
  }
}

module.exports = { Contenders };
