'use strict';

const assert = require('node:assert/strict');
const { fork } = require('node:child_process');
const { once } = require('node:events');
const http = require('node:http');
const { buffer } = require('node:stream/consumers');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { gunzipSync } = require('node:zlib');
const { dice, effort, linuxOnly, scenarioFile } = require('./support.js');

const SPELLS = effort(3, 30);
const SPELL = effort(500, 20_000);
const CLIENTS = 4;
const UPLOAD = Buffer.alloc(200_000, 'an upload ');

/** One request. A fifth of the clients leave before the answer. */
async function visit(port, route, roll) {
  const signal = roll(5) === 0 ? AbortSignal.timeout(roll(10)) : undefined;
  const options = { host: '127.0.0.1', port, path: `/${route}`, method: 'POST', agent: false };
  try {
    const response = await new Promise((resolve, reject) => {
      const request = http.request({ ...options, signal }, resolve).on('error', reject);
      request.end(route === 'gzip' ? UPLOAD : undefined);
    });
    const body = await buffer(response);
    assert(route === 'gzip' ? gunzipSync(body).equals(UPLOAD) : String(body) === 'done', route);
  } catch (error) {
    if (!signal?.aborted) throw error;
  }
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

test(
  'a busy Express app settles every call, and holds no more as time goes by',
  linuxOnly,
  async (t) => {
    const server = fork(scenarioFile('soak-server'), { execArgv: ['--expose-gc'] });
    t.after(() => server.kill('SIGKILL'));
    const exit = once(server, 'exit');
    const died = exit.then((how) => [{ failures: [`The server ended: ${how}`] }]);
    const hear = async () => (await Promise.race([once(server, 'message'), died]))[0];
    const { port, jobs } = await hear();
    const routes = [...jobs, 'gzip'];
    const roll = dice();

    const samples = [];
    let requests = 0;
    while (samples.length < SPELLS) {
      const end = Date.now() + SPELL;
      const client = async () => {
        for (; Date.now() < end; await sleep(roll(40))) {
          await visit(port, routes[requests++ % routes.length], roll);
        }
      };
      const outcomes = await Promise.allSettled(Array.from({ length: CLIENTS }, client));
      server.send('vitals');
      const { failures, ...sample } = await hear();
      assert.deepEqual([...failures, ...outcomes.flatMap(({ reason }) => reason ?? [])], []);
      samples.push(sample);
      t.diagnostic(`${requests} requests: ${JSON.stringify(sample)}`);
    }
    server.disconnect();
    assert.deepEqual(await exit, [0, null]);

    // The first third is for warming up, which is all that a short run does.
    const slack = effort({}, { rss: 24, heap: 2, descriptors: 2, threads: 4 });
    for (const [name, allowed] of Object.entries(slack)) {
      const values = samples.map((sample) => sample[name]);
      const [middle, last] = [values.slice(SPELLS / 3, -SPELLS / 3), values.slice(-SPELLS / 3)];
      assert(median(last) <= median(middle) + allowed, `${name} grows: ${values.join(' ')}`);
    }
  },
);
